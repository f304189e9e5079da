"""Erasing what was forgotten from the rows that the trail holds, and from every byte of its files."""

import json
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from likewise.audit.facts import note_texts
from likewise.audit.packing import packed, unpacked
from likewise.audit.records import Record
from likewise.audit.search import searchable
from likewise.core.messages import Decision, Rejection
from likewise.explanation.citing import Json
from likewise.privacy.ledger import Forgotten

PAGE = 500  # rows

Table: TypeAlias = Literal["results", "feedback", "changes", "shadows"]
PAGES: dict[Table, str] = {
    "results": "SELECT seq, json, key, time FROM results JOIN bodies USING (seq) WHERE seq > ? ORDER BY seq",
    "feedback": "SELECT rowid, json, NULL, time FROM feedback WHERE rowid > ? ORDER BY rowid",
    "changes": "SELECT rowid, json, NULL, time FROM changes WHERE rowid > ? ORDER BY rowid",
    "shadows": "SELECT rowid, json, key, time FROM shadows WHERE rowid > ? ORDER BY rowid",
}


class Row(NamedTuple):
    table: Table
    number: int
    record: Record


def rows(database: sqlite3.Connection) -> Iterator[Row]:
    """Page by page, so that no transaction stays open."""
    for table, query in PAGES.items():
        number = 0
        while page := database.execute(f"{query} LIMIT {PAGE}", [number]).fetchall():
            for number, body, key, when in page:
                yield Row(table, number, Record(json.loads(unpacked(body)), key, when))


def erase(database: sqlite3.Connection, forgotten: Forgotten) -> None:
    # Wait for a writer that began before this was forgotten. A later one knows of it.
    database.executescript("BEGIN IMMEDIATE; COMMIT")
    for row in rows(database):
        if (left := row.record.without(forgotten)) is not row.record.fields:
            with database:
                _rewrite(database, row, left)
    # The index keeps deleted words until it is merged, and a page keeps copies of the cells that left it.
    database.executescript("INSERT INTO words (words) VALUES ('optimize')")
    _vacuum(database)
    empty_log(database)
    database.execute("UPDATE erased SET state = ?", [forgotten.state])


def empty_log(database: sqlite3.Connection) -> None:
    """SQLite waits for readers and writers, but not for the checkpoint that another's commit may begin."""
    while True:
        is_busy, pages, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not is_busy:
            return
        if pages >= 0:  # it is −1 if this checkpoint could not even begin
            raise sqlite3.OperationalError("another program keeps its log in use")
        time.sleep(0.05)


def _vacuum(database: sqlite3.Connection) -> None:
    """Keep SQLite's copy of the whole trail beside it. A temporary folder may be small, or read-only."""
    (path,) = database.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchall()[0]
    folder = str(Path(path).parent).replace("'", "''")
    database.execute(f"PRAGMA temp_store_directory = '{folder}'")
    try:
        database.execute("VACUUM")
    finally:
        database.execute("PRAGMA temp_store_directory = ''")  # it holds for the whole process


def _rewrite(database: sqlite3.Connection, row: Row, left: Json | None) -> None:
    if left is None:
        database.execute(f"DELETE FROM {row.table} WHERE rowid = ?", [row.number])
    elif row.table != "results":
        body = packed(as_json(left)) if row.table == "shadows" else as_json(left)
        database.execute(f"UPDATE {row.table} SET json = ? WHERE rowid = ?", (body, row.number))
    elif database.execute("DELETE FROM bodies WHERE seq = ?", [row.number]).rowcount:
        add_body(database, row.number, result := as_result(left), row.record.key, as_json(left))
        if isinstance(result, Decision):
            note_texts(database, row.number, result)


def add_body(
    database: sqlite3.Connection, seq: int, result: Decision | Rejection, key: bytes | None, body: str
) -> None:
    database.execute(
        "INSERT INTO bodies (seq, text, tags, quotes, key, json) VALUES (?, ?, ?, ?, ?, ?)",
        (seq, *searchable(result, key), key, packed(body)),
    )


def as_result(fields: Json) -> Decision | Rejection:
    return (Decision if "explanation" in fields else Rejection).model_validate(fields)


def as_json(fields: Json) -> str:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
