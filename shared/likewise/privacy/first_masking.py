"""How model folders up to format 3 masked a text. It must not change.

Their landmarks, and the hashes in marks of privacy and in what a store has forgotten, are found by it.
"""

import functools
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from likewise.core.messages import MAX_MESSAGE_CHARACTERS, Span
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.cleaning.markup import decoded
from likewise.text.downloads import parser_folder
from likewise.text.parser import LONG_RUN

if TYPE_CHECKING:
    from spacy.language import Language

PEOPLE = {"PERSON", "PER", "persName", "PS", "PRS"}
UNUSED = ("tagger", "morphologizer", "parser", "senter", "attribute_ruler", "lemmatizer")
MASK = re.compile(r"\[(?:name|email|number|url|code)\]")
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


def first_forms(text: str, recognisers: Iterable[str] = ()) -> set[str]:
    """All that such a folder may hold for the text. `recognisers` are the parsers that masked names."""
    named = (first_mask(text, names=_names(parser, text)) for parser in recognisers)
    return {text, first_mask(text), first_mask(text, whole=False), *named}


def first_mask(text: str, whole: bool = True, names: Iterable[Span] = ()) -> str:
    """Without `whole`, URLs and codes are cut into, as format 1 did."""
    found = _personal(text) + [(start, end, "name") for start, end in names]
    if whole and (visible := decoded(text)) != text:
        read = Squeezed.of(visible)
        found += [(*read.as_sent(start, end), kind) for start, end, kind in _personal(read.text)]
    for start, end, kind in reversed(_widened(found, text) if found and whole else found):
        text = f"{text[:start]}[{kind}]{text[end:]}"
    return text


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


def _names(parser: str, text: str) -> list[Span]:
    readable = text[:MAX_MESSAGE_CHARACTERS]
    for pattern in (MASK, LONG_RUN):
        readable = pattern.sub(lambda found: " " * len(found[0]), readable)
    doc = _recogniser(parser)(readable)
    people = [one for one in doc.ents if one.label_ in PEOPLE]
    words = {token.text for one in people for token in one if token.is_title and len(token) > 2}
    again = (token for token in doc if token.text in words and token.ent_type_ not in PEOPLE)
    return [(one.start_char, one.end_char) for one in people] + [(t.idx, t.idx + len(t)) for t in again]


@functools.cache
def _recogniser(parser: str) -> "Language":
    import spacy  # only now, since it takes a second

    return spacy.load(parser_folder(parser), exclude=UNUSED)
