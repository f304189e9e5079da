"""From a text to the encoder's word pieces."""

import itertools
import json
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import tokenizers

from likewise.core.messages import Span

LONGEST_WORD = 50  # characters. WordPiece gives up on a word of more than 100


class Encoding(NamedTuple):
    ids: list[int]
    offsets: list[Span]


class Tokenizer(ABC):
    """It spells out what its vocabulary lacks, or all such words would be one and the same."""

    opening: int
    closing: int
    _unknown: int | None

    @abstractmethod
    def _encode(self, text: str) -> Encoding: ...

    def __call__(self, text: str) -> Encoding:
        """Without the opening and the closing piece."""
        found = self._encode(text)
        if self._unknown not in found.ids:
            return found
        pieces = list[tuple[int, Span]]()
        for piece, span in zip(*found, strict=True):
            pieces += self._spelled(text, span) if piece == self._unknown else [(piece, span)]
        return Encoding([piece for piece, _ in pieces], [span for _, span in pieces])

    def _spelled(self, text: str, span: Span) -> Iterator[tuple[int, Span]]:
        """One unknown character makes a whole word unknown, so the rest of that is read anew."""
        known = {one: self._unknown not in self._encode(one).ids for one in set(text[slice(*span)])}
        for is_known, run in itertools.groupby(range(*span), lambda i: known[text[i]]):
            places = [*run]
            if not is_known:
                yield from ((piece, (i, i + 1)) for i in places for piece in self._encode(_name(text[i])).ids)
                continue
            for first in places[::LONGEST_WORD]:
                part = self._encode(text[first : min(first + LONGEST_WORD, places[-1] + 1)])
                yield from ((piece, (first + a, first + b)) for piece, (a, b) in zip(*part, strict=True))


class WordPieces(Tokenizer):
    def __init__(self, serialised: bytes) -> None:
        """From a tokenizer.json."""
        self._own = tokenizers.Tokenizer.from_buffer(serialised)
        self._own.no_truncation()
        self._own.no_padding()
        self._own.encode_special_tokens = True  # "[SEP]" in a user's text is just text
        self.opening, self.closing = self._own.encode("").ids
        model = json.loads(serialised)["model"]
        self._unknown = model.get("unk_id", self._own.token_to_id(model.get("unk_token") or ""))

    def _encode(self, text: str) -> Encoding:
        found = self._own.encode(text, add_special_tokens=False)
        return Encoding(found.ids, found.offsets)


class SentencePieces(Tokenizer):
    """The multilingual encoder's, in a fifth of the memory that its tokenizer.json takes."""

    opening, closing, _unknown = 0, 2, 3  # the encoder's ids. The others are SentencePiece's, plus one

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_proto=model)

    def _encode(self, text: str) -> Encoding:
        found = self._processor.encode(text, return_type="offset_mapping")
        return Encoding([one + 1 if one else self._unknown for one in found["ids"]], found["offsets"])


def _name(character: str) -> str:
    """A symbol's name says what it means, as in "thumbs down". A letter's code only tells it from others."""
    category = unicodedata.category(character)
    if category == "Sk":  # such as an emoji's skin tone
        return ""
    name = unicodedata.name(character, "") if category.startswith("S") else ""
    return name.lower().removesuffix(" sign") or f"{ord(character):x}"
