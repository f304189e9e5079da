"""A shadow's results in the trail."""

import sqlite3

from likewise.audit.facts import parts_hash
from likewise.audit.packing import packed
from likewise.audit.sql import REJECTED
from likewise.core.messages import Decision, ModelRef, Rejection
from likewise.data.example import joined


class ShadowRejection(Rejection):
    """The rejection that a shadow would give. It has no payload, since the live decision has the text."""

    model: ModelRef


def add_shadow(
    database: sqlite3.Connection,
    source: str,
    result: Decision | ShadowRejection,
    key: bytes | None,
    body: str,
    time: float,
) -> None:
    if isinstance(result, Decision):
        outcome = joined(result.labels), result.abstained, parts_hash(result)
    else:
        outcome = f"{REJECTED}{result.code})", False, None
    columns = "model, version, source, time, decided, abstained, parts, key, json"
    database.execute(
        f"INSERT OR IGNORE INTO shadows ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (result.model.name, result.model.id, source, time, *outcome, key, packed(body)),
    )
