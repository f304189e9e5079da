"""What training has computed for each text, kept for the next run. It may fail or forget."""

import hashlib
import logging
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.privacy.origins import text_hash

log = logging.getLogger(__name__)

FILE = "cache-3.sqlite3"  # raise the number when parses, vectors or kernel values change
SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, text BLOB, stored REAL, crc INTEGER, value BLOB);
    CREATE INDEX IF NOT EXISTS by_text ON entries (text);
    CREATE INDEX IF NOT EXISTS by_age ON entries (stored);
"""
BYTES_IN_USE = """
    SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class Entry(NamedTuple):
    key: bytes
    value: bytes
    text: str | None = None  # the hash of the text that it came from, and is forgotten with


class Cache:
    """Values by key, which must name all that they depend on."""

    def __init__(self, settings: Settings) -> None:
        self._path, self._limit = settings.training_cache / FILE, settings.training_cache_mb * 10**6

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        values: list[bytes | None] = [None] * len(keys)
        if self._limit:
            with suppress(_Unusable), self._database() as database:
                for i, key in enumerate(keys):
                    found = database.execute("SELECT crc, value FROM entries WHERE key = ?", [key]).fetchone()
                    values[i] = found[1] if found and found[0] == zlib.crc32(found[1]) else None
        return values

    def put(self, entries: Iterable[Entry]) -> None:
        if not self._limit:
            return
        rows = [
            (key, text and bytes.fromhex(text), time.time(), zlib.crc32(value), value)
            for key, value, text in entries
        ]
        with suppress(_Unusable), self._database() as database:
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            oldest = "DELETE FROM entries WHERE key IN (SELECT key FROM entries ORDER BY stored LIMIT 20)"
            while database.execute(BYTES_IN_USE).fetchone()[0] > self._limit:
                if not database.execute(oldest).rowcount:
                    break
            database.commit()

    def forget(self, hashes: Collection[str]) -> None:
        """Erase the texts with these hashes, which an earlier run was free to keep."""
        if hashes and self._path.exists():
            with suppress(_Unusable), self._database() as database:
                database.executemany("DELETE FROM entries WHERE text = ?", zip(map(bytes.fromhex, hashes)))
                if database.total_changes:  # a page keeps copies of the rows that moved out of it
                    database.executescript("VACUUM")

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            for old in self._path.parent.glob("cache-*"):  # no mark would reach the words in those
                if not old.name.startswith(FILE):
                    old.unlink(missing_ok=True)
            with closing(sqlite3.connect(self._path, timeout=30)) as database, database:
                database.executescript(SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            log.warning("Continuing without the training cache %s: %s", self._path, error)
            self._limit = 0
            with suppress(OSError):  # it may be damaged, or hold what had to be forgotten
                self._path.unlink()
            raise _Unusable from None


class _Unusable(Exception):
    pass


def key_of(*parts: object) -> bytes:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()


def keys_of(kind: str, examples: Iterable[Example]) -> list[bytes]:
    """`kind` names all that a value depends on beside its example."""
    return [key_of(kind, example.text, example.argument) for example in examples]


def entries_of(kind: str, values: Iterable[tuple[Example, bytes]]) -> Iterator[Entry]:
    """Nothing is kept of a text that may not be quoted as it stands, or that a mark on its row would miss."""
    for example, value in values:
        source, *others = {one.exact for one in example.origins} or {text_hash(example.text)}
        is_public = example.quotable and example.as_stored.text == example.text
        if is_public and source and not (others or example.cut):
            yield Entry(key_of(kind, example.text, example.argument), value, source)
