"""How a shadow's results compare with the live ones. Each count equals that of a search."""

import sqlite3
from collections import Counter
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from likewise.audit import sql
from likewise.audit.judging import Judgement
from likewise.audit.marks import shown
from likewise.audit.shadows import ShadowRejection
from likewise.core.messages import Decision, Feedback

LISTED, DRAWN = 20, 100
PAIRS = """
    shadows s CROSS JOIN results r ON r.source = s.source CROSS JOIN outcomes o ON o.id = r.outcome
        AND s.model = :model AND o.code = ''
"""
OWN = f"{PAIRS} AND s.version = :version AND o.version = :live"
DIFFER = f"{sql.LIVE_GAVE} != {sql.SHADOW_GAVE}"
# For each text on which the two differ, its latest pair. Junk is not drawn. A text that was labelled
# elsewhere is, since the rest would be no fair sample without it.
DIFFERING = f"""
    SELECT max(r.seq) AS seq, r.source, s.rowid AS number, count(*) AS count, r.question,
        {sql.ANSWER("c.json")} AS answer,
        NOT sum({sql.DRAWN}) AND {sql.ANSWER("c.labels IS NULL")} IS NOT TRUE
            AND r.question != '{sql.NO_QUESTION}' AS is_open
    FROM {OWN} WHERE {DIFFER} GROUP BY r.question
"""


class Move(BaseModel):
    live: str
    shadow: str
    count: int


class Disagreement(BaseModel):
    live: Decision
    shadow: Decision | ShadowRejection
    count: int = Field(description="Of the equal texts on which they differ. This one is the latest")
    question: str = Field(description="For the filter of this name")
    answer: Feedback | None = Field(description="The last label or dismissal that the text was given")


class Pairing(BaseModel):
    version: str
    live_version: str
    since: datetime
    until: datetime
    judged: int
    agreed: int


class Trial(BaseModel):
    model: str
    version: str | None = Field(description="The shadow's id. It is null if the model has had none")
    live_version: str | None = Field(None, description="The id of the version that it is compared with")
    share: float | None = Field(None, description="Of the live decisions that it judges, while it runs")
    judged: int = 0
    agreed: int = Field(0, description="Both gave the same labels, or both abstained")
    rejected: int = Field(0, description="The shadow rejects them, and the live version does not")
    moves: list[Move] = Field([], description="The commonest differences")
    corrected: int = Field(0, description="Those of the judged texts to which feedback gave a label")
    live_right: int = Field(0, description="Of the corrected ones. An abstention counts by its best guess")
    shadow_right: int = 0
    differing: int = Field(0, description="The texts on which they differ. Equal texts count once")
    disagreements: list[Disagreement] = Field([], description="The commonest of those, and then the latest")
    sample: Judgement = Judgement()
    unsampled: int = Field(0, description="Those of the differing texts that can still be drawn")
    trials: list[Pairing] = Field([], description="All of this model's, the latest first")


def trial(
    database: sqlite3.Connection, model: str, version: str | None, live: str | None, most: int
) -> Trial:
    """Compare one pair of versions. For one that is not given, take the last that was compared."""
    database.execute("BEGIN")  # so that all the figures are of one moment
    trials = _pairings(database, model)
    fitting = (one for one in trials if version in (None, one.version) and live in (None, one.live_version))
    if not (pair := next(fitting, None)):
        return Trial(model=model, version=version, live_version=live, trials=trials)

    def rows(query: str) -> list[Any]:
        values = {"model": model, "version": pair.version, "live": pair.live_version, "most": most}
        return database.execute(query, values).fetchall()

    changes = f"SELECT {sql.LIVE_GAVE}, {sql.SHADOW_GAVE}, count(*) FROM {OWN} WHERE {DIFFER} GROUP BY 1, 2"
    counts = Counter({(a, b): n for a, b, n in rows(changes)})
    corrected = rows(f"""
        SELECT {sql.LIVE_RIGHT}, {sql.SHADOW_RIGHT} FROM {OWN} JOIN {sql.LAST_LABELS} c ON c.source = r.source
    """)
    commonest = rows(f"""
        SELECT b.json, s.json, count, question, answer
        FROM ({DIFFERING} ORDER BY count DESC, seq DESC LIMIT :most) d
        JOIN bodies b USING (seq) JOIN shadows s ON s.rowid = d.number ORDER BY count DESC, seq DESC
    """)
    ((differing, unsampled),) = rows(f"SELECT count(*), total(is_open) FROM ({DIFFERING})")
    sample = rows(
        f"SELECT {', '.join(sql.SAMPLED.values())} FROM {OWN} WHERE {sql.IN_SAMPLE} GROUP BY r.question"
    )
    sums = {name: sum(row[i] for row in sample) for i, name in enumerate(sql.SAMPLED)}
    return Trial(
        **pair.model_dump(include={"version", "live_version", "judged", "agreed"}),
        model=model,
        rejected=sum(count for (_, shadow), count in counts.items() if shadow.startswith(sql.REJECTED)),
        moves=[Move(live=a, shadow=b, count=n) for (a, b), n in counts.most_common(LISTED)],
        corrected=len(corrected),
        live_right=sum(own for own, _ in corrected),
        shadow_right=sum(own for _, own in corrected),
        differing=differing,
        disagreements=[
            Disagreement(
                live=shown(database, ours),
                shadow=shown(database, theirs),
                count=count,
                question=question,
                answer=answer and Feedback.model_validate_json(answer),
            )
            for ours, theirs, count, question, answer in commonest
        ],
        sample=Judgement.model_validate({"texts": len(sample), **sums}),
        unsampled=unsampled,
        trials=trials,
    )


def _pairings(database: sqlite3.Connection, model: str) -> list[Pairing]:
    query = f"""
        SELECT s.version, o.version, min(r.time), max(r.time), count(*), sum(NOT {DIFFER}) FROM {PAIRS}
        GROUP BY 1, 2 ORDER BY max(r.seq) DESC
    """
    rows = database.execute(query, {"model": model})
    return [Pairing(**dict(zip(Pairing.model_fields, row, strict=True))) for row in rows]


def draw(database: sqlite3.Connection, model: str, version: str, live: str) -> list[str]:
    """The sources of some texts on which the two differ, at random."""
    query = f"SELECT source FROM ({DIFFERING}) WHERE is_open ORDER BY random() LIMIT {DRAWN}"
    rows = database.execute(query, {"model": model, "version": version, "live": live})
    return [source.rpartition("@")[0] for (source,) in rows]
