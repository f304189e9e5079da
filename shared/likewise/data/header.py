"""From the cells of a CSV file or a sheet to a table: where is the header, if there is one?"""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from likewise.core.errors import LikewiseError
from likewise.data import names
from likewise.data.table import Row, Table, as_text

log = logging.getLogger(__name__)

SAMPLE = 300  # rows that are looked at
HEADER_WITHIN = 30  # rows; a title and notes may stand above the header

Cells: TypeAlias = Iterable[tuple[int, Sequence[Any]]]  # each row's number and cells


class Layout(NamedTuple):
    """What the user has said of a table."""

    expected: Collection[str] = ()  # columns' names
    header_row: int | None = None  # 0 if there is none
    sheet: str | None = None
    encoding: str | None = None
    records: str | None = None


def sample(numbered: Cells) -> list[tuple[int, list[str]]]:
    """The first rows that hold anything, as text."""
    rows = ((number, [as_text(cell) for cell in cells]) for number, cells in numbered)
    return list(itertools.islice((row for row in rows if any(row[1])), SAMPLE))


def named_header(rows: Sequence[list[str]], layout: Layout) -> int | None:
    """The position of the row with most names, if it has two. The user's count double."""
    wanted, scores = {names.plain(name) for name in layout.expected if not name.isdigit()}, [0]
    for i, row in enumerate(rows[:HEADER_WITHIN]):
        if max(scores) > 1 and any(_same(row, above) for above in rows[:i]):  # the header, repeated
            break
        score = sum(2 * (names.plain(cell) in wanted) + names.is_known(cell) for cell in row if cell)
        if not _stands_out(row, rows):
            if sum(map(bool, row)) > 1 and max(scores) > 1:  # the body has begun
                break
            score = 0
        scores.append(score)
    best = max(range(len(scores)), key=lambda i: (scores[i], i))
    return best - 1 if scores[best] >= 2 else None


def table_of(name: str, unit: str, read: Callable[[], Cells], layout: Layout, too_wide: str | None) -> Table:
    """`unit` is "line" or "row". `too_wide` is the advice where cells beyond the last column are an error."""
    numbered = sample((number, cells) for number, cells in read() if number >= (layout.header_row or 0))
    if not numbered:
        return Table(name, [], list)
    rows = [cells for _, cells in numbered]
    first, is_header = _first_row(rows, layout) if layout.header_row is None else (0, layout.header_row > 0)
    header, start = rows[first], numbered[first][0]
    if not is_header and layout.header_row is None and _odd_labels(header, rows[first + 1 :]):
        log.warning(
            "%s, %s %d is read as an example. If it is the header, add --header-row %d.",
            name,
            unit,
            start,
            start,
        )
    width = len(header) if too_wide else max(map(len, rows[first:]))
    columns = _unique([*(header if is_header else ()), *[""] * width][:width])
    while len(columns) > 1 and not any(any(row[len(columns) - 1 : len(columns)]) for row in rows[first:]):
        columns.pop()  # separators at the ends of the lines

    def records() -> Iterator[Row]:
        for number, cells in read():
            texts = [as_text(cell) for cell in cells]
            if number < start or not any(texts) or (is_header and _same(texts, header)):
                continue
            if (
                is_header
                and number == start + 1
                and sum(a == b != "" for a, b in zip(texts, header, strict=False)) > 1
            ):
                continue  # the header is merged over two rows
            place = f"{name}, {unit} {number}"
            if too_wide and any(texts[len(columns) :]):
                raise LikewiseError(f"{place}: there are more cells than columns. {too_wide}")
            yield Row(place, dict(zip(columns, cells, strict=False)))

    return Table(
        name,
        columns,
        records,
        f"header in {unit} {start}" if is_header else f"no header, from {unit} {start}",
    )


def _first_row(rows: list[list[str]], layout: Layout) -> tuple[int, bool]:
    """Where the table begins, and whether it does so with a header."""
    if (named := named_header(rows, layout)) is not None:
        return named, True
    filled = [sum(map(bool, row)) for row in rows]
    filled[0] += not rows[0][0] and all(
        row[0].isdecimal() for row in rows[1:]
    )  # pandas leaves its index unnamed
    usual = max(Counter(filled).items(), key=lambda pair: pair[::-1])[0]
    wide = [i for i, count in enumerate(filled[:HEADER_WITHIN]) if count >= usual] or [0]
    plausible = [i for i in wide[:3] if _stands_out(rows[i], rows) and all(map(_could_name, rows[i]))]
    for i in plausible:
        if any(names.is_known(cell) and (i == wide[0] or len(names.words(cell)) == 1) for cell in rows[i]):
            return i, True
    # Unknown names must be shorter than a text. A lone column's first text must not be lost for being short.
    brief = all(len(cell.split()) <= 2 for cell in rows[wide[0]])
    is_likely = wide[0] in plausible and (brief or len(rows) > 20)
    return wide[0], usual > 1 and (is_likely or _contrasts(rows[wide[0]], rows[wide[0] + 1 :]))


def _odd_labels(first: list[str], body: list[list[str]]) -> list[tuple[str, Counter[str]]]:
    """The first row's cells that are unique in a column where all else recurs, each with the column."""
    columns = (Counter(filter(None, cells)) for cells in itertools.zip_longest(*body, fillvalue=""))
    pairs = zip(first, columns, strict=False)
    return [
        (cell, own) for cell, own in pairs if cell and cell not in own and len(own) > 1 < min(own.values())
    ]


def _contrasts(first: list[str], body: list[list[str]]) -> bool:
    """Whether it differs from the body in kind, as names do in any language and at any length."""
    if not (odd := _odd_labels(first, body)) or not _stands_out(first, body):
        return False
    columns = zip(first, itertools.zip_longest(*body, fillvalue=""), strict=False)
    numbered = (cell for cell, own in columns if all(re.fullmatch(r"\S*\d\S*", one) for one in own))
    return any(cell and not re.search(r"\d", cell) for cell in numbered) or any(
        not cell.islower() and len(cell.split()) > 1 + max(len(label.split()) for label in own)
        for cell, own in odd
    )


def _could_name(cell: str) -> bool:
    return len(cell.split()) <= 4 and not re.fullmatch(r"[\d\W]*\d[\d\W]*|.*\s.*[.?!]", cell)


def _stands_out(row: list[str], rows: Sequence[list[str]]) -> bool:
    """A label recurs in its column. A name hardly does, unless the whole header is repeated."""
    others = [other for other in rows if not _same(other, row)]
    repeats = sum(a == b != "" for other in others for a, b in zip(row, other, strict=False))
    return repeats == 0 or {"text", "label"} <= set(map(names.plain, row))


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
