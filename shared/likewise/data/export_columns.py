"""The columns in which the gateway's export marks texts as private, withdrawn or taught."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from likewise.core.errors import LikewiseError
from likewise.data import names
from likewise.data.table import Row, Table
from likewise.privacy.marks import Mark

HASH_COLUMN, WITHDRAWN_COLUMN, LESSON_COLUMN = "private_hash", "withdrawn_hash", "likewise_lesson"


class Hashed(NamedTuple):
    """What an export says beside its texts and labels."""

    marks: list[Mark]
    withdrawn: list[tuple[str, ...]]
    lessons: list[str]  # the places of the rows that have been taught


def take_hashes(table: Table) -> tuple[Table, Hashed]:
    """The table without its hashes and the rows that have one for a text, and what those hashes say."""
    plain = {names.plain(column): column for column in table.columns}
    private, withdrawn = own = [plain.get(names.plain(name)) for name in (HASH_COLUMN, WITHDRAWN_COLUMN)]
    lesson = plain.get(names.plain(LESSON_COLUMN))
    if not (any(own) or lesson):
        return table, Hashed([], [], [])
    others = [c for c in table.columns if c not in (*own, lesson)]
    texts = [c for c in others if names.plain(c) == "text"]
    content = texts or [c for c in others if not names.names_private(c)]

    def rows() -> Iterator[Row]:
        return (row for row in table if not any(map(row.text, own)) or any(map(row.text, content)))

    marks = [Mark(hashes[0], hashes[-1]) for hashes in _hashes_in(table, private)]
    lessons = [row.place for row in table if row.text(lesson).lower() == "true"]
    hashed = Hashed(marks, list(_hashes_in(table, withdrawn)), lessons)
    return replace(table, columns=others, read=rows), hashed


def _hashes_in(table: Table, column: str | None) -> Iterator[tuple[str, ...]]:
    for row in table if column else ():
        if not (cell := row.text(column).lower()):
            continue
        if not re.fullmatch(r"[0-9a-f]{32}(:[0-9a-f]{32})*", cell):
            raise LikewiseError(
                f"{row.place}: {column!r} is not a hash from the gateway's export, so the text that it marks "
                "could be quoted. Export the corrections again."
            )
        yield tuple(cell.split(":"))
