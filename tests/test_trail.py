import json
import sqlite3
import time
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest

from likewise import LikewiseError
from likewise.audit import formats
from likewise.audit.overview import Period
from likewise.audit.search import Filter, searchable
from likewise.audit.trail import Arrival, Trail
from likewise.core.messages import Feedback, Source
from likewise.core.orders import Erasure
from likewise.privacy.ledger import Forgotten, Ledger, entry
from likewise.privacy.marks import Mark
from tests.support import ROOT, legible, questions

FORMAT_1 = ROOT / "tests/fixtures/format-1"


def arrival(decision, offset, days_old=0, stamp=None):
    source = Source(topic="t", partition=0, offset=offset, timestamp=stamp)
    when = datetime.now(UTC) - timedelta(days=days_old)
    decision = decision.model_copy(update={"id": str(offset), "source": source, "decided_at": when})
    return Arrival(decision, decision.model_dump_json(), None, time.time())


def marking(text, days_old=0):
    given = json.loads((FORMAT_1 / "feedback.json").read_bytes())
    when = datetime.now(UTC) - timedelta(days=days_old)
    feedback = Feedback(
        **given | {"id": text, "text": text, "label": None, "private": True, "given_at": when}
    )
    return Arrival(feedback, feedback.model_dump_json(), None, time.time())


def test_a_mark_holds_for_its_text_in_any_result_and_outlives_it(starter, tmp_path):
    marked = {
        "Is Zzyzx at 555 010 4477?": True,
        "is  ZZYZX at [number]?": True,
        "Is Zzyzx at 555 010 9999?": False,
        "Who reads jo@example.org?": True,
        "Who is Emma?": False,
    }
    trail = Trail(tmp_path / "a", days=30)
    marks = [marking("Is Zzyzx at 555 010 4477?", days_old=31), marking("Who reads [email]?")]
    trail.write([*marks, *(arrival(one, n) for n, one in enumerate(starter.explain(list(marked))))], {})
    assert [one.text for one in trail.feedback()] == ["Who reads [email]?"]
    trail.purge()
    assert {result["text"]: result["private"] for result in trail.everything(Filter())} == marked

    rejection = starter.explain({"text": "Who reads [email]?", "about": "NOTHING"})
    trail.write([arrival(rejection, 9)], {})
    assert [result["private"] for result in trail.everything(Filter(rejected=True))] == [True]


def test_a_mark_keeps_no_text_past_the_retention(tmp_path):
    trail = Trail(tmp_path / "a", days=30)
    trail.write([marking("Where is Zzyzx?", days_old=31)], {})
    trail.purge()
    sqlite3.connect(tmp_path / "a").execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"zzyzx" not in legible(tmp_path / "a")
    assert set(trail.marks()) == Mark.all_of("where is zzyzx?")


def test_the_migration_takes_the_marks_from_the_feedback_also_after_an_interruption(tmp_path, monkeypatch):
    (path := tmp_path / "a").write_bytes((FORMAT_1 / "audit.sqlite3").read_bytes())
    with sqlite3.connect(path) as database:
        database.execute("INSERT INTO feedback VALUES ('m', 's', 0, NULL, ?)", [marking("A secret").json])
    with monkeypatch.context() as failing:
        failing.setattr(formats, "keep_mark", lambda database, _: database.execute("a full disk"))
        with pytest.raises(LikewiseError, match="Cannot open"):
            Trail(path)
    assert Trail(path, days=1).marks() == [Mark.of("A secret")]
    assert database.execute("PRAGMA user_version").fetchone() == (formats.FORMAT,)


def test_retention_removes_old_rows_and_their_words(starter, tmp_path):
    trail, old, new = Trail(tmp_path / "a", days=30), *starter.explain(["Where is Zzyzx?", "Who is Emma?"])
    trail.write([arrival(old, 1, days_old=31), arrival(new, 2, days_old=29)], {("t", 0): (3, "id")})
    while trail.purge() or trail.forget_words():
        pass
    assert [result["id"] for result in trail.everything(Filter())] == ["2"]
    sqlite3.connect(tmp_path / "a").execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"zzyzx" not in legible(tmp_path / "a")
    assert trail.positions() == {("t", 0): (3, "id")}


def test_a_duplicate_is_stored_once_but_a_recreated_topics_offset_is_new(starter, tmp_path):
    trail, decision = Trail(tmp_path / "a"), starter.explain("Where is Oslo?")
    trail.write(
        [arrival(decision, 1), arrival(decision, 1), arrival(decision, 1, stamp=datetime.now(UTC))], {}
    )
    assert len(trail.search(Filter(source="t:0:1"), 10)) == 2


def test_a_failed_write_moves_no_offset(starter, tmp_path):
    trail, decision = Trail(tmp_path / "a"), starter.explain("Where is Oslo?")
    with pytest.raises(sqlite3.Error):
        trail.write([arrival(decision, 1)], {("t", 0): (3, "id"), ("t", 1): (None, "id")})
    assert (trail.positions(), trail.last()) == ({}, 0)


