"""All the finders together."""

import functools
import re
import threading
from collections.abc import Iterable, Sequence

from likewise.core.errors import LikewiseError
from likewise.text.downloads import FLAT
from likewise.text.masking.addresses import find_addresses
from likewise.text.masking.chinese import HAN, find_chinese_addresses, find_chinese_names
from likewise.text.masking.contacts import find_contacts, find_urls
from likewise.text.masking.found import Found, matches, merged, outside, replaced
from likewise.text.masking.lexicon import Lexicon
from likewise.text.masking.names import find_names, may_hold_names
from likewise.text.masking.numbers import find_numbers
from likewise.text.masking.reading import Reading, readings
from likewise.text.masking.recogniser import Tags, load_recogniser
from likewise.text.masking.secrets import find_secrets
from likewise.text.masking.words import UNSPACED
from likewise.text.masks import MASK

MOST_ROUNDS = 5
UNTAGGED = Tags([], set())
DIVISIBLE = (
    "name",
    "address",
    "masked",
)  # an exempt word is cut out of these, but not out of an e-mail address


def mask(text: str) -> str:
    """Mask all that can be found without a spaCy pipeline."""
    return replaced(text, _without_pipeline().find([text])[0])


class Masker:
    """Finds personal data in the texts of a model.

    `parser` is the model's. A word that stands in several of the `known` texts is less likely to be a name.
    `patterns` are further regular expressions to mask, and `exempt` words or phrases to leave, in any case.
    """

    def __init__(
        self,
        parser: str,
        known: Iterable[str] = (),
        names: bool = True,
        patterns: Sequence[str] = (),
        exempt: Sequence[str] = (),
    ) -> None:
        self._parser, self._known, self._names = parser, known, names
        self._patterns = [_compiled(pattern) for pattern in patterns]
        self._exempt = [_phrase(phrase) for phrase in exempt if phrase.strip()]
        self._lock = threading.Lock()
        self._lexicon: Lexicon | None = None

    def find(self, texts: Sequence[str]) -> list[list[Found]]:
        """For each text, sorted spans that do not overlap.

        A mask changes how its neighbours read. So a masked text is searched again until nothing more is
        found, and masking it later changes nothing.
        """
        found: list[list[Found]] = [[] for _ in texts]
        pending = dict(enumerate(map(Reading.of, texts)))
        for _ in range(MOST_ROUNDS):
            new = self._find_once([masked.text for masked in pending.values()])
            changed = [
                (i, masked.as_given(own))
                for (i, masked), own in zip(pending.items(), new, strict=True)
                if own
            ]
            for i, own in changed:
                found[i] = merged(found[i] + own)
            pending = {i: Reading.of(texts[i]).masked(found[i]) for i, _ in changed}
        return found

    def _find_once(self, texts: Sequence[str]) -> list[list[Found]]:
        layers = [readings(text) for text in texts]
        names = self._find_names([own[-1].text for own in layers])
        return [self._settled(*one) for one in zip(texts, layers, names, strict=True)]

    def _find_names(self, texts: Sequence[str]) -> list[list[Found]]:
        if not (self._names and texts):
            return [[] for _ in texts]
        with self._lock:
            recogniser = None if self._parser == FLAT else load_recogniser(self._parser)
            if self._lexicon is None:
                self._lexicon = Lexicon(self._known, recogniser.dictionary if recogniser else frozenset())
                self._known = ()
        lexicon, tags = self._lexicon, {}
        if recogniser:
            unusual = [
                text for text in dict.fromkeys(texts) if HAN.search(text) or may_hold_names(text, lexicon)
            ]
            tags = dict(zip(unusual, recogniser.tag(unusual), strict=True))
        return [
            find_names(text, lexicon, tags.get(text, UNTAGGED))
            + find_chinese_names(text, tags.get(text, UNTAGGED))
            for text in texts
        ]

    def _settled(self, text: str, layers: list[Reading], names: list[Found]) -> list[Found]:
        """Join the names with all that rules find, and take out what must stay."""
        seen = layers[-1]
        found = [one for layer in layers for one in layer.as_given(_find_by_form(layer.text))]
        found += seen.as_given(find_addresses(seen.text) + find_chinese_addresses(seen.text) + names)
        for layer in (Reading.of(text), seen):
            own = (one.span() for pattern in self._patterns for one in pattern.finditer(layer.text) if one[0])
            found += layer.as_given(Found(*span, "masked") for span in own)
        exempt = merged(
            one for phrase in self._exempt for one in seen.as_given(matches(phrase, seen.text, ""))
        )
        masks = matches(MASK, text, "")
        kept = merged(exempt + masks)
        whole = [one for one in found if one.kind not in DIVISIBLE and outside(text, one, kept)]
        parts = [part for one in found if one.kind in DIVISIBLE for part in outside(text, one, kept)]
        return merged(whole + parts)


@functools.cache
def _without_pipeline() -> Masker:
    return Masker(FLAT)


def _find_by_form(text: str) -> list[Found]:
    found = find_secrets(text) + find_contacts(text) + find_numbers(text)
    return [*found, *find_urls(text, found)]


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise LikewiseError(f"The pattern to mask, {pattern}, is no regular expression: {error}.") from None


def _phrase(phrase: str) -> re.Pattern[str]:
    """Whole words, with any white space between them."""
    words = r"\s+".join(map(re.escape, readings(phrase)[0].text.split()))
    letter = rf"[^\W{UNSPACED}]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    return re.compile(edge + words + edge, re.I)
