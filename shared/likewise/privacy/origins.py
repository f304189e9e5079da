"""Where a landmark came from. Its masked text cannot say, since many people's texts are masked alike."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel

from likewise.core.messages import MAX_MESSAGE_CHARACTERS
from likewise.privacy.first_masking import first_mask
from likewise.privacy.phrases import words_of
from likewise.text.cleaning.message import gist_of
from likewise.text.masking import without_secrets
from likewise.text.spelling import tidy

CHECK_DIGITS = 2  # hexadecimal: enough to tell two people's cards apart, and too few to find one by


class Origin(BaseModel, frozen=True):
    """A text that a landmark was made from, as hashes.

    Attributes:
        words: The hash of its words, whatever their case and punctuation.
        gist: The same without its greeting, signature, quotations and HTML, where it has any.
        exact: The hash that a mark of privacy has of it. It is null for a text with a password or a card's
            details, which could be found by trying them all.
        masked: The mark's second hash, where that differs.
        id: The id of its row.
        request: If it was taught by a correction, the hashes of the request's source, id and key.
    """

    words: str
    gist: str | None = None
    exact: str | None = None
    masked: str | None = None
    id: str | None = None
    request: tuple[str, ...] = ()

    @classmethod
    def of(cls, text: str, id: str | None = None, request: tuple[str, ...] = ()) -> Self:
        text = text[:MAX_MESSAGE_CHARACTERS]
        safe, gist = without_secrets(text), gist_of(text)
        words = _guarded_hash(text, safe)
        core = _guarded_hash(gist, without_secrets(gist)) if gist != text else words
        origin = cls(words=words, gist=core if core != words else None, id=id, request=request)
        if safe != text:
            return origin
        exact, masked = text_hash(text), text_hash(first_mask(text))
        return origin.model_copy(update={"exact": exact, "masked": masked if masked != exact else None})

    @property
    def wordings(self) -> set[str]:
        """Its `words`, and its `gist`."""
        return {self.words, self.gist or self.words}


def _guarded_hash(text: str, safe: str) -> str:
    """The hash of its words. `safe` is the text without its secrets, of which the hash keeps only a trace."""
    words = words_hash(text)
    return words if safe == text else words_hash(f"{safe} {words[:CHECK_DIGITS]}")


def own_hashes(text: str, origins: Iterable[Origin]) -> set[str]:
    """Those of a stored text, and of the texts that it was made from."""
    return {text_hash(text), *(one.exact or one.words for one in origins)}


def every_hash(text: str, origins: Sequence[Origin]) -> set[str]:
    """Also those of the forms that a landmark without origins may have."""
    return own_hashes(text, origins) | {one.masked for one in origins if one.masked}


def text_key(text: str) -> str:
    return " ".join(tidy(text).casefold().split())


def text_hash(text: str) -> str:
    """Stands for a text that is not kept. Audit trails, exports and caches hold it, so it must not change."""
    return hashlib.blake2b(ascii(text_key(text)).encode(), digest_size=16).hexdigest()


def words_hash(text: str) -> str:
    """The same whatever the case and the punctuation. It must not change either."""
    return text_hash(" ".join(words_of(text)) or text)
