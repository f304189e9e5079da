"""The few facts of each result and piece of feedback that can be counted without reading its JSON."""

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Sequence

from likewise.audit.sql import NO_QUESTION
from likewise.core.messages import FORGOTTEN, PRIVATE, Citation, Decision, Feedback, Rejection, Result
from likewise.data.example import joined
from likewise.privacy.marks import Mark
from likewise.privacy.origins import text_hash

FOLLOW_UP = "asked_again"  # in the `meta` of a question about a decision, that decision's source


def is_follow_up(result: Result) -> bool:
    if isinstance(result, Decision):
        return FOLLOW_UP in (result.meta or ())
    return FOLLOW_UP in (result.payload or "") and _asked(result, ())[1]


def note_result(database: sqlite3.Connection, seq: int, result: Result, served: Sequence[str]) -> None:
    """`served` are the names of the models, the default first."""
    outcome: tuple[object, ...]
    if isinstance(result, Rejection):
        model, follow_up = _asked(result, served)
        outcome = model, "", "[]", "", False, result.code, follow_up
    else:
        labels, follow_up = sorted(result.labels), FOLLOW_UP in (result.meta or ())
        outcome = result.model.name, result.model.id, json.dumps(labels), joined(labels)
        outcome += result.abstained, "", follow_up
        note_texts(database, seq, result)
        if result.groups:  # an old trail has none, and is noted before it has their table
            note_parent(database, seq, result)
    columns = "model, version, labels, decided, abstained, code, follow_up"
    database.execute(f"INSERT OR IGNORE INTO outcomes ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?)", outcome)
    known = f"SELECT id FROM outcomes WHERE ({columns}) = (?, ?, ?, ?, ?, ?, ?)"
    database.execute(f"UPDATE results SET outcome = ({known}) WHERE seq = ?", (*outcome, seq))


def note_parent(database: sqlite3.Connection, seq: int, decision: Decision) -> None:
    """Only a group that is sure, since others route nothing."""
    sure = {one.label for one in decision.groups if not one.abstained}
    rows = ((seq, parent, decision.is_routed_by_parent) for parent in sure)
    database.executemany("INSERT INTO parents VALUES (?, ?, ?)", rows)


def note_texts(database: sqlite3.Connection, seq: int, decision: Decision) -> None:
    """The hashes, which must go when their texts do."""
    behind = (cited := weightiest(decision)) and _hash(_name(cited, decision))
    query = "UPDATE results SET question = ?, behind = ? WHERE seq = ?"
    database.execute(
        query, (NO_QUESTION if decision.text == FORGOTTEN else question_of(decision), behind, seq)
    )


def note_feedback(database: sqlite3.Connection, source: str, feedback: Feedback) -> None:
    given = feedback.correction
    labels = None if given is None else joined([given] if isinstance(given, str) else given)
    if feedback.dismissed:  # it cancels the decision's labels so far
        database.execute("UPDATE feedback SET labels = NULL, settles = NULL WHERE source = ?", [source])
    elif feedback.dismissed is False:
        dismissals = "UPDATE feedback SET settles = NULL WHERE settles = ? AND labels IS NULL"
        database.execute(dismissals, [question_of(feedback)])
    row = feedback.model.name, labels, question_of(feedback) if labels or feedback.dismissed else None
    database.execute(
        "UPDATE feedback SET model = ?, labels = ?, settles = ? WHERE id = ?", (*row, feedback.id)
    )
    if feedback.private:
        marks = ((*mark, source) for mark in Mark.all_of(feedback.text))
        database.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?)", marks)
    elif feedback.unmark:
        database.execute("DELETE FROM marks WHERE source = ?", [source])


def weightiest(decision: Decision) -> Citation | None:
    """The landmark that did most for the label that was given."""
    why = decision.explanation
    cited = why.evidence or why.supporting + why.nearest
    return next((one for one in cited if decision.label in one.labels), None)


def _name(cited: Citation, decision: Decision) -> object:
    """The same for all passages of an example."""
    if cited.text in ("", PRIVATE):
        return decision.model.id, cited.landmark
    return cited.example if cited.excerpt else cited.text


def question_of(about: Decision | Feedback) -> str:
    """Equal for equal texts and fields that were put to one model."""
    argument = about.argument and about.argument.model_dump()
    return _hash((about.model.name, text_hash(about.text), argument, *sorted(about.fields.items())))


def parts_hash(about: Decision | Feedback) -> str | None:
    """Equal for commands whose frames, roles and spans are."""
    own = [
        (one.frame, one.predicate, [(role.role, role.span) for role in one.arguments])
        for one in about.frames or ()
    ]
    return _hash(own) if own else None


def _hash(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()


def _asked(rejection: Rejection, served: Sequence[str]) -> tuple[str, bool]:
    """The model that it was meant for, if any, and whether it is a follow-up."""
    named, follow_up = None, False
    with contextlib.suppress(ValueError, AttributeError, TypeError, RecursionError):
        request = json.loads(rejection.payload or "")
        named, follow_up = request.get("model"), FOLLOW_UP in (request.get("meta") or ())
    if rejection.code == "unknown_model" or named in served:
        return str(named) if named in served else "", follow_up
    return served[0] if served else "", follow_up
