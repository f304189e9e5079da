"""The audit trail: each result, piece of feedback, mark of privacy and change to a model, once, in SQLite."""

import json
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from likewise.audit import erasing, marks, spot_checks, trials
from likewise.audit.facts import note_feedback, note_result, parts_hash, question_of
from likewise.audit.formats import FORMAT, migrate
from likewise.audit.overview import Overview, Period, overview
from likewise.audit.packing import unpacked
from likewise.audit.records import Record
from likewise.audit.search import Filter, key_text, plan, text_of
from likewise.audit.shadows import ShadowRejection, add_shadow
from likewise.audit.sql import ANSWER
from likewise.core.errors import LikewiseError
from likewise.core.messages import Decision, Feedback, Rejection, Result, Source
from likewise.core.orders import Receipt
from likewise.privacy.ledger import Forgotten
from likewise.privacy.marks import Mark, PlacedMark

PURGED_AT_ONCE = 2_000
MERGED_PAGES = 500
PREVIEW_SECONDS = 600  # a preview is kept only for the caller who waits for it
BUSY_SECONDS = 3_600  # erasing rewrites the whole file


class Position(NamedTuple):
    """The last record stored of a partition."""

    offset: int
    topic_id: str | None  # an offset means nothing in a later topic of the same name


class Arrival(NamedTuple):
    message: Result | Feedback | Receipt
    json: str  # as it came, with any fields of a later release
    key: bytes | None
    time: float  # the record's
    is_shadow: bool = False

    def changed_to(self, fields: dict[str, Any]) -> "Arrival":
        return self._replace(message=self.message.model_validate(fields), json=erasing.as_json(fields))


