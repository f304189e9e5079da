"""Emptying SQLite's log of what was erased, beside other connections."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from likewise.audit.erasing import empty_log


@pytest.fixture
def connect(tmp_path):
    def opened(seconds):
        database = sqlite3.connect(tmp_path / "trail", seconds, check_same_thread=False)
        return stack.enter_context(closing(database))

    with ExitStack() as stack:
        yield opened


@pytest.fixture
def reader(connect):
    """It keeps the log in use until it commits."""
    database = connect(0)
    database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE texts (text); BEGIN; SELECT * FROM texts")
    return database


def test_it_waits_for_the_checkpoint_of_another_connection(connect, reader, tmp_path):
    probe = connect(0)
    with ThreadPoolExecutor() as pool:
        other = pool.submit(empty_log, connect(60))
        while probe.execute("PRAGMA wal_checkpoint").fetchone()[1] >= 0 and not other.done():
            pass
        threading.Timer(0.3, reader.commit).start()
        empty_log(connect(60))
    other.result()
    assert (tmp_path / "trail-wal").stat().st_size == 0


def test_a_reader_that_stays_is_reported(connect, reader):
    with pytest.raises(sqlite3.OperationalError, match="keeps its log in use"):
        empty_log(connect(0.1))
