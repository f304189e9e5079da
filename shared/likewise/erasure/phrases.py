"""Finding a name or a text within another, by whole words, whatever stands between them."""

import html
import re
from functools import cached_property
from unicodedata import normalize

from likewise.audit.search import UNSPACED
from likewise.language.names import MASK

TELLING_WORDS = 12  # a text of so many is one person's wherever it stands, as in a reply that quotes it
SYLLABLE = re.compile(f"{UNSPACED.pattern}|[\uac00-\ud7a3]")  # Korean joins its particles to a name
MARKUP = re.compile(r"<[^<>]{0,2000}>|\\[nrt]")  # tags, and the escapes of JSON that did not parse
MASKED = r"(?:\S+ ){1,30}"  # what a mask may stand for


class Words:
    """Of a text, both as it is written and as it is seen."""

    def __init__(self, text: str) -> None:
        text = text.replace("\0", "")  # of a payload in UTF-16
        self.readings = {_words(one) for one in {text, html.unescape(MARKUP.sub(" ", text))}}


class Phrase:
    def __init__(self, text: str) -> None:
        """Its masks, such as [number], match what they replaced."""
        self._text, self._parts = text, [_words(part).lstrip() for part in MASK.split(text)]
        self._longest = " " + max(self._parts, key=len)

    @property
    def is_telling(self) -> bool:
        syllables = len(SYLLABLE.findall(self._text))  # about two make a word
        return len("".join(self._parts).split()) - syllables / 2 >= TELLING_WORDS

    def is_in(self, words: Words) -> bool:
        return any(self._longest in one and self._pattern.search(one) for one in words.readings) and self._any

    def is_all_of(self, words: Words) -> bool:
        return (
            any(self._longest in one and self._pattern.fullmatch(one) for one in words.readings) and self._any
        )

    @property
    def _any(self) -> bool:
        return self._longest != " "

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        first, *others = self._parts
        kept = [first, *filter(None, others[:-1]), *others[-1:]]  # masks in a row count as one
        return re.compile(" " + MASKED.join(map(re.escape, kept)))


def _words(text: str) -> str:
    """Each between spaces."""
    words = re.findall(r"[^\W_]+", SYLLABLE.sub(r" \g<0> ", normalize("NFKC", text).casefold()))
    return " " + "".join(f"{word} " for word in words)