def test_a_short_texts_decision_takes_under_3_kb_and_is_kept_to_the_byte(starter, tmp_path):
    decisions = starter.explain([text for text, _ in questions(200)])
    arrivals = [arrival(decisions[n % 200], n) for n in range(1_000)]
    arrivals[0] = arrivals[0]._replace(json=arrivals[0].json[:-1] + ', "later": "\\u00e9 é"}')
    (trail := Trail(tmp_path / "a")).write(arrivals, {})
    sqlite3.connect(tmp_path / "a").execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert (tmp_path / "a").stat().st_size < 3_000 * len(arrivals)
    assert list(trail.published(["t:0:0", "t:0:1"], 0).values()) == [one.json for one in arrivals[:2]]


@pytest.mark.parametrize("is_shadow", [False, True])
def test_erasing_a_key_leaves_nothing_of_its_compressed_result(starter, tmp_path, is_shadow):
    decision = starter.explain({"text": "Why?", "meta": {"customer": "zzyzx"}})
    Trail(path := tmp_path / "a").write([arrival(decision, 1)._replace(key=b"k", is_shadow=is_shadow)], {})
    sqlite3.connect(path).execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"zzyzx" in legible(path) and b"zzyzx" not in path.read_bytes()
    forgotten = Forgotten([Ledger().adding(Erasure(entries={entry("key", "k"): time.time()}))])
    Trail(path, forgotten=lambda: forgotten).erase()
    assert b"zzyzx" not in legible(path)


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


def test_chinese_and_japanese_words_are_found_also_in_an_earlier_trail(starter, tmp_path, monkeypatch):
    texts = ["我的银行卡丢了", "カードをなくしました", "银色的行李ABC"]
    arrivals = [arrival(one, n) for n, one in enumerate(starter.explain(texts))]
    with monkeypatch.context() as earlier:
        earlier.setattr(formats, "STEPS", formats.STEPS[:2])
        Trail(tmp_path / "old")
    with sqlite3.connect(tmp_path / "old") as database:
        for seq, (decision, body, *_) in enumerate(arrivals, start=1):
            database.execute("INSERT INTO results VALUES (?, ?, 0, 1)", (seq, seq))
            database.execute("INSERT INTO bodies VALUES (?, ?, '', NULL, ?)", (seq, decision.text, body))
    (new := Trail(tmp_path / "new")).write(arrivals, {})
    for trail in (Trail(tmp_path / "old"), new):
        found = [
            [one["text"] for one in trail.search(Filter(text=word), 9)] for word in ("银行", "カード", "abc")
        ]
        assert found == [[text] for text in texts]
    sqlite3.connect(tmp_path / "old").execute("INSERT INTO words (words, rank) VALUES ('integrity-check', 1)")


def test_a_decision_is_found_by_the_words_that_it_quotes(starter, tmp_path):
    trail, decisions = Trail(tmp_path / "a"), list(starter.explain(["Where is Zzyzx?", "How tall is Emma?"]))
    trail.write([arrival(one, n) for n, one in enumerate(decisions)], {})
    cited = decisions[0].explanation.evidence[0].text
    assert [one["id"] for one in trail.search(Filter(quote=cited), 9)] == ["0"]
    assert not trail.search(Filter(quote="Zzyzx"), 9) + trail.search(Filter(text=cited), 9)


def test_a_mark_that_is_taken_back_leaves_one_made_on_another_decision(tmp_path):
    def on(offset, **changes):
        one = marking("A secret").message
        source, id = one.source.model_copy(update={"offset": offset}), f"{offset}{changes}"
        one = one.model_copy(update={"id": id, "source": source, **changes})
        return Arrival(one, one.model_dump_json(), None, 0)

    trail, undo = Trail(tmp_path / "a"), {"private": False, "unmark": True}
    trail.write([on(1), on(2), on(1, **undo)], {})
    assert trail.marks() == [Mark.of("A secret")]
    trail.write([on(2, **undo), on(2)], {})  # the second is a duplicate
    assert not trail.marks()


def test_the_overview_counts_by_local_day_and_marks_a_rollback(starter, tmp_path):
    trail, decision = Trail(tmp_path / "a"), starter.explain("Where is Oslo?")
    other = decision.model_copy(update={"model": decision.model.model_copy(update={"id": "other"})})
    days = {decision.model.id: 29, "other": 15}
    trail.write(
        [arrival(decision, 1, 29), arrival(other, 2, 15), arrival(other, 3, 14), arrival(decision, 4, 1)], {}
    )
    found = trail.overview(Period(utc_offset=330))
    assert [one.version for one in found.versions] == [*days, decision.model.id]
    assert {(part.since.hour, part.since.minute) for part in found.parts[1:]} == {(18, 30)}
    assert [part.answered for part in found.parts] == [
        trail.count(Filter(since=part.since, until=part.until)) for part in found.parts
    ]
    assert (found.labels, trail.overview(Period(model="none")).labels) == ({"LOC": 4}, {})
