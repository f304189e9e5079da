"""`likewise train`."""

import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.file_options import with_reading
from likewise.cli.options import (
    Data,
    DiscardLessons,
    LanguageOption,
    MaskExempt,
    MaskPatterns,
    UnlabelledFile,
)
from likewise.cli.stores import StateFolder
from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.reading import Reading
    from likewise.training.train import Training

UNKNOWN = (
    "Its accuracy is not known yet, and its confidence is only a guess. To improve it, label the texts that "
    "`likewise suggest` picks. To measure it, label a random sample of 200, and give that to `likewise "
    "evaluate` and `likewise calibrate`."
)


@with_reading()
def train(
    reading: "Reading",
    data: Data,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write the model.")] = None,
    unlabelled: UnlabelledFile = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="sparse (the default), sparse-fast, or for the dense network: accurate, best, fast or paper."
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file whose values override the preset's.")
    ] = None,
    landmarks: Annotated[
        int | None,
        typer.Option(
            min=1, help="Upper limit on landmarks: the examples that the model compares with and quotes."
        ),
    ] = None,
    abstain: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE",
            help="Abstain on this share of the texts that fit a label, and not below a confidence of 50%.",
        ),
    ] = None,
    fine: Annotated[bool, typer.Option("--fine", help="Take the data's fine labels as the classes.")] = False,
    mask: Annotated[
        bool | None,
        typer.Option(
            help="Mask personal data in landmarks. Turn it off only for public data.", show_default=False
        ),
    ] = None,
    mask_names: Annotated[
        bool | None, typer.Option(help="Mask people's names. This is on by default.", show_default=False)
    ] = None,
    mask_patterns: MaskPatterns = None,
    mask_exempt: MaskExempt = None,
    language: LanguageOption = None,
    clean: Annotated[
        bool | None,
        typer.Option(
            help="Set aside HTML, quoted replies and signatures. This is on by default.", show_default=False
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same model.")] = 0,
    name: Annotated[
        str | None, typer.Option(help="The name that requests use for the model. Default: its folder's name.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate with this many folds. --out is then optional.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the model in --out.")] = False,
    store: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Keep the lessons of --name in this store, and leave out what it forgot."
        ),
    ] = None,
    from_model: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="Keep what was taught to, or withdrawn from, this model."),
    ] = None,
    discard_lessons: DiscardLessons = False,
    state: StateFolder = None,
) -> None:
    """Train a model on labelled examples."""
    if out is None and folds is None:
        raise LikewiseError("Say where to write the model, with --out DIR.")

    from likewise.core.progress import Progress
    from likewise.core.settings import read_settings
    from likewise.training.succession import Destination
    from likewise.training.train import prepare

    training = prepare(
        data,
        reading,
        Destination(out, name, force, store, from_model, discard_lessons, state),
        read_settings(),
        Progress(),
        unlabelled=unlabelled,
        preset=preset,
        config=config,
        seed=seed,
        landmarks=landmarks,
        abstain=abstain,
        mask=mask,
        mask_names=mask_names,
        mask_patterns=mask_patterns or None,
        mask_exempt=mask_exempt or None,
        language=language,
        clean=clean,
        fine_labels=fine or None,
    )
    if folds:
        _cross_validate(training, folds)
    if out:
        describe(training.run(out, name))


def _cross_validate(training: "Training", folds: int) -> None:
    from likewise.cli.terminal.figures import show_commands
    from likewise.core.progress import Progress
    from likewise.evaluation.commands import Tally
    from likewise.evaluation.cross_validation import cross_validate, fold_models

    if training.config.task == "commands":
        tally = Tally()
        for test, _, model in fold_models(training, folds):
            tally.add_model(model, test.examples, training.settings, Progress(shown=False))
        show_commands(tally.figures())
        return
    counts = cross_validate(training, folds)
    for number, (correct, total) in enumerate(counts, start=1):
        print(f"Fold {number}: {correct / total:.1%} of {total}")
    accuracy = _accuracy(
        sum(correct for correct, _ in counts) / len(training.corpus.labels), training.config.task
    )
    spread = statistics.stdev(correct / total for correct, total in counts)
    print(f"Accuracy over {folds} folds: {accuracy} (standard deviation {spread:.1%})")


def describe(folder: Path, place: str | None = None) -> None:
    from likewise.core.terminal import printable
    from likewise.model.folder import Model

    model = Model(folder)
    is_young = model.manifest.training.unlabelled or any(one.kind != "example" for one in model.landmarks)
    facts = [f"{len(model.landmarks):,} landmarks"]
    if (accuracy := model.manifest.training.dev_accuracy) is not None:
        facts.append(f"development accuracy {_accuracy(accuracy, model.task)}")
    elif model.task != "commands" and not is_young:
        facts.append("too few examples to hold any out")
    print(printable(f"Wrote {place or folder}: {', '.join(facts)}"))
    if fields := model.config.fields:
        weights = (
            f"{name} {one.weight:g}" + " (these examples do not show that it helps)" * (not one.weight)
            for name, one in fields.items()
        )
        print(printable(f"The fields' weights, where the words have 1: {', '.join(weights)}"))
    if accuracy is None and is_young:
        print(UNKNOWN)


def _accuracy(share: float, task: str) -> str:
    return f"{share:.1%}" + (" (all of a text's labels right)" if task == "labels" else "")
