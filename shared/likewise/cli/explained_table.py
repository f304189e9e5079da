"""`likewise explain` from a table to a table."""

import logging
import sys
from collections.abc import Iterator
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

from likewise.commands.display import on_one_line
from likewise.core.errors import LikewiseError
from likewise.core.messages import Rejection, Result
from likewise.core.payloads import to_payload
from likewise.core.progress import Progress
from likewise.core.terminal import printable
from likewise.data.formats import ending
from likewise.data.reading import Reading
from likewise.data.requests import RequestTable, is_table
from likewise.data.writing import check_table_name, csv_lines, write_table

if TYPE_CHECKING:
    from likewise.model.folder import Model

log = logging.getLogger(__name__)

ADDED = ("label", "confidence", "abstained", "explanation", "landmark_id", "rejection", "model")
OF_PARENT = ("parent", "parent_confidence", "parent_abstained")


def open_input(
    texts: list[str] | None, file: Path | None, out: Path | None, as_json: bool, reading: Reading
) -> RequestTable | None:
    """The table to explain, if the answer is to be a table."""
    tabular = file is not None and (is_table(file, reading) or (out is not None and ending(file) == ".jsonl"))
    if out is None:
        return RequestTable(file, reading) if file and tabular and not (texts or as_json) else None
    if texts or as_json or not (file and tabular):
        raise LikewiseError("--out needs a table as --input, and cannot be combined with --json or a TEXT.")
    if out.resolve() == file.resolve():
        raise LikewiseError(f"--out would replace {file}, which is the input. Choose another name.")
    check_table_name(out)
    return RequestTable(file, reading)


def write_explained(requests: RequestTable, model: "Model", out: Path | None, **defaults: Any) -> None:
    """The user's columns, and Likewise's after them. Without `out`, CSV on standard output."""
    from likewise.cli.every_core import explain_all
    from likewise.core.payloads import batched

    columns, prefix, rejected = requests.table.columns, "likewise_", 0
    added = ("labels",) * (model.task == "labels") + ("frames",) * (model.task == "commands")
    added += ADDED + OF_PARENT * bool(model.manifest.parents)
    while any(prefix + name in columns for name in added):  # the table was explained before
        prefix = f"new_{prefix}"

    # Now, so that a damaged model is refused before anything is written.
    kept, asked = tee(requests)
    results = explain_all(
        model, batched(to_payload(requests.payload(row), **defaults) for row in asked), _cells
    )

    def rows() -> Iterator[list[Any]]:
        nonlocal rejected
        with Progress(bool(out) or not sys.stdout.isatty()).step("Explaining", requests.count) as advance:
            for row, cells in zip(kept, results, strict=True):
                rejected += "rejection" in cells
                yield [*map(row.cells.get, columns), *map(cells.get, added)]
                advance(1)

    header = [*columns, *(prefix + name for name in added)]
    if out:
        write_table(out, header, rows())
        log.info("Wrote %s", out)
    else:
        for line in csv_lines(header, rows()):
            shown = printable(line.rstrip(), keep_lines=True) + "\n" if sys.stdout.isatty() else line
            sys.stdout.buffer.write(shown.encode(errors="backslashreplace"))
    if rejected:
        log.warning("Rows rejected: %d. The column %srejection says why.", rejected, prefix)


def _cells(result: Result) -> dict[str, Any]:
    if isinstance(result, Rejection):
        return {"rejection": f"{result.code}: {result.message}"}
    cells: dict[str, Any] = {
        "label": result.label,
        "labels": "; ".join(result.labels),
        "frames": on_one_line(result),
        "confidence": round(result.confidence, 4),
        "abstained": result.abstained,
        "explanation": result.explanation.text,
        "landmark_id": next((cited.id for cited in result.explanation.supporting), None),
        "model": result.model.id,
    }
    if parent := result.parent:
        cells.update(
            zip(OF_PARENT, (parent.label, round(parent.confidence, 4), parent.abstained), strict=True)
        )
    return cells
