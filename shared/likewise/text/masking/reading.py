"""A text as its reader sees it, with the place where each character stood."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

from likewise.text.cleaning.markup import CHARACTER, INLINE_TAG, IS_HTML
from likewise.text.masking.found import Found

# Codes alone prove nothing, since "id=4012" has one.
IS_QUOTED_PRINTABLE = re.compile(r"=\r?\n|=[C-F][\dA-F]|=3D|=[02]0\b|=A0|=20|\w=40[a-z]")
QUOTED_PRINTABLE = re.compile(r"=\r?\n|=[0-7][\dA-F]|(?:=[89A-F][\dA-F](?:=\r?\n)?)+")
TAG = re.compile(r"</?[a-z][a-z\d:]{0,20}(?:\s[^<>]*|/)?>", re.I)
# Invisible characters, unusual dashes and apostrophes, full-width forms, and other scripts' digits.
# Also halves of a surrogate pair, which spaCy refuses.
UNUSUAL = re.compile(
    r"[\xad\u200b-\u200f\u2060\ufeff\u2010-\u2015\u2212\u2019\uff01-\uff5e\ud800-\udfff]|[^\D0-9]"
)
USUAL = dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-") | {"\u2019": "'"}
# With the marks of quoted lines.
SPACE = re.compile(r"(?:\A>|[^\S\n]*+\n)[\s>]*|[^\S\n]{2,}|[^\S \n]")


class Reading(NamedTuple):
    text: str
    starts: Sequence[int]  # of each character, in the text as it was given
    ends: Sequence[int]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text, range(len(text)), range(1, len(text) + 1))

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> Self:
        """Replace sorted spans. Each new character stands for the whole of its span."""
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        for start, end, new in edits:
            parts += [self.text[done:start], new]
            starts += [*self.starts[done:start], *[self.starts[start]] * len(new)]
            ends += [*self.ends[done:start], *[self.ends[end - 1]] * len(new)]
            done = end
        if not parts:
            return self
        text = "".join(parts) + self.text[done:]
        return type(self)(text, [*starts, *self.starts[done:]], [*ends, *self.ends[done:]])

    def sub(self, pattern: re.Pattern[str], new: Callable[[str], str]) -> Self:
        return self.edited((*one.span(), new(one[0])) for one in pattern.finditer(self.text))

    def masked(self, found: Iterable[Found]) -> Self:
        return self.edited((start, end, f"[{kind}]") for start, end, kind in found)

    def as_given(self, found: Iterable[Found]) -> list[Found]:
        return [Found(self.starts[start], self.ends[end - 1], kind) for start, end, kind in found]


def readings(text: str) -> list[Reading]:
    """The text, then without quoted-printable, then without tags, as far as those change it.

    The last is what a reader sees, but a tag may hold an address too. In all, entities are decoded,
    and white space is one space, one line break, or two.
    """
    layers = [Reading.of(text)]
    if IS_QUOTED_PRINTABLE.search(text):
        layers.append(layers[-1].sub(QUOTED_PRINTABLE, _unquoted))
    if IS_HTML.search(layers[-1].text):
        layers.append(layers[-1].sub(TAG, lambda tag: "" if INLINE_TAG.match(tag) else "\n"))
    return [one.sub(CHARACTER, html.unescape).sub(UNUSUAL, _usual).sub(SPACE, _space) for one in layers]


def _unquoted(codes: str) -> str:
    encoded = bytes.fromhex(codes.replace("=", ""))
    try:
        return encoded.decode()
    except UnicodeDecodeError:
        return encoded.decode("cp1252", "replace")


def _usual(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) in ("Cf", "Cs"):
        return ""
    return USUAL.get(character) or unicodedata.normalize("NFKC", character)


def _space(run: str) -> str:
    return "\n" * min(run.count("\n"), 2) or " "
