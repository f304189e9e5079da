"""The parts of a text that are judged."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Ints
from likewise.core.messages import Span

# Blanks that do not divide a word: a tag such as <b>, and the rest of an entity such as &uuml;.
TAG, ENTITY = "\0", "\1"


class Excerpt(NamedTuple):
    """Two copies of a text, of its length, in which all else is blanked."""

    own: str  # what the sender wrote
    prose: str  # the part of that which is parsed. Each line break ends a sentence


class Squeezed(NamedTuple):
    """A text from which parts were taken out, and which knows where the rest stood."""

    text: str
    starts: Ints  # [characters]: where each one stood
    ends: Ints

    @classmethod
    def whole(cls, text: str) -> "Squeezed":
        return cls(text, np.arange(len(text)), np.arange(len(text)) + 1)

    @classmethod
    def of(cls, blanked: str, paragraphs: bool = False) -> "Squeezed":
        """Without its blanks. With `paragraphs`, an empty line stays between two, and none at either end."""
        codes = np.frombuffer(blanked.encode("utf-32-le", "surrogatepass"), "<u4")
        kept = np.flatnonzero(codes > ord(ENTITY))
        joined = blanked.replace(TAG, "").replace(ENTITY, "")
        wanted = np.ones(len(joined), bool)
        for gap in re.finditer(r"\s{2,}", joined):
            wanted[gap.start() : gap.end()] = False
            wanted[gap.start() + max(0, gap[0].find("\n"))] = True
            if paragraphs and "\n" in gap[0]:
                wanted[gap.start() + gap[0].rfind("\n")] = True
        if paragraphs:
            wanted[: len(joined) - len(joined.lstrip())] = wanted[len(joined.rstrip()) :] = False
        starts, others = kept[wanted], np.append(np.flatnonzero(codes != ord(ENTITY)), len(codes))
        text = "".join(blanked[i] for i in starts.tolist())
        return cls(text, starts, others[others.searchsorted(starts, "right")])

    def part(self, start: int, end: int) -> "Squeezed":
        return Squeezed(self.text[start:end], self.starts[start:end], self.ends[start:end])

    def as_sent(self, start: int, end: int) -> Span:
        return int(self.starts[start]), int(self.ends[end - 1])

    def moved(self, start: int, end: int) -> Span | None:
        """The inverse of `as_sent`. It is None if all of the span was taken out."""
        first, last = int(self.ends.searchsorted(start, "right")), int(self.starts.searchsorted(end))
        return (first, last) if first < last else None

    def replacing(self, replacements: Iterable[tuple[int, int, str]]) -> "Squeezed":
        """They are spans of its own `text`, in order and apart, each with what takes its place."""
        parts, position = [], 0
        for start, end, new in replacements:
            first, last = self.as_sent(start, end)
            parts.append((self.text[position:start], self.starts[position:start], self.ends[position:start]))
            parts.append((new, np.full(len(new), first), np.full(len(new), last)))
            position = end
        parts.append((self.text[position:], self.starts[position:], self.ends[position:]))
        texts, starts, ends = zip(*parts, strict=True)
        return Squeezed("".join(texts), np.concatenate(starts), np.concatenate(ends))


def blank(text: str) -> str:
    """Its lines stay."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def plain(blanked: str) -> str:
    return blanked.replace(TAG, "").replace(ENTITY, "")


def has_words(text: str) -> bool:
    return bool(re.search(r"[^\W_]", text))


def kept_spans(text: str, blanked: str) -> list[Span]:
    """The stretches of `text` that are not blanked. White space does not divide one."""
    spans: list[Span] = []
    for run in re.finditer(rf"[^\s{TAG}{ENTITY}][^\s{TAG}]*", blanked):
        joins = spans and not text[spans[-1][1] : run.start()].strip()
        spans.append((spans.pop()[0] if joins else run.start(), run.end()))
    return spans
