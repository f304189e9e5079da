"""E-mail addresses, phone numbers, card-like numbers and people's names, taken out of a text."""

import re
from collections.abc import Iterable

from likewise.core.messages import Argument, Span
from likewise.language.cleaning.excerpt import Squeezed
from likewise.language.cleaning.markup import decoded

FEWEST_DIGITS = 7
PERSONAL = re.compile(
    r"""
      (?P<email> (?<![\w.+%'-]) [\w.+%'-]+ @ [\w-]+ (?:\.[\w-]+)+ )
    | (?P<date> (?<![\d+-])
        (?: (?:19|20)\d\d [-/.] [01]?\d [-/.] [0-3]?\d
          | [0-3]?\d [-/.] [0-3]?\d [-/.] (?:19|20)\d\d
          | (?:1\d|20)\d\d \ ?[-–/]\ ? (?:1[5-9]|20)\d\d )
        (?! [-/.\ ]?\d{3} | \d ) )
    | (?P<number> (?:\b[A-Z]{2}\d\d\ ?[A-Z]{0,4}\ ?)? \+? \(? \d
        (?: [-\u2010-\u2015−./()*_\s]{0,3} \d | ,(?=\d{4}) )+ )
    """,
    re.VERBOSE,
)
# What is masked whole or not at all.
INDIVISIBLE = re.compile(
    r"""
      (?P<url> (?<![\w+.-]) (?: [a-z][a-z+.-]{1,15}:// | www\. | (?:[a-z\d-]+\.)+[a-z]{2,}/ )
        [!#-&(-;=?-~]+ (?<![.,;:!?)\]]) )
    | (?P<code> (?<![\w-]) (?=[\w-]*\d)
        (?: (?:0x)?[\da-f]{7,} (?:-[\da-f]+)* | [a-z\d]{20,} | (?=[\w-]*\d[a-z]) [\w-]+ ) (?![\w-]) )
    """,
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)


def mask(text: str) -> str:
    return mask_with(text, None)[0]


def mask_with(
    text: str, argument: Argument | None, whole: bool = True, names: Iterable[Span] = ()
) -> tuple[str, Argument | None]:
    """The masked text, and the argument with its spans moved to match.

    Without `whole`, URLs and codes are cut into, as they are in models and marks from the first release.
    """
    found = _personal(text) + [(start, end, "name") for start, end in names if start < len(text)]
    if (
        whole and (visible := decoded(text)) != text
    ):  # HTML can hide it from the pattern, but not from a reader
        read = Squeezed.of(visible)
        found += [(*read.as_sent(start, end), kind) for start, end, kind in _personal(read.text)]
    for start, end, kind in reversed(_widened(found, text) if found and whole else found):
        text = f"{text[:start]}[{kind}]{text[end:]}"
        argument = argument and _moved(argument, start, end, start + len(kind) + 2)
    return text, argument


def _personal(text: str) -> list[tuple[int, int, str]]:
    return [
        (*match.span(), str(match.lastgroup))
        for match in PERSONAL.finditer(text)
        if match["email"] or (match["number"] and sum(map(str.isdecimal, match[0])) >= FEWEST_DIGITS)
    ]


def _widened(found: list[tuple[int, int, str]], text: str) -> list[tuple[int, int, str]]:
    """Each joined with the URLs and codes that it overlaps, and named after the longest part."""
    every = sorted([*found, *((*one.span(), str(one.lastgroup)) for one in INDIVISIBLE.finditer(text))])
    groups: list[list[tuple[int, int, str]]] = []
    reach, personal = 0, set(found)
    for part in every:
        if part[0] >= reach:
            groups.append([])
        groups[-1].append(part)
        reach = max(reach, part[1])
    return [
        (
            own[0][0],
            max(end for _, end, _ in own),
            max(own, key=lambda one: (one[1] - one[0], one in personal))[2],
        )
        for own in groups
        if personal.intersection(own)
    ]


def _moved(argument: Argument, start: int, end: int, new_end: int) -> Argument:
    def span(first: int, last: int) -> tuple[int, int]:
        return (
            min(first, start) if first < end else first + new_end - end,
            last if last <= start else max(last + new_end - end, new_end),
        )

    return Argument(frame=argument.frame, predicate=span(*argument.predicate), span=span(*argument.span))
