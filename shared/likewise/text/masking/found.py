"""A piece of personal data in a text, and its mask."""

import bisect
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

TRIMMED = re.compile(r"\w(?:.*\w)?", re.DOTALL)


class Found(NamedTuple):
    """The characters from `start` to `end`, to be replaced by `[kind]`."""

    start: int
    end: int
    kind: str


def merged(found: Iterable[Found]) -> list[Found]:
    """Sort the spans and join those that overlap, under the kind of the longest."""
    groups: list[list[Found]] = []
    reach = 0
    for one in sorted(found, key=lambda one: one.start):
        if one.start >= reach:
            groups.append([])
        groups[-1].append(one)
        reach = max(reach, one.end)
    return [
        Found(own[0].start, max(one.end for one in own), max(own, key=lambda one: one.end - one.start).kind)
        for own in groups
    ]


def replaced(text: str, found: Iterable[Found]) -> str:
    """Put a mask in the place of each span. They are sorted and do not overlap."""
    parts, done = [], 0
    for start, end, kind in found:
        parts += [text[done:start], f"[{kind}]"]
        done = end
    return "".join(parts) + text[done:]


def matches(pattern: re.Pattern[str], text: str, kind: str) -> list[Found]:
    """Where the pattern matches: its last group if it has one, and else all of it."""
    return [Found(*one.span(one.lastindex or 0), kind) for one in pattern.finditer(text)]


def outside(text: str, one: Found, kept: Sequence[Found]) -> list[Found]:
    """The parts of a span that lie outside the `kept` ones, which are sorted and do not overlap."""
    first = bisect.bisect_right(kept, one.start, key=lambda other: other.end)
    inside = kept[first : bisect.bisect_left(kept, one.end, key=lambda other: other.start)]
    if not inside:
        return [one]
    starts, ends = (
        [one.start, *(other.end for other in inside)],
        [*(other.start for other in inside), one.end],
    )
    parts = (TRIMMED.search(text, start, end) for start, end in zip(starts, ends, strict=True))
    return [Found(*part.span(), one.kind) for part in parts if part]
