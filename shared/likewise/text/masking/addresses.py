"""Postal addresses. From a part that is known by its form, each grows over its numbers and towns."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from likewise.text.masking.found import Found, matches
from likewise.text.masking.streets import (
    CORNER,
    CUE,
    KIND_OF_STREET,
    MEASURES,
    POSSIBLE,
    STATED_POSTCODE,
    SURE,
)
from likewise.text.masking.words import CALENDAR, NEVER_PERSONAL, PARTICLES, UNSPACED, listed
from likewise.text.masks import MASK

MOST_TOKENS = 16  # on each side
MOST_SMALL_WORDS = 3  # in a row
TOKEN = re.compile(
    rf"{MASK.pattern}|[$€£]?[^\W{UNSPACED}]+(?:(?:[-'/@]|(?<=\d)[.,:](?=\d))[^\W{UNSPACED}]+)*%?"
)
NUMBER = re.compile(r"[a-z]{0,2}-?\d{1,6}(?:[a-z]{1,2}\d?)?(?:[-/]\d{1,4}[a-z]?)?", re.I)
GAP = re.compile(r"\.?\)?,? ?\n{0,2},? ?[(#]?")
GROUPS = re.compile(r"\d+(?:[ -]\d+){2}|0\d+ \d{5}")  # as of a phone number
ABBREVIATIONS = listed("st str rd ave av avda blvd dr ln ct apt ste no nr ul")
LINKS = PARTICLES | listed("upon am im sur")
ENDS = (NEVER_PERSONAL | MEASURES | CALENDAR) - LINKS - {"lane"}


class Token(NamedTuple):
    text: str
    start: int
    end: int
    kind: str  # "number", "proper", "small" for a word in lower case, or "" for no part of an address
    joint: str  # with the token before: " ", ",", "\n", "\n\n", or "" for none


def find_addresses(text: str) -> list[Found]:
    if not (re.search(r"\d|corner", text) or CUE.search(text)):
        return []
    return matches(STATED_POSTCODE, text, "address") + list(_Addresses(text).find())


class _Addresses:
    def __init__(self, text: str) -> None:
        self._text, self._tokens = text, _tokens(text)
        self._ends = [token.end for token in self._tokens]

    def find(self) -> Iterator[Found]:
        for start, end, _ in matches(SURE, self._text, "") + matches(CORNER, self._text, ""):
            yield self._found(*self._grown(start, end))
        for one in POSSIBLE.finditer(self._text):
            first, last = self._grown(*one.span())
            if self._count("number", first, last) > 1 and self._count("number", first, last) < last - first:
                yield self._found(first, last)
        for cue in CUE.finditer(self._text):
            yield from self._after_cue(bisect.bisect_right(self._ends, cue.end()), cue.end())

    def _after_cue(self, first: int, cue_end: int) -> Iterator[Found]:
        if first == len(self._tokens) or self._text[cue_end : self._tokens[first].start].strip():
            return
        if self._tokens[first].kind in ("number", "proper"):
            last = self._last(first, in_lower_case=self._text[cue_end : cue_end + 40].islower())
            is_street = any(KIND_OF_STREET.fullmatch(one.text) for one in self._tokens[first + 1 : last + 1])
            if is_street or 0 < self._count("number", first, last) <= last - first:
                yield self._found(first, last)

    def _grown(self, start: int, end: int) -> tuple[int, int]:
        first, last = bisect.bisect_right(self._ends, start), bisect.bisect_left(self._ends, end)
        last = min(last, len(self._tokens) - 1)
        in_lower_case = self._text[start:end].islower()
        return self._first(first, in_lower_case), self._last(last, in_lower_case)

    def _first(self, first: int, in_lower_case: bool) -> int:
        """Take in the line's earlier parts, and earlier lines as far as they have a number."""
        same_line, numbered, small = True, self._tokens[first].kind == "number", 0
        for i in range(first - 1, max(first - MOST_TOKENS, 0) - 1, -1):
            token, joint = self._tokens[i], self._tokens[i + 1].joint
            small = small + 1 if token.kind == "small" else 0
            if not (token.kind and joint) or joint == "\n\n" or small > (2 if in_lower_case else 1):
                break
            if joint != " ":
                same_line = numbered = False
            if token.kind == "number":
                first, same_line, numbered = i, True, token.joint != " "
            elif token.kind == "proper" and joint != " " and KIND_OF_STREET.fullmatch(token.text):
                first, same_line = i, True
            elif token.kind == "proper" and same_line and not numbered and first == i + 1:
                first = i
        return first

    def _last(self, last: int, in_lower_case: bool) -> int:
        """Take in what follows, up to where a sentence goes on or another begins."""
        start, small, begun = last, 0, " "
        for i in range(start + 1, min(start + MOST_TOKENS + 1, len(self._tokens))):
            token = self._tokens[i]
            small = small + 1 if token.kind == "small" else 0
            if not (token.kind and token.joint) or small > MOST_SMALL_WORDS:
                break
            if token.joint != " ":
                if last < i - 1 and begun == "\n\n":
                    break
                begun = token.joint
            ends_part = i + 1 == len(self._tokens) or self._tokens[i + 1].joint != " "
            follows = (
                last == i - 1
                or self._tokens[i - 1].kind != "small"
                or self._tokens[i - 1].text in (*LINKS, "in")
            )
            if token.kind == "number":
                if follows or in_lower_case or ends_part:
                    last, begun = i, " "
            elif token.kind == "proper":
                if not follows:
                    break
                if begun in (" ", ",") or (begun == "\n" and ends_part):
                    last = i
            elif in_lower_case and ends_part and (begun in (" ", ",") or (begun == "\n" and small == 1)):
                last = i if self._tokens[i - 1].kind != "proper" else last
        return last

    def _count(self, kind: str, first: int, last: int) -> int:
        return sum(token.kind == kind for token in self._tokens[first : last + 1])

    def _found(self, first: int, last: int) -> Found:
        return Found(self._tokens[first].start, self._tokens[last].end, "address")


