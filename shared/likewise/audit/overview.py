"""How a model has been doing: the counts of a period. Each equals that of a search without follow-ups."""

import itertools
import json
import math
import sqlite3
import time
from collections import Counter
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from likewise.audit.facts import weightiest
from likewise.audit.marks import shown
from likewise.audit.search import Filter
from likewise.audit.sql import CORRECTED_TO, LAST_CORRECTIONS
from likewise.core.messages import Decision

HOUR, DAY = 3_600, 86_400
STEPS = (1, 5, 15, 60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY)  # seconds
MOST_PARTS, LISTED = 60, 10


class Period(BaseModel, extra="forbid"):
    model: str | None = Field(None, description="A model's name. Default: all")
    since: datetime | None = Field(None, description="Default, and at the earliest: the first result")
    until: datetime | None = Field(None, description="Exclusive. Default: now")
    utc_offset: int = Field(
        0, ge=-1_440, le=1_440, description="Of the hours and days to count by, in minutes"
    )


class Part(BaseModel):
    since: datetime
    until: datetime
    answered: int
    abstained: int
    rejected: int


class Switch(BaseModel):
    """The first decision of a version, in the period or after a part in which it made none."""

    model: str
    version: str
    time: datetime


class Version(BaseModel):
    model: str
    version: str
    answered: int
    abstained: int
    corrected: int
    wrong: int


class Pair(BaseModel):
    decided: str
    corrected_to: str
    count: int


class Example(BaseModel):
    behind: str = Field(description="For the filter of this name")
    model: str
    text: str
    label: str
    id: str | None
    count: int


class Overview(BaseModel):
    total: Part
    parts: list[Part]
    versions: list[Switch]
    by_version: list[Version] = Field(description="The latest to begin comes first")
    labels: dict[str, int] = Field(description="Of the decisions that did not abstain")
    parents: dict[str, int] = Field(description="The groups that decisions were sure of")
    by_parent: dict[str, int] = Field(description="Those among them whose label was not routed")
    rejections: dict[str, int] = Field(description="By code")
    corrected: int = Field(description="The decisions to which feedback gave a label")
    wrong: int = Field(description="Those to which it last gave another than the model")
    pairs: list[Pair]
    examples: list[Example] = Field(description="The landmarks that most often weighed most in a wrong one")


class _Outcome(NamedTuple):
    model: str
    version: str
    labels: str  # as JSON
    abstained: bool
    code: str

    @property
    def kind(self) -> str:
        return "rejected" if self.code else "abstained" if self.abstained else "answered"


def overview(database: sqlite3.Connection, period: Period) -> Overview:
    database.execute("BEGIN")  # so that all the figures are of one moment
    query = "SELECT id, model, version, labels, abstained, code FROM outcomes WHERE NOT follow_up"
    outcomes = {id: _Outcome(*own) for id, *own in database.execute(query) if period.model in (None, own[0])}
    edges, parts, versions = _edges(database, period), [], list[Switch]()
    total, serving = Counter[_Outcome](), dict[str, set[str]]()
    for span in itertools.pairwise(edges):
        query = (
            "SELECT outcome, count(*), min(time) FROM results WHERE time >= ? AND time < ? GROUP BY outcome"
        )
        rows = [(outcomes[id], n, first) for id, n, first in database.execute(query, span) if id in outcomes]
        counts = Counter({outcome: count for outcome, count, _ in rows})
        total += counts
        parts.append(_part(span, counts))
        present = dict[str, set[str]]()
        for outcome, _, first in sorted((row for row in rows if row[0].version), key=lambda row: row[2]):
            own = present.setdefault(outcome.model, set())
            if outcome.version not in own | serving.get(outcome.model, set()):
                versions.append(Switch(model=outcome.model, version=outcome.version, time=_at(first)))
            own.add(outcome.version)
        serving |= present
    labels, rejections = Counter[str](), Counter[str]()
    for outcome, count in total.items():
        labels.update(dict.fromkeys(json.loads(outcome.labels) if outcome.kind == "answered" else (), count))
        rejections.update({outcome.code: count} if outcome.code else {})
    corrections = _corrections(database, (edges[0], edges[-1]), period.model)
    groups = _groups(database, (edges[0], edges[-1]), period.model)
    wrong = [one for one in corrections if one.decided != one.corrected_to]
    pairs = Counter((one.decided, one.corrected_to) for one in wrong).most_common(LISTED)
    return Overview(
        total=_part((edges[0], edges[-1]), total),
        parts=parts,
        versions=versions,
        by_version=_by_version(versions, total, corrections),
        labels=dict(labels.most_common()),
        parents={name: count for name, count, _ in groups},
        by_parent={name: alone for name, _, alone in groups if alone},
        rejections=dict(rejections.most_common()),
        corrected=len(corrections),
        wrong=len(wrong),
        pairs=[Pair(decided=old, corrected_to=new, count=count) for (old, new), count in pairs],
        examples=_examples(database, wrong),
    )


