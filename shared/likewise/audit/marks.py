"""The marks of privacy in the trail. Records are hidden as they are read, so a mark can be taken back."""

import functools
import json
import sqlite3

from likewise.audit.packing import unpacked
from likewise.audit.records import Record
from likewise.audit.search import Filter, indexed
from likewise.core.messages import PRIVATE
from likewise.explanation.citing import Json
from likewise.privacy.marks import Mark, PlacedMark
from likewise.privacy.origins import Origin

LAST_WORD = """
    SELECT json_extract(json, '$.private') AS private, json_extract(json, '$.text') FROM feedback
    WHERE source = ? AND (private OR json_extract(json, '$.unmark')) ORDER BY rowid DESC LIMIT 1
"""


def all_marks(database: sqlite3.Connection) -> list[Mark]:
    return list(map(Mark._make, database.execute("SELECT DISTINCT hash, masked FROM marks")))


def placed_marks(database: sqlite3.Connection) -> set[PlacedMark]:
    return set(map(PlacedMark._make, database.execute("SELECT hash, masked, source FROM marks")))


def adopt(database: sqlite3.Connection, marks: set[PlacedMark]) -> set[PlacedMark]:
    """Store the marks, except those that feedback has taken back, which are returned."""
    if not (new := marks - placed_marks(database)):
        return new
    database.execute("BEGIN IMMEDIATE")  # or one could be taken back meanwhile
    words = ((one, database.execute(LAST_WORD, [one.source]).fetchone()) for one in new)
    taken_back = {one for one, last in words if last and not last[0]}
    database.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", new - taken_back)
    return taken_back


def marked_text(database: sqlite3.Connection, source: str) -> str | None:
    """The text of a marked decision, while the trail has its feedback."""
    return next((text for _, text in database.execute(LAST_WORD, [source])), None)


def has_marks(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM marks").fetchone())


def is_marked(database: sqlite3.Connection, text: str) -> bool:
    """By the rule of `Private`, which training follows."""
    query = """
        SELECT 1 FROM marks WHERE hash IN (:text, :masked, :words, :gist) OR masked IN (:text, :words, :gist)
    """
    hashes = Mark.of(text)._asdict() | dict(Origin.of(text))
    return bool(database.execute(query, hashes).fetchone())


def is_private(database: sqlite3.Connection, example: str) -> bool:
    query = "SELECT 1 FROM marks WHERE hash = :key OR masked = :key"
    return bool(database.execute(query, {"key": example}).fetchone())


def shown(database: sqlite3.Connection, body: bytes | str) -> Json:
    """Read a result or a receipt, and hide the private examples in it."""
    record = Record(json.loads(unpacked(body)))
    if has_marks(database):
        record.conceal([one for key, one in record.examples() if is_private(database, key)], PRIVATE)
    return record.fields


def search_conditions(database: sqlite3.Connection, wanted: Filter) -> dict[str, str]:
    """SQL as in `Filter.conditions`, so that no result is found by the words of an example that it hides."""
    if not ((query := Filter(quote=wanted.quote).match()) and has_marks(database)):
        return {}
    is_hidden = functools.cache(functools.partial(is_private, database))
    database.execute("ATTACH ':memory:' AS scratch")
    database.execute("CREATE VIRTUAL TABLE scratch.shown USING fts5(quotes, tokenize='porter unicode61')")

    def shows(body: bytes | str, words: str) -> bool:
        examples = Record(json.loads(unpacked(body))).examples()
        texts = [one["text"] for key, one in examples if not is_hidden(key)]
        if len(texts) == len(examples):
            return True
        database.execute("REPLACE INTO shown (rowid, quotes) VALUES (1, ?)", [indexed(texts)])
        return bool(database.execute("SELECT 1 FROM shown WHERE shown MATCH ?", [words]).fetchone())

    database.create_function("shows", 2, shows)
    return {"shows((SELECT json FROM bodies WHERE seq = r.seq), ?)": query}
