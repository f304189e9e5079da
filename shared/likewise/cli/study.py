"""`likewise study sample` and `likewise study score`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.file_options import with_reading
from likewise.cli.options import Data, Json, ModelFolder
from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.reading import Reading

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Run a study in which people rate explanations."
)


@app.command()
@with_reading()
def sample(
    reading: "Reading",
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The rating sheet, a CSV file for the raters.")],
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to write the answer key. Default: OUT, ending in .key.csv."),
    ] = None,
    model: ModelFolder = None,
    size: Annotated[int, typer.Option(min=6, help="At most this many explanations.")] = 300,
    seed: Annotated[int, typer.Option(help="The same seed gives the same sheet.")] = 0,
) -> None:
    """Write a blind rating sheet from examples that the model was not trained on."""
    from likewise.core.progress import Progress
    from likewise.core.settings import read_settings
    from likewise.data.labelled import read_examples
    from likewise.evaluation.study import sample
    from likewise.evaluation.study.measures import RATINGS
    from likewise.evaluation.study.sheets import write_study
    from likewise.model.folder import Model, find_model
    from likewise.model.labels import reading_for

    key = key or out.with_suffix(".key.csv")
    if key.resolve() == out.resolve():
        raise LikewiseError("The key needs a file of its own, which raters do not see.")
    for path in (out, key):
        if path.exists():
            raise LikewiseError(f"{path} exists, and may belong to a study under way. Choose another name.")
    loaded = Model(find_model(model))
    if loaded.task == "commands":
        raise LikewiseError("A study rates one explanation of each text, so it is not for commands.")
    items = sample.sample(
        loaded,
        read_examples(data, reading_for(loaded.config, reading)),
        size,
        seed,
        read_settings(),
        Progress(),
    )
    write_study(items, out, key)
    print(f"Wrote {len(items)} explanations to {out}. Keep {key} from the raters.")
    print(f"Each rater fills the rating column of a copy with one of: {', '.join(reversed(RATINGS))}.")


@app.command()
def score(
    sheets: Annotated[
        list[Path], typer.Argument(metavar="SHEET...", help="The completed sheets, one for each rater.")
    ],
    key: Annotated[
        Path, typer.Option(metavar="FILE", help="The answer key that was written with the sheet.")
    ],
    as_json: Json = False,
) -> None:
    """Print the information gain of each style of explanation, and the raters' agreement."""
    from likewise.cli.terminal.figures import show_study
    from likewise.evaluation.study import score

    figures = score.score(sheets, key)
    if as_json:
        print(json.dumps(figures))
    else:
        show_study(figures)
