"""What a model may hold of a text: the part that its sender wrote, masked."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from likewise.core.messages import MAX_MESSAGE_CHARACTERS, Argument
from likewise.data.example import Example, Part
from likewise.data.fields import coarse
from likewise.model.config import Config
from likewise.privacy.origins import Origin
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.cleaning.message import own_part
from likewise.text.downloads import parser_for
from likewise.text.masking import Masker, mask


class Redactor:
    def __init__(self, config: Config, parser: str, known: Iterable[str], teaching: bool = False) -> None:
        """A word that many of the `known` texts have is less likely to be taken for a name."""
        self._config, self._masker = config, None
        if config.mask and (teaching or not config.public_examples):
            self._masker = Masker(parser, known, config.mask_names, config.mask_patterns, config.mask_exempt)

    def __call__(self, texts: Sequence[str], has_spans: bool) -> list[Squeezed]:
        """Texts with labelled spans are not cleaned, since a span may lie anywhere."""
        clean = not has_spans and self._config.messages.clean
        kept = list(map(own_part if clean else Squeezed.whole, texts))
        if not self._masker:
            return kept
        found = self._masker.find([one.text for one in kept])
        return [
            one.replacing((start, end, f"[{kind}]") for start, end, kind in own)
            for one, own in zip(kept, found, strict=True)
        ]

    def examples(self, examples: Sequence[Example]) -> list[Example]:
        """Each with its `stored` form. Those that are stored alike get the origins of them all."""
        has_spans = any(one.argument or one.parts is not None for one in examples)
        texts = list(dict.fromkeys(one.text[:MAX_MESSAGE_CHARACTERS] for one in examples))
        redacted = dict(zip(texts, self(texts, has_spans), strict=True))
        stored = [self._stored(one, redacted[one.text[:MAX_MESSAGE_CHARACTERS]]) for one in examples]
        stored = self._with_fields(stored) if any(one.fields for one in stored) else stored
        origins = defaultdict[object, dict[Origin, None]](dict)
        for example, own in zip(examples, stored, strict=True):
            given = example.origins or [Origin.of(example.text, own.id, example.request)]
            origins[_identity(own)].update(dict.fromkeys(given))
        shared = {identity: tuple(own) for identity, own in origins.items()}
        return [
            replace(example, stored=replace(own, origins=shared[_identity(own)]))
            for example, own in zip(examples, stored, strict=True)
        ]

    def _with_fields(self, examples: Sequence[Example]) -> list[Example]:
        """Numbers are rounded. A category with personal data is dropped, as is a field without weight."""
        wanted = {name: one for name, one in self._config.fields.items() if one.weight != 0}
        own = [coarse(tuple(pair for pair in one.fields if pair[0] in wanted), wanted) for one in examples]
        values = sorted({pair for pairs in own for pair in pairs if not wanted[pair[0]].edges})
        found = self._masker.find([value for _, value in values]) if self._masker else []
        personal = set(itertools.compress(values, found))
        return [
            replace(one, fields=tuple(pair for pair in pairs if pair not in personal))
            for one, pairs in zip(examples, own, strict=True)
        ]

    def _stored(self, example: Example, redacted: Squeezed) -> Example:
        return replace(
            example,
            text=example.text if example.kind == "name" else redacted.text,  # every decision shows its label
            id=public_id(example.id, self._config),
            argument=example.argument and moved(example.argument, redacted),
            parts=example.parts and tuple(Part(moved(own, redacted), label) for own, label in example.parts),
            stored=None,
        )


def for_training(examples: Sequence[Example], config: Config) -> list[Example]:
    """Give each example its `stored` form."""
    known = dict.fromkeys(one.text for one in examples)
    return Redactor(config, parser_for(config.language), known).examples(examples)


def moved(argument: Argument, redacted: Squeezed) -> Argument:
    """A span that lies outside the text stays, for the parser to refuse."""
    predicate, span = (
        (own[1] <= redacted.ends.max(initial=0) and redacted.moved(*own)) or own
        for own in (argument.predicate, argument.span)
    )
    return Argument(frame=argument.frame, predicate=predicate, span=span)


def public_id(id: str | None, config: Config) -> str | None:
    return mask(id) if id and config.mask and "@" in id else id


def _identity(stored: Example) -> object:
    return stored.identity, stored.label, stored.quotable
