"""Whether an English or German text asks for several things, each of which has a label of its own."""

import re
from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Ints
from likewise.core.messages import LONG, Span
from likewise.sparse.payloads import Neighbours
from likewise.text.parse import ROOT, Parse

JOINT = re.compile(r"(?:[.?!;]\s+|\n|,? (?=and |und ))(?:(?:and|und|then|dann),? )*", re.I)
ALSO = re.compile(r"(?:also|plus|außerdem|zudem)\b,? ?", re.I)
REQUEST = re.compile(
    r"(?:please|pls|how|what|where|when|why|which|who"
    r"|(?:can|could|would|will|do|does|is|are) (?:i|you|we|my|there)"
    r"|(?:i|we)(?: also)?(?: want| need|(?:.d| would)(?: also)? like)"
    r"|bitte|wie|was|wo|wann|warum|kann|können|ich (?:möchte|will|brauche))\b",
    re.I,
)
REFERRING = re.compile(r"\b(?:it|this|that|they|them|he|she|es|das|er|sie)\b", re.I)
IMPERATIVES = ("VB", "VVIMP")
FEWEST_WORDS, MOST_REQUESTS, AGREEING = 3, 4, 3


def requests_in(parse: Parse) -> list[Parse]:
    """Its clauses that each ask for something, if it has several.

    Beside a request a statement is its background. Mere statements are each a matter, unless one refers back.
    """
    if not (joints := [one.span() for one in JOINT.finditer(parse.text)]):
        return []
    text, found, clauses, start = parse.text, list[Span](), list[Span](), 0
    for end, following in [*joints, (len(text), 0)]:
        also = ALSO.match(text, start)
        words = parse.within(span := (also.end() if also else start, end))
        if len(words) >= FEWEST_WORDS:
            clauses.append(span)
            if also or REQUEST.match(text, span[0]) or parse.words[words[0]].tag in IMPERATIVES:
                found.append(span)
            if also and len(found) == 1 and len(parse.within((0, start))) >= FEWEST_WORDS:
                found.insert(0, (0, start))  # whatever came before "also" was a matter of its own
        start = following
    if (
        not found
        and len(clauses) in (2, 3)
        and len(text) <= LONG
        and not REFERRING.search(text, clauses[1][0])
    ):
        found = clauses
    return [_part(parse, span) for span in found[:MOST_REQUESTS]] if len(found) > 1 else []


def different_requests(whole: Neighbours, parts: Sequence[Neighbours], classes: Ints) -> Ints:
    """A landmark for each label that some part clearly has, if there are several.

    A part is clear if its nearest landmarks agree, and it is nearer to them than the whole text is to any.
    """
    sizes, nearest = np.bincount(classes), dict[int, int]()
    for part in parts:
        first, *others = classes[part.landmarks[: len(part.gram)]].tolist()
        agree = set(others[: min(AGREEING, sizes[first]) - 1]) <= {first}
        if agree and part.similarities[0] > whole.similarities[0]:
            nearest.setdefault(first, part.landmarks[0])
    return np.array([*nearest.values()] if len(nearest) > 1 else [], np.int32)


def _part(parse: Parse, span: Span) -> Parse:
    kept = parse.within(span)
    start, end = parse.words[kept[0]].start, parse.words[kept[-1]].end
    words = (
        word._replace(head=word.head - kept[0])
        if word.head in kept
        else word._replace(head=ROOT, relation="root")
        for word in map(parse.words.__getitem__, kept)
    )
    return Parse(
        parse.text[start:end],
        tuple(one._replace(start=one.start - start, end=one.end - start) for one in words),
    )
