"""`likewise teach`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli import changes
from likewise.cli.file_options import with_reading
from likewise.cli.listing import listed
from likewise.cli.options import Data, Json
from likewise.cli.stores import StoreFolder
from likewise.core.startup import spare_numba_scipy, spare_spacy
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.reading import Reading
    from likewise.teaching.change import Outvoted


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
    as_json: Json = False,
) -> None:
    """Add labelled examples to a sparse model, or relabel those that it has, without training."""
    spare_numba_scipy()
    spare_spacy()
    from likewise.teaching.edits import teaching
    from likewise.teaching.revise import revise

    def relabel(outvoted: "list[Outvoted]") -> bool:
        if relabel_duplicates is not None or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            return bool(relabel_duplicates)
        (text,) = listed("Taught texts that are outvoted", changes.outvoted_lines(outvoted), None)
        print(printable(text, keep_lines=True))
        return typer.confirm("Relabel these near-duplicates too?")

    target = changes.find_target(model, out, store, force, dry_run)
    edit = teaching(data, reading, target.read(), target.store)
    changes.conclude(revise(target, edit, relabel, None if as_json else changes.announce), target, as_json)
