"""`likewise retrain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli import changes
from likewise.cli.file_options import with_reading
from likewise.cli.options import UnlabelledFile
from likewise.cli.stores import StateFolder, StoreFolder
from likewise.cli.train import describe
from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.reading import Reading


@with_reading()
def retrain(
    reading: "Reading",
    model: changes.ModelOrName,
    data: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DATA]...", help="Examples to add to those that the model holds."),
    ] = None,
    out: changes.Out = None,
    store: StoreFolder = None,
    unlabelled: UnlabelledFile = None,
    force: changes.Force = False,
    state: StateFolder = None,
) -> None:
    """Train a sparse model again with all that it was taught and, in a store, serve the new version."""
    from likewise.core.files import draft_folder
    from likewise.core.progress import Progress
    from likewise.model.folder import Model
    from likewise.training.retrain import prepare_again
    from likewise.training.succession import Destination

    target = changes.find_target(model, out, store, force, dry_run=False, discard=False)
    parent, found = target.read(), target.store
    name, given = parent.ref.name, (data or [], unlabelled, reading)
    where = Destination(
        out, name, force, found.folder if found else None, parent.folder if out else None, state=state
    )
    training = prepare_again(parent, *given, where, target.settings, Progress())
    if not found:
        assert out
        return describe(training.run(out, name if name != parent.folder.resolve().name else None))
    with draft_folder(target.drafts) as drafts:
        new = Model(training.run(drafts / "model", name))
        was_calibrated = bool(parent.manifest.calibration and parent.manifest.calibration.reviews)
        is_served = found.add(new, name, promote=not was_calibrated, after=parent.ref.id)
        if found.entry(name).current not in (parent.ref.id, new.ref.id):
            raise LikewiseError("The model has changed meanwhile, so nothing was written. Retrain it again.")
        describe(new.folder, f"{name} {new.ref.id}")
    waiting = "It waits, since only the served version is calibrated. Promote it, and then calibrate it."
    return print("It answers now." if is_served else waiting)