def _edges(database: sqlite3.Connection, period: Period) -> list[float]:
    """At round times, apart from the first and the last."""
    since, until = Filter(since=period.since, until=period.until).period()
    until = min(until, math.ceil(time.time()))
    since = max(since, math.floor(database.execute("SELECT min(time) FROM results").fetchone()[0] or until))
    since, shift = min(max(since, 0), until := max(until, 0)), 60 * period.utc_offset
    step = next((s for s in STEPS if until - since <= s * MOST_PARTS), 365 * DAY)
    first = (math.floor((since + shift) / step) + 1) * step - shift
    return [since, *range(first, math.ceil(until), step), until]


def _part(span: tuple[float, float], counts: Counter[_Outcome]) -> Part:
    kinds = dict.fromkeys(("answered", "abstained", "rejected"), 0)
    for outcome, count in counts.items():
        kinds[outcome.kind] += count
    return Part(since=_at(span[0]), until=_at(span[1]), **kinds)


def _groups(
    database: sqlite3.Connection, span: tuple[float, float], model: str | None
) -> list[tuple[str, int, int]]:
    query = """
        SELECT parent, count(*), sum(alone) FROM parents p
        CROSS JOIN results r ON r.seq = p.seq CROSS JOIN outcomes o ON o.id = r.outcome
        WHERE r.time >= ? AND r.time < ? AND NOT o.follow_up AND o.model = coalesce(?, o.model)
        GROUP BY parent ORDER BY count(*) DESC
    """
    return database.execute(query, (*span, model)).fetchall()


class _Correction(NamedTuple):
    seq: int
    decided: str
    corrected_to: str
    behind: str | None
    model: str
    version: str


def _corrections(
    database: sqlite3.Connection, span: tuple[float, float], model: str | None
) -> list[_Correction]:
    query = f"""
        SELECT r.seq, o.decided, {CORRECTED_TO}, r.behind, o.model, o.version FROM {LAST_CORRECTIONS}
        WHERE r.time >= ? AND r.time < ? AND NOT o.follow_up AND o.model = coalesce(?, o.model)
    """
    return list(map(_Correction._make, database.execute(query, (*span, model))))


def _by_version(
    switches: list[Switch], total: Counter[_Outcome], corrections: list[_Correction]
) -> list[Version]:
    counts = {(one.model, one.version): Counter[str]() for one in reversed(switches)}
    for outcome, count in total.items():
        if outcome.version:
            counts[outcome.model, outcome.version][outcome.kind] += count
    for one in corrections:
        counts[one.model, one.version].update(corrected=1, wrong=int(one.decided != one.corrected_to))
    names = "answered", "abstained", "corrected", "wrong"
    return [
        Version(model=model, version=version, **{name: own[name] for name in names})
        for (model, version), own in counts.items()
    ]


def _examples(database: sqlite3.Connection, wrong: list[_Correction]) -> list[Example]:
    latest, found = {one.behind: one.seq for one in sorted(wrong)}, []
    for behind, count in Counter(one.behind for one in wrong if one.behind).most_common(LISTED):
        (body,) = database.execute("SELECT json FROM bodies WHERE seq = ?", [latest[behind]]).fetchone()
        if cited := weightiest(decision := Decision.model_validate(shown(database, body))):
            fields = cited.model_dump(include={"text", "label", "id"})
            found.append(Example(behind=behind, model=decision.model.name, count=count, **fields))
    return found


def _at(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
