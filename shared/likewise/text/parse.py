"""A text with its dependency parse."""

import bisect
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from likewise.core.messages import PREDICATE, Argument, Node, Span
from likewise.text.cleaning.excerpt import Excerpt, Squeezed

ROOT = -1


class Word(NamedTuple):
    lemma: str
    tag: str
    relation: str
    head: int  # the governor's position among the words, or ROOT
    start: int
    end: int


def as_nodes(words: tuple[Word, ...]) -> list[Node]:
    return [
        Node(span=(w.start, w.end), tag=w.tag, relation=w.relation, head=None if w.head == ROOT else w.head)
        for w in words
    ]


@dataclass(frozen=True)
class Parse:
    """A text's words, without punctuation. Each of its sentences has a root."""

    text: str
    words: tuple[Word, ...]
    argument: Argument | None = None
    excerpt: Excerpt | None = None  # if the words are those of only a part of the text

    def squeezed(self) -> "Parse":
        """With only its prose as its text, as the parser saw it."""
        if not self.excerpt:
            return self
        prose = Squeezed.of(self.excerpt.prose)
        spans = prose.starts.searchsorted([(word.start, word.end) for word in self.words]).tolist()
        return Parse(
            prose.text, tuple(Word(*w[:4], *span) for w, span in zip(self.words, spans, strict=True))
        )

    def within(self, span: Span) -> list[int]:
        """The positions of the words that overlap `span`."""
        first = bisect.bisect_right(self.words, span[0], key=attrgetter("end"))
        return [*range(first, bisect.bisect_left(self.words, span[1], key=attrgetter("start")))]

    def focus(self) -> list[int]:
        """The positions of the words to classify: the argument's, a predicate's clause, or all."""
        if not self.argument:
            return list(range(len(self.words)))
        own = self.within(self.argument.span)
        return self._clause(own[0]) if self.argument.frame == PREDICATE else own

    def _clause(self, predicate: int) -> list[int]:
        """The word and what hangs from it on its right, up to a clause that is joined to it."""
        last = predicate
        for i, word in enumerate(self.words[predicate + 1 :], predicate + 1):
            if word.head == predicate and word.relation in ("cc", "conj"):
                break
            if predicate <= word.head <= last:  # those in between hang from this one
                last = i
        return list(range(predicate, last + 1))
