"""The passage of a long text that a citation means, and how it is quoted."""

import itertools
import re

from likewise.core.messages import LONG, Span
from likewise.text.cleaning.excerpt import plain
from likewise.text.cleaning.markup import decoded, without_html
from likewise.text.parse import ROOT, Parse, Word

CLOSING = re.compile(r"""[.!?\u3002\uff01\uff1f"')\]”]{0,3}""")
POSSIBLE_END, SURE_END = re.compile(r"[.!?\u3002\uff01\uff1f\n<]"), re.compile(r"[a-z][.!?]\s+[A-Z]")
RUNNING_ON = 25  # words
ELLIPSIS = "…"


def sentences(parse: Parse) -> list[range]:
    """The positions of each one's words. A short text on one line is a single passage."""
    text, words = parse.text, parse.words
    if len(text) <= LONG and "\n" not in text.strip() and "</" not in text:
        return [range(len(words))]
    starts, roots = [0], [_root(words, i) for i in range(len(words))]
    for i, (before, word) in enumerate(itertools.pairwise(words), start=1):
        # The parser ends some sentences in their middle, and misses the ends of others.
        gap = text[before.end - 1 : word.start + 1]
        if roots[i] == roots[i - 1]:
            starts += [i] * bool(SURE_END.fullmatch(gap))
        elif POSSIBLE_END.search(gap) or i - starts[-1] >= RUNNING_ON:
            starts.append(i)
    return [*itertools.starmap(range, itertools.pairwise([*starts, len(words)]))]


def passage_of(parse: Parse, sentence: range) -> Span:
    """With its opening and closing marks."""
    text, words, first, last = parse.text, parse.words, sentence[0], sentence[-1]
    start, closing = words[first].start, CLOSING.match(text, words[last].end)
    assert closing
    return start - (text[start - 1 : start] in ('"', "'", "(", "“", "¿")), closing.end()


def _root(words: tuple[Word, ...], word: int) -> int:
    while words[word].head != ROOT:
        word = words[word].head
    return word


def readable(words: str) -> str:
    """Without the tags and entities that may stand within a word."""
    return plain(decoded(words)) if "&" in words or "<" in words else words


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
