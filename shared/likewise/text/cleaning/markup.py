"""Blanking HTML."""

import html
import itertools
import re
from html.parser import HTMLParser

from likewise.text.cleaning.excerpt import ENTITY, TAG

INLINE = frozenset(["a", "b", "i", "u", "em", "strong", "span", "font", "small", "sub", "sup", "code", "wbr"])
HIDDEN = frozenset(["title", "style", "script", "blockquote"])
BLOCKS = frozenset(["html", "body", "div", "p", "br", "table", "td", "li", "h1", "h2", "h3", "img", "pre"])
QUOTED = re.compile(r"gmail_(quote|signature)|yahoo_quoted|moz-(cite-prefix|signature)")  # a mailer's classes
# A closing tag, or one that needs none. A text about "the <div> element" is not HTML.
IS_HTML = re.compile(rf"</(?:{'|'.join(INLINE | HIDDEN | BLOCKS)})>|<br ?/?>|<p>|<img |<!--|&nbsp;", re.I)
# Older Pythons take quadratic time over tags that never end, so those are hidden from the parser.
UNENDED = re.compile(r"<(?!!--)(?![^<>]*>)|<(?=!\[)")
CHARACTER = re.compile(r"&#?\w{1,30};")
INLINE_TAG = re.compile(rf"</?(?:{'|'.join(INLINE)})(?:\s[^<>@]*|/)?>", re.I)
RAW_TAG = re.compile(r"<(/?)(title|style|script|textarea)\b", re.I)  # all up to its end would be lost
FORWARDED = re.compile(r"forwarded message|Weitergeleitete Nachricht|转发的邮件", re.I)
FORWARD_REACH = 300  # characters by which a quotation's tag may precede those words


def without_html(text: str) -> str:
    """Tags, and what a reader would not see or would see as a quotation, are blanked."""
    if not IS_HTML.search(text):
        return text
    reader = _Reader(text)
    closed = {name.lower(): tag.start() for tag in RAW_TAG.finditer(text) if tag[1] and (name := tag[2])}
    safe = RAW_TAG.sub(
        lambda tag: f"{'<' if tag.start() <= closed.get(tag[2].lower(), -1) else '_'}{tag[0][1:]}", text
    )
    commented, end, rest = UNENDED.sub("_", safe).replace("&", "_").rpartition("-->")
    reader.feed(commented + end + rest.replace("<!--", "____"))
    reader.close()
    return CHARACTER.sub(_decoded, "".join(reader.shown))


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
        self._hiding, self._depth = "", 0  # the element that is being left out
        self._in_paragraph = False  # where a line break is only a space
        self._forwards_from = (
            found.start() - FORWARD_REACH if (found := FORWARDED.search(text)) else len(text)
        )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        quotes = tag == "blockquote" or QUOTED.search(dict(attrs).get("class") or "")
        if not self._depth and (self._offset() < self._forwards_from if quotes else tag in HIDDEN):
            self._hiding, self._depth = tag, 1
        elif self._depth and tag == self._hiding:
            self._depth += 1
        self._divide(tag)
        self._in_paragraph |= tag == "p"

    def handle_endtag(self, tag: str) -> None:
        self._depth -= bool(self._depth and tag == self._hiding)
        self._divide(tag)

    def handle_data(self, data: str) -> None:
        if not self._depth:
            place = slice(self._offset(), self._offset() + len(data))
            self.shown[place] = self._text[place].replace("\n", " " if self._in_paragraph else "\n")

    def _divide(self, tag: str) -> None:
        if tag not in INLINE:
            self.shown[self._offset()] = "\n"
            self._in_paragraph &= tag == "br"

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column
