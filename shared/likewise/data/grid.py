"""From the cells of a CSV file or a sheet to a table: where is the header, if there is one?"""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from likewise.data import names
from likewise.data.table import Row, Table, as_text

SAMPLE = 300  # rows that are looked at
HEADER_WITHIN = 30  # rows; a title and notes may stand above the header

Grid: TypeAlias = Iterable[tuple[int, Sequence[Any]]]  # each row's number and cells


def sample(grid: Grid) -> list[tuple[int, list[str]]]:
    """The first rows that hold anything, as text."""
    rows = ((number, [as_text(cell) for cell in cells]) for number, cells in grid)
    return list(itertools.islice((row for row in rows if any(row[1])), SAMPLE))


def named_header(rows: Sequence[list[str]], expected: Collection[str]) -> int | None:
    """The position of the first row that has two names which are known or `expected`."""
    counts = (_known(row, expected) if _stands_out(row, rows) else 0 for row in rows[:HEADER_WITHIN])
    return next((i for i, count in enumerate(counts) if count >= 2), None)


def grid_table(
    name: str, unit: str, read: Callable[[], Grid], expected: Collection[str], too_wide: Callable[[str], None]
) -> Table:
    """`unit` is "line" or "row". `too_wide` hears of each row with cells beyond the last column."""
    numbered = sample(read())
    if not numbered:
        return Table(name, [], list)
    rows = [cells for _, cells in numbered]
    first, is_header = _first_row(rows, expected)
    header = rows[first]
    columns = _unique(header if is_header else [""] * len(header))
    while len(columns) > 1 and not any(any(row[len(columns) - 1 : len(columns)]) for row in rows[first:]):
        columns.pop()  # separators at the ends of the lines

    def records() -> Iterator[Row]:
        for number, cells in read():
            texts = [as_text(cell) for cell in cells]
            if number < numbered[first][0] or not any(texts) or (is_header and _same(texts, header)):
                continue
            place = f"{name}, {unit} {number}"
            if any(texts[len(columns) :]):
                too_wide(place)
            yield Row(place, dict(zip(columns, cells, strict=False)))

    return Table(name, columns, records)


def _first_row(rows: list[list[str]], expected: Collection[str]) -> tuple[int, bool]:
    """Where the table begins, and whether it does so with a header."""
    if (named := named_header(rows, expected)) is not None:
        return named, True
    filled = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(filled).items(), key=lambda pair: pair[::-1])[0]
    wide = [i for i, count in enumerate(filled[:HEADER_WITHIN]) if count >= usual] or [0]
    for i in wide[:5]:
        if _known(rows[i], expected) and _stands_out(rows[i], rows) and all(map(_could_name, rows[i])):
            return i, True
    first = rows[wide[0]]
    # A lone column's first text must not be lost for being short.
    return wide[0], usual > 1 and _stands_out(first, rows) and all(map(_could_name, first))


def _known(row: list[str], expected: Collection[str]) -> int:
    wanted = {names.plain(name) for name in expected if not name.isdigit()}
    return sum(names.plain(cell) in wanted or (_could_name(cell) and names.is_known(cell)) for cell in row)


def _could_name(cell: str) -> bool:
    return len(cell.split()) <= 4 and not re.fullmatch(r"[\d\W]*\d[\d\W]*|.*\s.*[.?!]", cell)


def _stands_out(row: list[str], rows: Sequence[list[str]]) -> bool:
    """A label recurs in its column. A name hardly does, unless the whole header is repeated."""
    others = [other for other in rows if not _same(other, row)]
    repeats = sum(a == b != "" for other in others for a, b in zip(row, other, strict=False))
    return repeats == 0 or names.plain(row[0]) in ("text", "label", "id") or "text" in map(names.plain, row)


def _same(a: list[str], b: list[str]) -> bool:
    return all(x.casefold() == y.casefold() for x, y in itertools.zip_longest(a, b, fillvalue=""))


def _unique(header: list[str]) -> list[str]:
    """A column without a name is called by its position, from 1."""
    columns: list[str] = []
    for position, name in enumerate(header, start=1):
        column = name or str(position)
        while column in columns:
            column = f"{column} ({position})"
        columns.append(column)
    return columns
