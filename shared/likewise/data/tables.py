"""Tables with a header, separated by commas, semicolons, tabs or bars."""

import csv
import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from likewise.data.text import read_text
from likewise.errors import LikewiseError

SEPARATORS = ",\t;|"
HEADER_WITHIN = 30  # rows; a spreadsheet may have a title above its header

csv.field_size_limit(2**24)


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], wanted: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows below the first that `is_header`, by lower-case column name, each with its line number."""
    text = read_text(path)
    for separator in SEPARATORS:
        for line, cells in itertools.islice(_rows(path, text, separator, strict=False), HEADER_WITHIN):
            if is_header(header := [cell.strip().lower() for cell in cells]):
                return _records(path, text, separator, header, line)
    raise LikewiseError(f"{path} needs a header row with {wanted}.")


def _records(
    path: Path, text: str, separator: str, header: list[str], header_line: int
) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in _rows(path, text, separator, strict=True):
        cells = [cell.strip() for cell in cells]
        if line <= header_line or not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise LikewiseError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} columns. "
                f"Put quotes around a text that holds {separator!r}."
            )
        yield line, dict(itertools.zip_longest(header, cells[: len(header)], fillvalue=""))


def _rows(path: Path, text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    """Strictly, an unclosed quote is an error: it would swallow the rows below it."""
    quote = None if separator == "\t" and not _quotes_are_sound(text) else '"'
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise LikewiseError(f"{path}, line {line}: the quotes do not pair up ({error}).") from None


def _quotes_are_sound(text: str) -> bool:
    """Spreadsheets quote tab-separated cells as in CSV. Programs mostly write them as they are."""
    try:
        # A cell with both a tab and a line break is rows that two stray quotes have joined.
        rows = csv.reader(io.StringIO(text), delimiter="\t", strict=True)
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV file that a spreadsheet opens as UTF-8, and in which no cell runs as a formula."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerow(header)
        # All quoted, since a spreadsheet that expects semicolons would start a new cell at one.
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
