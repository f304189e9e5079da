"""`likewise calibrate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from likewise.cli import changes
from likewise.cli.file_options import with_reading
from likewise.cli.options import Json
from likewise.cli.stores import StoreFolder
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.reading import Reading
    from likewise.model.calibration import Calibration

SHOWN: dict[str, Any] = dict.fromkeys(("threshold", "thresholds", "promise", "reviews"), True)


@with_reading()
def calibrate(
    reading: "Reading",
    model: changes.ModelOrName,
    data: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DATA]...", help="A labelled random sample of real traffic."),
    ] = None,
    out: changes.Out = None,
    store: StoreFolder = None,
    precision: Annotated[
        float | None,
        typer.Option(metavar="P", help="Route only so much that this share is right, such as 0.9."),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", min=0, max=1, help="Abstain below this confidence, with no promise."),
    ] = None,
    force: changes.Force = False,
    dry_run: changes.DryRun = False,
    as_json: Json = False,
) -> None:
    """Fit a model's confidence to real traffic, and choose a threshold that keeps a precision."""
    from likewise.calibrating.fit import UNCHANGED, recalibrated
    from likewise.calibrating.sample import reviews_of
    from likewise.calibrating.version import require_calibratable, write_calibrated
    from likewise.data.labelled import read_examples
    from likewise.model.labels import reading_for

    if precision is not None and (threshold is not None or not data or not 0.5 <= precision < 1):
        raise LikewiseError(
            "--precision is a share from 0.5 to under 1. It needs DATA, and takes no --threshold."
        )
    if not data and threshold is None:
        raise LikewiseError("Give a labelled sample of real traffic, or a --threshold.")
    target = changes.find_target(model, out, store, force, dry_run, discard=False)
    require_calibratable(parent := target.current())
    calibration = parent.manifest.calibration or UNCHANGED
    if data:
        examples = read_examples(data, reading_for(parent.config, reading))
        calibration = recalibrated(
            parent.manifest.calibration, reviews_of(parent, examples, target.settings), precision
        )
    if threshold is not None:
        calibration = calibration.with_threshold(threshold)
    id = write_calibrated(target, parent, calibration, is_refitted=bool(data))
    if as_json:
        shown = calibration.model_dump(include=SHOWN | ({"parent": SHOWN} if calibration.parent else {}))
        shown |= {"groups": shown.pop("parent")} if calibration.parent else {}
        print(json.dumps({"id": id, "parent": parent.ref.id, **shown}))
    else:
        print(printable("\n".join([*_described(calibration), changes.outcome(target, id)]), keep_lines=True))


def _described(calibration: "Calibration") -> list[str]:
    def rule(threshold: float) -> str:
        return f"abstains below a confidence of {threshold:.1%}" if threshold <= 1 else "always abstains"

    own = calibration.thresholds
    lines = [f"On {label} it {rule(threshold)}." for label, threshold in own.items()]
    lines.append(f"{'On other labels it' if own else 'It'} {rule(calibration.threshold)}.")
    if (groups := calibration.parent) and groups.promise:
        lines.append(f"Of what only its parent routes: {groups.promise} more.")
    elif groups and calibration.promise:
        lines.append("The reviews prove nothing for the parents, so no text is routed by its parent alone.")
    return [f"Promise: {calibration.promise}.", *lines] if calibration.promise else lines
