"""Marks of privacy, which say that a text must never be quoted. They need only its hash."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Self

from likewise.core.errors import LikewiseError
from likewise.data import names
from likewise.data.example import text_hash
from likewise.data.masking import mask, mask_with
from likewise.data.table import Row, Table

HASH_COLUMN = "private_hash"


class Mark(NamedTuple):
    """The hashes of a text and of its masked form, which is what models and the cache hold."""

    text: str
    masked: str

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(text_hash(text), text_hash(mask(text)))

    def __str__(self) -> str:
        return ":".join(dict.fromkeys(self))


class Private:
    """The texts that marks cover: a mark on a text covers its masked form, and the other way round."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        marks = list(marks)
        self._marked = {mark.text for mark in marks}
        self.hashes = self._marked | {mark.masked for mark in marks}

    def __contains__(self, text: str) -> bool:
        if not self.hashes:
            return False
        own, earlier = Mark.of(text), text_hash(mask_with(text, None, whole=False)[0])
        return own.text in self.hashes or not self._marked.isdisjoint((own.masked, earlier))


def take_hashes(table: Table) -> tuple[Table, list[Mark]]:
    """The table without its hashes and the rows that have one for a text, and the marks that these are."""
    column = next((c for c in table.columns if names.plain(c) == names.plain(HASH_COLUMN)), None)
    if column is None:
        return table, []
    others = [c for c in table.columns if c != column]
    texts = [c for c in others if names.plain(c) == "text"]
    content = texts or [c for c in others if not names.names_private(c)]

    def rows() -> Iterator[Row]:
        return (row for row in table if not row.text(column) or any(map(row.text, content)))

    marks = [_read(row, column) for row in table if row.text(column)]
    return replace(table, columns=others, read=rows), marks


def _read(row: Row, column: str) -> Mark:
    if not (found := re.fullmatch(r"([0-9a-f]{32})(?::([0-9a-f]{32}))?", row.text(column).lower())):
        raise LikewiseError(
            f"{row.place}: {column!r} is not a hash from the gateway's export, so the text that it marks "
            "could be quoted. Export the corrections again."
        )
    return Mark(found[1], found[2] or found[1])
