"""The passage of a long text that a citation means, and how it is quoted."""

import re

from likewise.core.messages import LONG, Span
from likewise.text.cleaning.excerpt import plain
from likewise.text.cleaning.markup import without_html
from likewise.text.parse import ROOT, Word

CLOSING = re.compile(r"""[.!?\u3002\uff01\uff1f"')\]”]{0,3}""")
ELLIPSIS = "…"


def passage_of(text: str, words: tuple[Word, ...], word: int) -> Span:
    """The sentence that holds a word. A short text on one line is one passage."""
    first, last = 0, len(words) - 1
    if len(text) > LONG or "\n" in text.strip() or "</" in text:
        root, first, last = _root(words, word), word, word
        while first and _root(words, first - 1) == root:
            first -= 1
        while last + 1 < len(words) and _root(words, last + 1) == root:
            last += 1
    start, closing = words[first].start, CLOSING.match(text, words[last].end)
    assert closing
    return start - (text[start - 1 : start] in ('"', "'", "(", "“", "¿")), closing.end()


def _root(words: tuple[Word, ...], word: int) -> int:
    while words[word].head != ROOT:
        word = words[word].head
    return word


def shortened(text: str, passage: Span | None, around: int, width: int) -> str:
    """The passage on one line, without HTML. A long one is cut down to the words near the offset `around`."""
    start, end = passage or (0, len(text))
    visible = without_html(text)
    quoted = " ".join(plain(visible[start:end]).split())
    if len(quoted) <= width:
        return quoted
    middle = len(" ".join(plain(visible[start:around]).split()))
    first = max(0, min(middle - width // 2, len(quoted) - width))
    part, cut_before, cut_after = quoted[first : first + width], first > 0, first + width < len(quoted)
    part = re.sub(r"^[!-~]{0,15} ", "", part) if cut_before else part
    part = re.sub(r" [!-~]{0,15}$", "", part) if cut_after else part
    return ELLIPSIS * cut_before + part + ELLIPSIS * cut_after
