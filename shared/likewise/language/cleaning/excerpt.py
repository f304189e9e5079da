"""The parts of a text that are judged."""

import re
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
    """A blanked text without its blanks."""

    text: str
    starts: Ints  # [characters]: where each one stood
    ends: Ints

    @classmethod
    def of(cls, blanked: str) -> "Squeezed":
        codes = np.frombuffer(blanked.encode("utf-32-le", "surrogatepass"), "<u4")
        kept = np.flatnonzero(codes > ord(ENTITY))
        joined = blanked.replace(TAG, "").replace(ENTITY, "")
        wanted = np.ones(len(joined), bool)
        for gap in re.finditer(r"\s{2,}", joined):
            wanted[gap.start() : gap.end()] = False
            wanted[gap.start() + max(0, gap[0].find("\n"))] = True
        starts, others = kept[wanted], np.append(np.flatnonzero(codes != ord(ENTITY)), len(codes))
        text = "".join(blanked[i] for i in starts.tolist())
        return cls(text, starts, others[others.searchsorted(starts, "right")])

    def as_sent(self, start: int, end: int) -> Span:
        return int(self.starts[start]), int(self.ends[end - 1])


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
    for run in re.finditer(rf"[^\s{TAG}]+", blanked):
        joins = spans and not text[spans[-1][1] : run.start()].strip()
        spans.append((spans.pop()[0] if joins else run.start(), run.end()))
    return spans
