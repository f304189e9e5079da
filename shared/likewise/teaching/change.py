"""What teaching or withdrawing did to a model."""

from dataclasses import dataclass

import numpy as np

from likewise.core.messages import NONE, PRIVATE, Rejection
from likewise.data.example import as_requests, joined, parts_in
from likewise.model.folder import Landmark
from likewise.teaching.leave_one_out import LeaveOneOut
from likewise.teaching.revision import Revision

HIDDEN = {"text": PRIVATE, "argument": None, "fields": ()}
NEAR_DUPLICATE = 0.9  # the least similarity, apart from the lexical term, which texts of one label share
STALE_SHARE, STALE_COUNT = 0.2, 20  # changed landmarks, against the training examples. Both must be reached


@dataclass(frozen=True)
class Shift:
    """An example whose label changes.

    Attributes:
        text: Its text, as the model stores it.
        before: The label before. Several are joined by " + ".
        after: The label after.
    """

    text: str
    before: str
    after: str


@dataclass(frozen=True)
class Outvoted:
    """A text that was taught, and yet does not get its label, or makes the model abstain.

    Attributes:
        text: Its text, as the model stores it.
        label: The label that was taught.
        duplicates: The near-duplicates that have another label and a share in its decision, and that were
            not taught with it. Relabelling them mends it.
    """

    text: str
    label: str
    duplicates: list[Landmark]


@dataclass(frozen=True)
class Change:
    """What `teach` or `withdraw` did or, in a dry run, would do.

    Attributes:
        id: The new version's id. It is the `parent` if nothing changed.
        parent: The id of the version that it was made from.
        added: The new landmarks.
        relabelled: The landmarks that were given another label.
        withdrawn: The landmarks that were taken out. A private one has the text "[private]".
        new_labels: The labels that the parent lacks.
        lost_labels: The labels that have no landmark left, and so are no longer given.
        shifted: The other landmarks to which their neighbours now give another label than before. They keep
            their own labels, but show how texts like them are affected.
        outvoted: The taught texts that do not get their labels.
        retrain: Whether so much has changed since training that retraining would pay.
        recalibrate: Whether so much has changed since `likewise calibrate` that its promise is stale.
    """

    id: str
    parent: str
    added: list[Landmark]
    relabelled: list[Shift]
    withdrawn: list[Landmark]
    new_labels: list[str]
    lost_labels: list[str]
    shifted: list[Shift]
    outvoted: list[Outvoted]
    retrain: bool
    recalibrate: bool


def rivals_of_taught(revision: Revision, after: LeaveOneOut) -> dict[int, list[int]]:
    """For each taught landmark whose text does not get its label, the near-duplicates in the way."""
    rows, found = revision.rows, {}
    least = 1 - (1 - NEAR_DUPLICATE) * (1 - revision.config.similarity.weights[-1])
    lessons = {i: row.lesson for i, row in enumerate(rows) if row.lesson}
    results = after.pipeline.explain(as_requests(lessons.values()))
    for i, result in zip(lessons, results, strict=True):
        label = rows[i].record.label
        if isinstance(result, Rejection):  # it has words only once it is masked
            found[i] = list[int]()
        elif (parts := lessons[i].parts) is not None:  # another command's parts are no duplicates to relabel
            if set(parts_in(result)) != set(parts) or (parts and result.abstained):
                found[i] = list[int]()
        elif (result.abstained and label != NONE) or joined(result.labels) != label:
            near = (one.landmark for one in result.explanation.evidence if one.similarity >= least)
            found[i] = [
                j for j in near if rows[j].record.label != label and not (rows[j].lesson or rows[j].settled)
            ]
    return found


def as_outvoted(revision: Revision, rivals: dict[int, list[int]]) -> list[Outvoted]:
    records = [row.record for row in revision.rows]
    return [
        Outvoted(records[i].text, records[i].label, [records[j] for j in own]) for i, own in rivals.items()
    ]


def describe_change(revision: Revision, after: LeaveOneOut, rivals: dict[int, list[int]]) -> Change:
    parent, model = revision.parent, after.model
    old, new, changes = parent.landmarks, model.landmarks, model.manifest.changes
    stale = max(STALE_COUNT, STALE_SHARE * model.manifest.training.examples)
    return Change(
        id=model.ref.id,
        parent=parent.ref.id,
        added=[new[i] for i in revision.added],
        relabelled=[_relabelling(old[i], new[j]) for i, j in revision.relabelled.items()],
        withdrawn=[
            old[i].model_copy(update=HIDDEN) if i in revision.hidden else old[i] for i in revision.withdrawn
        ],
        new_labels=sorted(set(model.labels) - set(parent.labels)),
        lost_labels=sorted(set(parent.labels) - set(model.labels)),
        shifted=_shifted(revision, after),
        outvoted=as_outvoted(revision, rivals),
        retrain=bool(changes and changes.since_training >= stale),
        recalibrate=model.manifest.is_calibration_stale,
    )


def _relabelling(old: Landmark, new: Landmark) -> Shift:
    if old.label != new.label:
        return Shift(new.text, old.label, new.label)
    before, after = (joined(f"{parent} / {label}" for label, parent in one.parents) for one in (old, new))
    return Shift(new.text, before, after)


def _shifted(revision: Revision, after: LeaveOneOut) -> list[Shift]:
    """Only those within reach of a changed landmark are voted on, which is what makes this quick."""
    before, relabelled, kept = revision.before, revision.relabelled, revision.kept
    kept = {old: new for old, new in kept.items() if old not in relabelled}
    kept = {old: new for old, new in kept.items() if revision.rows[new].record.kind == "example"}
    if np.array_equal(before.kernel.arrays["basis"], after.kernel.arrays["basis"]):
        was_near = set(before.reached_by(np.array([*revision.withdrawn, *relabelled], int)).tolist())
        is_near = set(after.reached_by(np.array(revision.added, int)).tolist())
        kept = {old: new for old, new in kept.items() if old in was_near or new in is_near}
    verdicts = before.verdicts(np.array([*kept], int)), after.verdicts(np.array([*kept.values()], int))
    rows = zip(kept.values(), *verdicts, strict=True)
    return [Shift(revision.rows[i].record.text, old, new) for i, old, new in rows if old != new]
