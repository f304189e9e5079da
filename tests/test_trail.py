import sqlite3
import time
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from likewise import LikewiseError
from likewise.messages import Source
from likewise_gateway.search import Filter, searchable
from likewise_gateway.trail import Arrival, Trail


def arrival(decision, offset, days_old=0, stamp=None):
    source = Source(topic="t", partition=0, offset=offset, timestamp=stamp)
    when = datetime.now(UTC) - timedelta(days=days_old)
    decision = decision.model_copy(update={"id": str(offset), "source": source, "decided_at": when})
    return Arrival(decision, decision.model_dump_json(), None, time.time())


def test_retention_removes_old_rows_and_their_words(starter, tmp_path):
    trail, old, new = Trail(tmp_path / "a", days=30), *starter.explain(["Where is Zzyzx?", "Who is Emma?"])
    trail.write([arrival(old, 1, days_old=31), arrival(new, 2, days_old=29)], {("t", 0): (3, 0)})
    while trail.purge() or trail.forget_words():
        pass
    assert [result["id"] for result in trail.everything(Filter())] == ["2"]
    sqlite3.connect(tmp_path / "a").execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"zzyzx" not in (tmp_path / "a").read_bytes().lower()
    assert trail.positions() == {("t", 0): (3, 0)}


def test_a_duplicate_is_stored_once_but_a_recreated_topics_offset_is_new(starter, tmp_path):
    trail, decision = Trail(tmp_path / "a"), starter.explain("Where is Oslo?")
    trail.write(
        [arrival(decision, 1), arrival(decision, 1), arrival(decision, 1, stamp=datetime.now(UTC))], {}
    )
    assert len(trail.search(Filter(source="t:0:1"), 10)) == 2


def test_a_failed_write_moves_no_offset(starter, tmp_path):
    trail, decision = Trail(tmp_path / "a"), starter.explain("Where is Oslo?")
    with pytest.raises(sqlite3.Error):
        trail.write([arrival(decision, 1), arrival(decision, 2)._replace(json=None)], {("t", 0): (3, 0)})
    assert (trail.positions(), trail.last()) == ({}, 0)


def test_a_newer_or_foreign_file_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "newer").execute("PRAGMA user_version = 99")
    (tmp_path / "other").write_text("not a database, though long enough to be taken for one" * 9)
    for name, cause in (("newer", "Upgrade"), ("other", "Cannot open")):
        with pytest.raises(LikewiseError, match=cause):
            Trail(tmp_path / name)


def test_long_names_in_meta_are_not_multiplied(starter):
    decision = starter.explain({"text": "Why?", "meta": {"k" * 30_000: list(range(4_000))}})
    tracemalloc.start()
    searchable(decision, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
