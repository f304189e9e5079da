"""Which examples may become landmarks, and what a model stores of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from likewise.core.messages import Argument
from likewise.data.example import Example, warn_of
from likewise.data.masking import mask, mask_with
from likewise.language.language import Language
from likewise.language.names import find_names
from likewise.language.parse import Parse
from likewise.model.config import Config
from likewise.model.folder import Landmark
from likewise.model.labels import class_of


def cut_to_fit(examples: Sequence[Example], language: Language) -> list[Example]:
    """Each with as much of its text as the limits allow. Those that are cut are named. No command is."""
    fitted, places = [], []
    for example in examples:
        if example.parts is None and (text := language.beginning(example.text)) != example.text:
            example = replace(example, text=text, cut=True)
            places.append(example.place)
        fitted.append(example)
    warn_of(places, "Examples cut to fit the limits")
    return fitted


def with_names(examples: Sequence[Example], config: Config, language: Language) -> list[Example]:
    """Each with the names that are to be masked in it."""
    if not config.mask_names:
        return list(examples)
    found = find_names(language.parser_name, [example.text for example in examples])
    return [replace(example, names=names) for example, names in zip(examples, found, strict=True)]


def as_stored(
    text: str, argument: Argument | None, config: Config, language: Language
) -> tuple[str, Argument | None]:
    """As training would store it: cut to the limits, and masked before it is parsed."""
    text = language.beginning(text)
    if config.mask:
        names = find_names(language.parser_name, [text])[0] if config.mask_names else ()
        text, argument = mask_with(text, argument, names=names)
    return language.beginning(text), argument


def quotable_as_labelled(examples: Sequence[Example], config: Config) -> list[int]:
    """Positions of the examples that may vote in a sparse model.

    Texts that are equal as they are stored make one landmark, with the label that most of them have.
    """
    alike = defaultdict(list)
    for i, example in enumerate(examples):
        if example.quotable:
            stored = example.masked() if config.mask else example
            alike[stored.text, stored.argument].append(i)
    kept: list[int] = []
    for group in alike.values():
        labels = [class_of(examples[i], config) for i in group]
        commonest = Counter(reversed(labels)).most_common(1)[0][0]  # in a tie, the later row's
        kept += (i for i, label in zip(group, labels, strict=True) if label == commonest)
    return sorted(kept)


def as_landmark(example: Example, parse: Parse, config: Config) -> Landmark:
    """`parse` is that of its text as it is stored."""
    return Landmark(
        label=class_of(example, config),
        fine_label=example.fine_label,
        id=public_id(example.id, config),
        labels=None if example.labels is None else list(example.labels),
        text=parse.text,
        words=parse.words,
        argument=parse.argument,
    )


def public_id(id: str | None, config: Config) -> str | None:
    return mask(id) if id and config.mask and "@" in id else id
