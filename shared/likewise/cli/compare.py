"""`likewise compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.file_options import FOR_TEXTS, with_reading
from likewise.cli.options import Input, Json
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.reading import Reading
    from likewise.evaluation.compare import Change

SHOWN_MOVES = 20


@with_reading(*FOR_TEXTS, "quotable_column", "private_column")
def compare(
    reading: "Reading",
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The folder of the old model.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The folder of the new model.")],
    file: Input = None,
    as_json: Json = False,
) -> None:
    """Show the texts on which two models decide differently, with both explanations."""
    from likewise.cli.input_batches import request_batches
    from likewise.core.progress import Progress
    from likewise.core.settings import read_settings
    from likewise.data.formats import ending
    from likewise.data.requests import RequestTable, is_table
    from likewise.evaluation.compare import Comparison
    from likewise.model.folder import Model, find_model
    from likewise.model.labels import with_fields_of

    if file is None:
        raise LikewiseError("Give the texts to compare on, with --input FILE.")
    comparison = Comparison(Model(find_model(old)), Model(find_model(new)), read_settings())
    reading = with_fields_of(reading, comparison.old.config, comparison.new.config)
    tabular = is_table(file, reading) or ending(file) == ".jsonl"
    requests = RequestTable(file, reading) if tabular else request_batches(None, file, reading)
    for change in comparison.changes(requests):
        (_print_json if as_json else _show)(change)
    moves, rejected = comparison.moves, comparison.rejected_by_both
    summary = [f"Decisions that change: {moves.total():,} of {comparison.total:,}"]
    summary += [f"Rejected by both: {rejected:,}"] if rejected else []
    summary += [f"{count:>9,}  {move}" for move, count in moves.most_common(SHOWN_MOVES)]
    (Progress().say if as_json else print)(printable("\n".join(summary), keep_lines=True))


def _print_json(change: "Change") -> None:
    from likewise.evaluation.compare import outcome

    place, before, after, quotable = change
    results = {"old": before, "new": after}
    shown = {name: result.model_dump(mode="json") if quotable else None for name, result in results.items()}
    print(
        json.dumps({"place": place, "id": before.id, "from": outcome(before), "to": outcome(after), **shown})
    )


def _show(change: "Change") -> None:
    from likewise.commands.display import on_one_line
    from likewise.core.messages import Rejection

    print(printable(f"{change.place}: {change.move}"))
    for name, result in (("old", change.before), ("new", change.after)) if change.quotable else ():
        why = (
            result.message
            if isinstance(result, Rejection)
            else on_one_line(result) or f"{result.confidence:.0%}. {result.explanation.text}"
        )
        print(printable(f"  {name}: {why}"))
    print("" if change.quotable else "  This text, or an example cited for it, may not be quoted.\n")
