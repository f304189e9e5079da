"""Routed decisions that are drawn at random for review. Only they can measure a precision.

Corrections that people choose to make are mostly of mistakes, and so say nothing of how common those are.
"""

import json
import sqlite3
from collections.abc import Collection

from likewise.audit.packing import unpacked
from likewise.audit.sql import NO_QUESTION
from likewise.core.messages import Decision, Feedback

RECENT = 1_000  # routed decisions, among which one is drawn
COUNTED = 1_000  # of the latest spot checks
ROUTED = "NOT o.abstained AND o.code = '' AND o.labels != '[]' AND NOT o.follow_up"
VERSIONS = "SELECT value FROM json_each(:versions)"
OF_VERSIONS = f"o.model = :model AND o.version IN ({VERSIONS})"
IS_CHECK = "json_extract(f.json, '$.spot_check')"


def draw(database: sqlite3.Connection, versions: Collection[str]) -> int | None:
    """The `seq` of a recent routed decision of these versions that has had no spot check."""
    query = f"""
        SELECT seq FROM (
            SELECT seq, source, question FROM results
            WHERE +outcome IN (SELECT id FROM outcomes o WHERE {ROUTED} AND o.version IN ({VERSIONS}))
            ORDER BY seq DESC LIMIT {RECENT}
        ) r
        WHERE question IS NOT '{NO_QUESTION}'
            AND NOT EXISTS (SELECT 1 FROM feedback f WHERE f.source = r.source AND {IS_CHECK})
        ORDER BY random() LIMIT 1
    """
    return next((seq for (seq,) in database.execute(query, {"versions": json.dumps([*versions])})), None)


def checked(
    database: sqlite3.Connection, model: str, versions: Collection[str]
) -> list[tuple[Decision, Feedback]]:
    """These versions' checked decisions, each with the last labels that a spot check gave it."""
    query = f"""
        SELECT b.json, f.json, max(f.time) AS latest FROM feedback f
        CROSS JOIN results r ON r.source = f.source CROSS JOIN outcomes o ON o.id = r.outcome
        CROSS JOIN bodies b ON b.seq = r.seq
        WHERE f.model = :model AND f.labels NOT NULL AND {IS_CHECK} AND {ROUTED} AND {OF_VERSIONS}
        GROUP BY f.source ORDER BY latest DESC LIMIT {COUNTED}
    """
    rows = database.execute(query, {"model": model, "versions": json.dumps([*versions])})
    return [(Decision.model_validate_json(unpacked(a)), Feedback.model_validate_json(b)) for a, b, _ in rows]


def routed_share(database: sqlite3.Connection, model: str, versions: Collection[str]) -> float:
    """Of these versions' recent decisions."""
    query = f"""
        SELECT avg(routed) FROM (
            SELECT {ROUTED} AS routed FROM results r CROSS JOIN outcomes o ON o.id = r.outcome
            WHERE {OF_VERSIONS} AND NOT o.follow_up ORDER BY r.seq DESC LIMIT {10 * RECENT}
        )
    """
    return float(
        database.execute(query, {"model": model, "versions": json.dumps([*versions])}).fetchone()[0] or 0
    )
