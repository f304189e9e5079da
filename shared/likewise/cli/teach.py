"""`likewise teach`."""

from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli import changes
from likewise.cli.file_options import with_reading
from likewise.cli.options import Data, DiscardLessons, Json
from likewise.cli.stores import StoreFolder

if TYPE_CHECKING:
    from likewise.data.reading import Reading


@with_reading()
def teach(
    reading: "Reading",
    data: Data,
    model: changes.ModelOrName,
    out: changes.Out = None,
    store: StoreFolder = None,
    relabel_duplicates: Annotated[
        bool | None,
        typer.Option(
            help="Relabel the near-duplicates that would outvote a taught text. By default a terminal asks.",
            show_default=False,
        ),
    ] = None,
    force: changes.Force = False,
    dry_run: changes.DryRun = False,
    discard_lessons: DiscardLessons = False,
    as_json: Json = False,
) -> None:
    """Add labelled examples to a sparse model, or relabel those that it has, without training."""
    from likewise.teaching.edits import teaching
    from likewise.text.without_torch import keep_torch_from_spacy

    keep_torch_from_spacy()
    target = changes.find_target(model, out, store, force, dry_run, discard_lessons)
    edit = teaching(data, reading, target.read(), target.store)
    changes.carry_out(target, edit, as_json, relabel_duplicates)
