"""The version of a model that differs from it only in its calibration."""

from likewise.core.errors import LikewiseError
from likewise.core.files import draft_folder, sha256
from likewise.model.calibration import Calibration
from likewise.model.files import LESSONS, PARTS
from likewise.model.folder import Model
from likewise.model.lessons import lessons_of
from likewise.model.manifest import Changes
from likewise.teaching.revise import Target


def require_calibratable(model: Model) -> None:
    if model.task == "commands":
        raise LikewiseError("A model of commands cannot be calibrated. Train it with another --abstain.")


def write_calibrated(
    target: Target, parent: Model, calibration: Calibration, is_refitted: bool = True
) -> str:
    """Return the new version's id. A calibration that is not refitted stays as stale as it was."""
    old, lessons = parent.manifest, lessons_of(parent)
    lessons = lessons.model_copy(update={"ancestors": (*lessons.ancestors, parent.ref.id)})
    changed = old.changes.since_training if old.changes else 0
    state = {"generation": len(lessons.ancestors)}
    if is_refitted:
        state |= {"changes": changed, "labels": len(parent.labels)}
    update = {
        "calibration": calibration.model_copy(update=state),
        "changes": Changes(
            parent=parent.ref.id, added={}, relabelled={}, withdrawn={}, since_training=changed
        ),
        "threshold": 0 if calibration.reviews else old.threshold,  # which the reviews take the place of
        "checksums": old.checksums | {LESSONS: sha256(lessons.as_file())},
    }
    with draft_folder(target.drafts) as drafts:
        (folder := drafts / "model").mkdir()
        for name in old.checksums.keys() & PARTS:
            (folder / name).write_bytes(parent.read(name))
        (folder / LESSONS).write_bytes(lessons.as_file())
        old.model_copy(update=update).write(folder)
        if not target.write(model := Model(folder, name=parent.ref.name), parent):
            raise LikewiseError("The model has changed meanwhile, so nothing was written. Calibrate again.")
        return model.ref.id