class Trail:
    def __init__(
        self, path: Path, days: float | None = None, forgotten: Callable[[], Forgotten] = Forgotten
    ) -> None:
        """What is `forgotten` is kept out of it."""
        self.forgotten = forgotten
        self.path, self._kept_seconds = path, (days or float("inf")) * 86_400
        self.purge_seconds = min(3_600, max(1, self._kept_seconds / 10))
        self._has_dead_words, self._merge_pages = False, -MERGED_PAGES
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(0o600)
            with FileLock(f"{path}.lock"), self._database() as database:
                if (found := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                    raise LikewiseError(f"The audit trail {path} has a newer format. Upgrade Likewise.")
                migrate(database, found)
        except (OSError, sqlite3.Error) as error:
            raise LikewiseError(
                f"Cannot open the audit trail {path}: {error}. Check LIKEWISE_AUDIT_DB."
            ) from None
        # SQLite would fold its log into the file whenever the last connection closes.
        self._idle = sqlite3.connect(path, check_same_thread=False)
        self._idle.execute("SELECT 1 FROM positions").fetchall()

    def write(
        self,
        arrivals: Iterable[Arrival],
        positions: Mapping[tuple[str, int], Position],
        served: Sequence[str] = (),
    ) -> None:
        """In one transaction, so that an offset is never ahead of its rows.

        `served` are the models' names, the default first.
        """
        with self._database() as database:
            # Before asking what is forgotten, so that `erase` can wait for a writer that was not told.
            database.execute("BEGIN IMMEDIATE")
            forgotten = self.forgotten()
            for arrival in arrivals:
                if left := _without(arrival, forgotten) if forgotten else arrival:
                    _insert(database, left, served)
            rows = ((*partition, *position) for partition, position in positions.items())
            database.executemany("REPLACE INTO positions VALUES (?, ?, ?, ?)", rows)

    def erase(self) -> None:
        """Erase what has been forgotten since the last time, if anything has."""
        if not self.forgotten():
            return
        try:
            with FileLock(f"{self.path}.lock"), self._database() as database:
                (state,) = database.execute("SELECT state FROM erased").fetchall()[0]
                if (forgotten := self.forgotten()) and forgotten.state != state:
                    erasing.erase(database, forgotten)
        except sqlite3.Error as error:
            raise LikewiseError(
                f"Erasing from the audit trail {self.path} is not complete: {error}."
            ) from None

    def records(self) -> Iterator[Record]:
        with self._database() as database:
            yield from (row.record for row in erasing.rows(database))

    def positions(self) -> dict[tuple[str, int], Position]:
        with self._database() as database:
            return {row[:2]: Position(*row[2:]) for row in database.execute("SELECT * FROM positions")}

    def purge(self) -> bool:
        """Delete some of what is older than the retention, and return whether there was any."""
        limit = time.time() - self._kept_seconds
        with self._database() as database:
            database.execute("DELETE FROM feedback WHERE time < ?", [limit])
            database.execute("DELETE FROM shadows WHERE time < ?", [limit])
            stale = "DELETE FROM changes WHERE time < ? OR preview AND time < ?"
            database.execute(stale, (limit, time.time() - PREVIEW_SECONDS))
            old = "DELETE FROM results WHERE seq IN (SELECT seq FROM results WHERE time < ? LIMIT ?)"
            deleted = database.execute(old, (limit, PURGED_AT_ONCE)).rowcount > 0
        self._has_dead_words |= deleted
        return deleted

    def forget_words(self) -> bool:
        """The index keeps deleted words until it is merged. Merge some, and return whether more is to do."""
        if self._has_dead_words:
            with self._database() as database:
                # A negative number begins a merge of everything, and a positive one goes on with it.
                database.execute("INSERT INTO words (words, rank) VALUES ('merge', ?)", [self._merge_pages])
                self._has_dead_words = database.total_changes > 1
            self._merge_pages = MERGED_PAGES if self._has_dead_words else -MERGED_PAGES
        return self._has_dead_words

    def last(self) -> int:
        with self._database() as database:
            return int(database.execute("SELECT max(seq) FROM results").fetchone()[0] or 0)

    def search(
        self, wanted: Filter, limit: int, after: int = 0, before: int = 2**63 - 1, oldest_first: bool = False
    ) -> list[dict[str, Any]]:
        """Results as they were published, with their `seq`, `time`, `key`, `feedback` and `private`.

        Their `answer` is the label or dismissal that counts. In a search for a shadow's texts, each also has
        its result, as `shadow`.
        """
        with self._database() as database:
            tables, seq, conditions = _plan(database, wanted, after, before)
            rows = database.execute(
                f"SELECT r.seq, r.source, r.time, b.key, b.json, {'s.json' if wanted.shadow else 'NULL'}, "
                f"{ANSWER('c.json')} FROM {tables} CROSS JOIN bodies b ON b.seq = r.seq "
                f"WHERE {' AND '.join(conditions)} ORDER BY {seq} {'' if oldest_first else 'DESC'} LIMIT ?",
                [*conditions.values(), limit],
            ).fetchall()
            given = "SELECT json FROM feedback WHERE source = ? ORDER BY time"
            any_marks = marks.has_marks(database)
            return [
                (result := marks.shown(database, body))
                | {
                    "seq": number,
                    "time": datetime.fromtimestamp(when, UTC).isoformat().replace("+00:00", "Z"),
                    "key": None if key is None else key_text(key),
                    "feedback": [json.loads(one) for (one,) in database.execute(given, [source])],
                    "answer": answer and json.loads(answer),
                    "private": any_marks and marks.is_marked(database, text_of(result)),
                }
                | ({"shadow": marks.shown(database, shadow)} if shadow else {})
                for number, source, when, key, body, shadow, answer in rows
            ]

    def count(self, wanted: Filter, after: int = 0, before: int = 2**63 - 1) -> int:
        with self._database() as database:
            tables, _, conditions = _plan(database, wanted, after, before)
            query = f"SELECT count(*) FROM {tables} WHERE {' AND '.join(conditions)}"
            return int(database.execute(query, [*conditions.values()]).fetchone()[0])

    def draw_routed(self, versions: Collection[str]) -> dict[str, Any] | None:
        """A recent routed decision at random, as a search gives it."""
        with self._database() as database:
            seq = spot_checks.draw(database, versions)
        return next(iter(self.search(Filter(), 1, seq - 1, seq + 1)), None) if seq else None

    def spot_checks(self, model: str, versions: Collection[str]) -> list[tuple[Decision, Feedback]]:
        with self._database() as database:
            return spot_checks.checked(database, model, versions)

    def routed_share(self, model: str, versions: Collection[str]) -> float:
        with self._database() as database:
            return spot_checks.routed_share(database, model, versions)

    def overview(self, period: Period) -> Overview:
        with self._database() as database:
            return overview(database, period)

    def trial(self, model: str, version: str | None, live: str | None, disagreements: int) -> trials.Trial:
        with self._database() as database:
            return trials.trial(database, model, version, live, disagreements)

    def draw_disagreements(self, model: str, version: str, live: str) -> list[str]:
        with self._database() as database:
            return trials.draw(database, model, version, live)

    def labels_given(self, model: str) -> set[str]:
        """By the feedback that still counts, so that a slip goes when it is mended."""
        query = """
            SELECT (SELECT json FROM feedback WHERE rowid = last) FROM (
                SELECT rowid AS last, labels, max(time) FROM feedback
                WHERE model = ? AND settles NOT NULL GROUP BY settles
            ) WHERE labels NOT NULL GROUP BY labels
        """
        with self._database() as database:
            given = [Feedback.model_validate_json(body) for (body,) in database.execute(query, [model])]
        return {label for one in given for label in one.labels or [one.label or ""] if label}

    def published(self, sources: Iterable[str], after: int) -> dict[str, str]:
        """The JSON of those results that are there, among the ones that arrived `after`."""
        query = "SELECT json FROM results JOIN bodies USING (seq) WHERE source BETWEEN ? AND ? AND +seq > ?"
        with self._database() as database:
            rows = ((s, database.execute(query, (f"{s}@", f"{s}@~", after)).fetchone()) for s in sources)
            found = {source: unpacked(row[0]) for source, row in rows if row}
            if marks.has_marks(database):
                return {
                    source: erasing.as_json(marks.shown(database, body)) for source, body in found.items()
                }
            return found

    def has_feedback(self, id: str) -> bool:
        with self._database() as database:
            return bool(database.execute("SELECT 1 FROM feedback WHERE id = ?", [id]).fetchone())

    def last_answer(self, decision: Decision) -> Feedback | None:
        """The label or dismissal that counts for its text, which may have been given on an equal one."""
        query = "SELECT json FROM feedback WHERE settles = ? ORDER BY time DESC LIMIT 1"
        with self._database() as database:
            found = database.execute(query, [question_of(decision)]).fetchone()
        return Feedback.model_validate_json(found[0]) if found else None

    def keeps(self, when: float) -> bool:
        """Whether what happened at that time is still within the retention."""
        return time.time() - when < self._kept_seconds

    def has_receipt(self, id: str) -> bool:
        with self._database() as database:
            return bool(database.execute("SELECT 1 FROM changes WHERE id = ?", [id]).fetchone())

    def receipt(self, id: str) -> Receipt | None:
        with self._database() as database:
            row = database.execute("SELECT json FROM changes WHERE id = ?", [id]).fetchone()
            return Receipt.model_validate(marks.shown(database, row[0])) if row else None

    def changes(self) -> Iterator[Receipt]:
        """Newest first, without previews."""
        with self._database() as database:
            rows = database.execute("SELECT json FROM changes WHERE NOT preview ORDER BY time DESC")
            found = [marks.shown(database, body) for (body,) in rows.fetchall()]
        return map(Receipt.model_validate, found)

    def everything(self, wanted: Filter, after: int = 0, before: int = 2**63 - 1) -> Iterator[dict[str, Any]]:
        """Oldest first, page by page, up to the last that is there now."""
        before = min(before, self.last() + 1)
        while page := self.search(wanted, 500, after, before, oldest_first=True):
            yield from page
            after = page[-1]["seq"]

    def feedback(self, limit: int | None = None, after: str | None = None) -> list[Feedback]:
        """Oldest first, without any that is past the retention and waits to be purged. `after` is an id."""
        with self._database() as database:
            start = database.execute("SELECT time, rowid FROM feedback WHERE id = ?", [after]).fetchone()
            start = max(start or (), (time.time() - self._kept_seconds, 0))
            query = "SELECT json FROM feedback WHERE (time, rowid) > (?, ?) ORDER BY time, rowid LIMIT ?"
            rows = database.execute(query, (*start, limit or -1))
            return [Feedback.model_validate_json(body) for (body,) in rows]

    def marks(self) -> list[Mark]:
        with self._database() as database:
            return marks.all_marks(database)

    def placed_marks(self) -> set[PlacedMark]:
        with self._database() as database:
            return marks.placed_marks(database)

    def adopt_marks(self, placed: set[PlacedMark]) -> set[PlacedMark]:
        """Store the marks, except those that feedback has taken back, which are returned."""
        with self._database() as database:
            return marks.adopt(database, placed)

    def marked_text(self, source: str) -> str | None:
        with self._database() as database:
            return marks.marked_text(database, source)

    def key_of(self, source: Source) -> bytes | None:
        """The Kafka key of a request."""
        query = "SELECT key FROM results JOIN bodies USING (seq) WHERE source = ?"
        with self._database() as database:
            return next((key for (key,) in database.execute(query, [_source(source)])), None)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self.path, timeout=BUSY_SECONDS)) as database, database:
            database.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA synchronous = NORMAL"
            )
            yield database


