"""Excel's workbooks."""

import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from likewise.data import grid
from likewise.data.table import Table
from likewise.errors import LikewiseError


def is_workbook(path: Path) -> bool:
    return path.is_file() and zipfile.is_zipfile(path)


def read(path: Path, expected: Collection[str], sheet: str | None) -> Table:
    with _workbook(path) as book:
        title = _sheet(path, book, expected, sheet)
        name = f"{path}, sheet {title}" if len(book.worksheets) > 1 else str(path)

    def rows() -> Iterator[tuple[int, list[Any]]]:
        with _workbook(path) as book:
            yield from _rows(book[title])

    def too_wide(_: str) -> None:
        """A note beside the table does not shift its cells, as a stray comma would."""

    return grid.grid_table(name, "row", rows, expected, too_wide)


def _sheet(path: Path, book: Any, expected: Collection[str], wanted: str | None) -> str:
    titles: list[str] = [sheet.title for sheet in book.worksheets]
    if wanted:
        found = [title for title in titles if title.casefold() == wanted.casefold()]
    else:
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        samples = {sheet.title: [cells for _, cells in grid.sample(_rows(sheet))] for sheet in visible}
        filled = [title for title, rows in samples.items() if len(rows) > 1]
        headed = [title for title in filled if grid.named_header(samples[title], expected) is not None]
        found = titles = headed or filled or titles[:1]
    if len(found) != 1:
        raise LikewiseError(f"{path} has the sheets {', '.join(map(repr, titles))}. Choose with --sheet.")
    return found[0]


def _rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state a size that hides rows
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        values = (None if cell.data_type == "e" else cell.value for cell in cells)  # "e" is #N/A and its kin
        yield number, [unescape(value) if isinstance(value, str) else value for value in values]


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which play no part
    try:
        with (
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            yield book
    except LikewiseError:
        raise
    except Exception as error:  # of the zip file, the XML or openpyxl
        raise LikewiseError(
            f"Cannot read {path} as a workbook ({error}). Save it again as .xlsx, without a password."
        ) from None
