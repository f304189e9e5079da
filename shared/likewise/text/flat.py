"""Trees for a language without a parser: each sentence's first word governs all its others."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from likewise.text.instance import Instance
from likewise.text.parse import ROOT, Parse, Word
from likewise.text.parser import Parser
from likewise.text.scope import Token, Tokenised

if TYPE_CHECKING:
    from spacy.language import Language

# Chinese and Japanese have no spaces. A run of one kana is a word, and so are two Han characters.
UNSPACED = re.compile(
    r"[\u3400-\u9fff]{1,2}|[\u3041-\u309f]+|[\u30a1-\u30ff]+|[\u3001-\u303f\uff01-\uff0f\uff1a-\uff1f]"
)


class FlatParser(Parser):
    def __init__(self) -> None:
        super().__init__(Path())

    def _pipeline(self) -> "Language":
        import spacy

        return spacy.blank("xx")

    def _tokens(self, text: str) -> list[Token]:
        return [part for token in super()._tokens(text) for part in _divided(token)]

    def _analyse(self, texts: Sequence[Tokenised]) -> list[Instance]:
        return [Instance(Parse(one.text, _words(one), one.argument), {}) for one in texts]


def _divided(token: Token) -> Iterator[Token]:
    cuts = sorted({0, len(token.text), *(cut for one in UNSPACED.finditer(token.text) for cut in one.span())})
    if len(cuts) == 2:
        yield token
        return
    for start, end in itertools.pairwise(cuts):
        part = token.text[start:end]
        yield Token(part, part, not any(map(str.isalnum, part)), token.start + start)


def _words(text: Tokenised) -> tuple[Word, ...]:
    words: list[Word] = []
    for start, end in itertools.pairwise([*text.sentence_starts(), len(text.tokens)]):
        root = len(words)
        for token in (token for token in text.tokens[start:end] if not token.is_punct):
            relation, head = ("root", ROOT) if len(words) == root else ("dep", root)
            words.append(
                Word(token.text.lower(), "X", relation, head, token.start, token.start + len(token.text))
            )
    return tuple(words)
