"""Blanking HTML."""

import html
import itertools
import re
from bisect import bisect
from collections import Counter
from html.parser import HTMLParser
from typing import Literal, NamedTuple, TypeAlias

from likewise.text.cleaning.excerpt import ENTITY, TAG

INLINE = frozenset(["a", "b", "i", "u", "em", "strong", "span", "font", "small", "sub", "sup", "code", "wbr"])
HIDDEN = frozenset(["title", "style", "script"])
BLOCKS = frozenset(
    ["html", "body", "div", "p", "br", "table", "td", "li", "h1", "h2", "h3", "img", "pre", "blockquote"]
)
# A closing tag, or one that needs none. A text about "the <div> element" is not HTML.
IS_HTML = re.compile(rf"</(?:{'|'.join(INLINE | HIDDEN | BLOCKS)})>|<br ?/?>|<p>|<img |<!--|&nbsp;", re.I)
# Older Pythons take quadratic time over tags that never end, so those are hidden from the parser.
UNENDED = re.compile(r"<(?!!--)(?![^<>]*>)|<(?=!\[)")
CHARACTER = re.compile(r"&#?\w{1,30};")
INLINE_TAG = re.compile(rf"</?(?:{'|'.join(INLINE)})(?:\s[^<>@]*|/)?>", re.I)
RAW_TAG = re.compile(r"<(/?)(title|style|script|textarea)\b", re.I)  # all up to its end would be lost

Role: TypeAlias = Literal["quotation", "indent", "earlier", "signature"]
CLASSES: dict[Role, re.Pattern[str]] = {  # that mailers give their elements
    "earlier": re.compile(r"gmail_quote|yahoo_quoted|moz-cite-prefix"),
    "signature": re.compile(r"(?:gmail_|moz-)signature"),
}


class Visible(NamedTuple):
    text: str  # in which all that a reader would not see is blanked
    roles: dict[int, tuple[int, Role]]  # by a line's number: its depth of quotation, and its element's role


def without_html(text: str) -> str:
    return read_html(text).text


def read_html(text: str) -> Visible:
    if not IS_HTML.search(text):
        return Visible(text, {})
    reader = _Reader(text)
    closed = {name.lower(): tag.start() for tag in RAW_TAG.finditer(text) if tag[1] and (name := tag[2])}
    safe = RAW_TAG.sub(
        lambda tag: f"{'<' if tag.start() <= closed.get(tag[2].lower(), -1) else '_'}{tag[0][1:]}", text
    )
    commented, end, rest = UNENDED.sub("_", safe).replace("&", "_").rpartition("-->")
    reader.feed(commented + end + rest.replace("<!--", "____"))
    reader.close()
    shown = CHARACTER.sub(_decoded, "".join(reader.shown))
    breaks = [found.start() for found in re.finditer("\n", shown)]
    roles = {
        number: role
        for (start, end), role in reader.roles.items()
        for number in range(bisect(breaks, start), bisect(breaks, end - 1) + 1)
    }
    return Visible(shown, roles)


def decoded(text: str) -> str:
    """With entities read and tags within words blanked, but nothing left out."""
    return CHARACTER.sub(_decoded, INLINE_TAG.sub(lambda tag: TAG * len(tag[0]), text))


def _decoded(entity: re.Match[str]) -> str:
    return html.unescape(entity[0]).ljust(len(entity[0]), ENTITY)


class _Reader(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.shown, self._text = [TAG] * len(text), text
        self._lines = [0, *itertools.accumulate(len(line) + 1 for line in text.split("\n"))]
        self.roles: dict[tuple[int, int], tuple[int, Role]] = {}  # by the span of some text
        self._hiding = ""  # the element that is being left out
        self._in_paragraph = False  # where a line break is only a space
        self._open = Counter[str]()
        self._marked: list[tuple[str, int, Role]] = []  # the open elements that have a role, by their nesting

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._open[tag] += 1
        classes = dict(attrs).get("class") or ""
        role = next((role for role, own in CLASSES.items() if own.search(classes)), None)
        if tag == "blockquote":  # which editors also indent with
            role = "indent" if re.search(r"border: ?none", dict(attrs).get("style") or "") else "quotation"
        if role:
            self._marked.append((tag, self._open[tag], role))
        self._hiding = self._hiding or (tag if tag in HIDDEN else "")
        self._divide(tag)
        self._in_paragraph |= tag == "p"

    def handle_endtag(self, tag: str) -> None:
        if self._marked and self._marked[-1][:2] == (tag, self._open[tag]):
            self._marked.pop()
        self._open[tag] = max(0, self._open[tag] - 1)
        self._hiding = "" if tag == self._hiding else self._hiding
        self._divide(tag)

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            start, end = self._offset(), self._offset() + len(data)
            self.shown[start:end] = self._text[start:end].replace("\n", " " if self._in_paragraph else "\n")
            if self._marked and data.strip():
                self.roles[start, end] = self._open["blockquote"], self._marked[-1][2]

    def _divide(self, tag: str) -> None:
        if tag not in INLINE:
            self.shown[self._offset()] = "\n"
            self._in_paragraph &= tag == "br"

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column
