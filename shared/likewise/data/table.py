"""What every format is read as: rows of cells under named columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from likewise.core.messages import Kind
from likewise.text.spelling import tidy

SURROGATE = re.compile("[\ud800-\udfff]")  # half of a character, which no encoding can write


class CellError(str):
    """A spreadsheet's #N/A and its kin."""


class Unsaved(CellError):
    """A formula whose value was not saved with it."""


class Row(NamedTuple):
    place: str  # such as "tickets.csv, line 12"
    cells: Mapping[str, Any]  # as the file has them: text, numbers, dates, lists
    nested: Mapping[str, Any] = {}  # what is within those, by dotted names
    parts: Any = None  # of a command, as an example has them
    kind: Kind = "example"

    def get(self, column: str) -> Any:
        return self.cells[column] if column in self.cells else self.nested.get(column)

    def text(self, column: str | None) -> str:
        return as_text(self.get(column)) if column else ""


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    read: Callable[[], Iterable[Row]]  # from the top, each time
    header: str = ""  # where it was found, if it had to be
    nested: Sequence[str] = ()  # the dotted names of the fields within its columns

    def __iter__(self) -> Iterator[Row]:
        return iter(self.read())


def as_text(cell: Any) -> str:
    """The same text whichever format held the cell."""
    if isinstance(cell, CellError):
        return ""
    if isinstance(cell, str):
        return re.sub(r"\r\n?", "\n", cell).strip()
    if cell is None or (isinstance(cell, float) and cell != cell):  # NaN is how pandas says nothing
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return json.dumps(cell, ensure_ascii=False, default=str) if isinstance(cell, list | dict) else str(cell)


def as_label(cell: Any) -> str:
    return " ".join(tidy(as_text(cell)).split())