def _tokens(text: str) -> list[Token]:
    found = list(TOKEN.finditer(text))
    tokens = []
    for i, one in enumerate(found):
        after = found[i + 1][0] if i + 1 < len(found) and found[i + 1].start() == one.end() + 1 else ""
        joint = _joint(found[i - 1][0], text[found[i - 1].end() : one.start()], one[0]) if i else ""
        if joint.startswith("\n") and GROUPS.match(text, one.start()):
            joint = ""
        tokens.append(
            Token(one[0], *one.span(), _kind(one[0], text[one.end() : one.end() + 1], after), joint)
        )
    return tokens


def _kind(token: str, mark: str, after: str) -> str:
    if NUMBER.fullmatch(token):
        return "" if mark == " " and after.lower() in MEASURES - {"am", "lane"} | CALENDAR else "number"
    if mark == ":" or not re.sub("[-']", "", token).isalpha():
        return ""
    if token == "in" and (after.istitle() or (after.isdecimal() and len(after) == 5)):
        return "small"
    if token.lower() in ENDS:
        is_state = len(token) == 2 and token.isupper() and (mark != " " or after.isdecimal())
        return "proper" if is_state or token == "Via" else ""
    return "proper" if token[0].isupper() else "small"


def _joint(before: str, gap: str, token: str) -> str:
    if not gap or not GAP.fullmatch(gap):
        return ""
    if gap.startswith("."):
        is_short = len(before) == 1 or before.lower() in ABBREVIATIONS
        if not (is_short or (before.isdecimal() and token.lower() in ("apt", "suite")) or "," in gap):
            return ""
        if gap == ". " and len(before) > 1 and token.isalpha():  # a sentence may end here too
            return "\n"
    return "\n" * gap.count("\n") or ("," if "," in gap else " ")