def _plan(
    database: sqlite3.Connection, wanted: Filter, after: int, before: int
) -> tuple[str, str, dict[str, Any]]:
    """A search's `plan`, which also heeds the marks of privacy."""
    tables, seq, conditions = plan(database, wanted, after, before)
    return tables, seq, conditions | marks.search_conditions(database, wanted)


def _insert(database: sqlite3.Connection, arrival: Arrival, served: Sequence[str]) -> None:
    message, body, key, *_ = arrival
    if isinstance(message, Receipt):
        change = message.id, _time(arrival), message.preview, body
        database.execute("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)", change)
        return
    assert message.source
    if isinstance(message, Feedback):
        feedback = message.id, _source(message.source), _time(arrival), body, parts_hash(message)
        query = "INSERT OR IGNORE INTO feedback (id, source, time, json, parts) VALUES (?, ?, ?, ?, ?)"
        if database.execute(query, feedback).rowcount:
            note_feedback(database, _source(message.source), message)
        return
    if arrival.is_shadow and isinstance(message, Decision | ShadowRejection):
        add_shadow(database, _source(message.source), message, key, body, _time(arrival))
        return
    facts = (message.confidence, parts_hash(message)) if isinstance(message, Decision) else (None, None)
    query = "INSERT OR IGNORE INTO results (source, time, confidence, parts) VALUES (?, ?, ?, ?)"
    added = database.execute(query, (_source(message.source), _time(arrival), *facts))
    if added.rowcount and added.lastrowid:
        erasing.add_body(database, added.lastrowid, message, key, body)
        note_result(database, added.lastrowid, message, served)


def _time(arrival: Arrival) -> float:
    match arrival.message:
        case Decision(decided_at=when) | Feedback(given_at=when) | Receipt(time=when):
            return when.timestamp()
    return arrival.time


def _without(arrival: Arrival, forgotten: Forgotten) -> Arrival | None:
    if isinstance(arrival.message, Rejection) and arrival.message.code == "forgotten":
        return None
    fields = json.loads(arrival.json)
    if (left := Record(fields, arrival.key, _time(arrival)).without(forgotten)) is None:
        return None
    return arrival if left is fields else arrival.changed_to(left)


def _source(source: Source) -> str:
    return f"{source.id}@{source.timestamp.isoformat() if source.timestamp else ''}"
