"""`likewise withdraw`."""

from typing import Annotated

import typer

from likewise.cli import changes
from likewise.cli.options import DiscardLessons, Json
from likewise.cli.stores import StoreFolder


def withdraw(
    model: changes.ModelOrName,
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="The id of an example's row.")
    ] = None,
    texts: Annotated[
        list[str] | None, typer.Option("--text", metavar="TEXT", help="An example's text, masked or not.")
    ] = None,
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="LABEL", help="A label, for all its examples.")
    ] = None,
    out: changes.Out = None,
    store: StoreFolder = None,
    force: changes.Force = False,
    dry_run: changes.DryRun = False,
    discard_lessons: DiscardLessons = False,
    as_json: Json = False,
) -> None:
    """Take examples out of a sparse model, without training. Repeat --id, --text or --label for several."""
    from likewise.teaching.edits import withdrawing

    edit = withdrawing(ids or [], texts or [], labels or [])
    target = changes.find_target(model, out, store, force, dry_run, discard_lessons)
    changes.carry_out(target, edit, as_json)
