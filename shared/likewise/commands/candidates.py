"""The parts of a command that the network is asked about: each word as a predicate, and its phrases."""

from collections.abc import Iterable, Iterator

from likewise.core.messages import PREDICATE, Argument, Span
from likewise.text.parse import Parse

LONGEST = 14  # words of an argument
REACH = 22  # words from its predicate to its far end
MOST_ROOTS = 3  # a parser often attaches a part of a phrase elsewhere
BOUND = ("det", "poss")  # a word with such a relation does not stand without its head
CONJUNCTIONS = ("CC", "KON", "CCONJ")  # tags
JOINT = 2  # words from a conjunction to the predicate that it leads to, as in "and then go"


def predicates(parse: Parse) -> list[Argument]:
    spans = ((word.start, word.end) for word in parse.words)
    return [Argument(frame=PREDICATE, predicate=span, span=span) for span in spans]


def arguments(parse: Parse, frame: str, predicate: Span) -> list[Argument]:
    at = parse.within(predicate)[0]
    sides = range(max(at - REACH, 0), at), range(at + 1, min(at + REACH + 1, len(parse.words)))
    return [
        Argument(frame=frame, predicate=predicate, span=span_of(parse, first, last))
        for side in sides
        for first, last in _phrases(parse, side)
    ]


def _phrases(parse: Parse, side: range) -> Iterator[tuple[int, int]]:
    """Runs of words that are a subtree, perhaps with outer branches trimmed, or a few side by side."""
    bound = [(i, word.head) for i, word in enumerate(parse.words) if word.relation in BOUND]
    for first in side:
        for last in range(first, min(first + LONGEST, side.stop)):
            run = range(first, last + 1)
            if len(roots(parse, run)) <= MOST_ROOTS and all(j in run for i, j in bound if i in run):
                yield first, last


def span_of(parse: Parse, first: int, last: int) -> Span:
    """With the bracket that closes or opens one within it, since punctuation is no word."""
    text, start, end = parse.text, parse.words[first].start, parse.words[last].end
    for opening, closing in ("()", "[]"):
        unclosed = text.count(opening, start, end) - text.count(closing, start, end)
        end += unclosed > 0 and text.startswith(closing, end)
        start -= unclosed < 0 and text.endswith(opening, 0, start)
    return start, end


def clause_of(parse: Parse, predicate: Span, predicates: Iterable[Span]) -> Span:
    """The text between the conjunctions that lead to this predicate and to the next one."""
    firsts = [parse.within(one)[0] for one in predicates]
    joints = [
        word
        for i, word in enumerate(parse.words)
        if word.tag in CONJUNCTIONS and any(0 < first - i <= JOINT for first in firsts)
    ]
    return (
        max((word.end for word in joints if word.end <= predicate[0]), default=0),
        min((word.start for word in joints if word.start >= predicate[1]), default=len(parse.text)),
    )


def roots(parse: Parse, words: range) -> list[int]:
    return [i for i in words if parse.words[i].head not in words]


def head_of(parse: Parse, span: Span) -> int:
    """The word that says what a phrase is about: its first root, or that preposition's object."""
    own = parse.within(span)
    head = roots(parse, range(own[0], own[-1] + 1))[0]
    while below := [i for i in own if parse.words[i].head == head and _is_object(parse, i)]:
        head = below[0]
    return head


def _is_object(parse: Parse, i: int) -> bool:
    word = parse.words[i]
    return word.relation in ("pobj", "pcomp") or (
        word.relation == "prep" and word.head == i - 1 and parse.words[word.head].tag in ("IN", "RB")
    )
