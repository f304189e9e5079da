"""Which columns hold the text, the label and the id: by the user's word, else by name, else by content."""

import logging
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.messages import Argument
from likewise.data import names
from likewise.data.reading import Reading
from likewise.data.table import CellError, Row, Table, tidy

log = logging.getLogger(__name__)

YES, NO = ("yes", "y", "true", "t", "1", "x"), ("no", "n", "false", "f", "0")
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+\b.*")


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]
    label: tuple[str, ...]
    id: str | None
    fine_label: str | None
    quotable: tuple[str, ...]  # a row may be quoted only if these say yes
    private: tuple[str, ...]  # and none of these does

    def text_of(self, row: Row) -> str:
        if isinstance(row.cells.get("argument"), Mapping | Argument):  # its offsets count every character
            return str(row.cells.get(self.text[0]) or "")
        return tidy("\n".join(filter(None, map(row.text, self.text))))

    def label_of(self, row: Row) -> Any:
        cells = [row.cells.get(column) for column in self.label]
        return cells[0] if len(cells) == 1 else cells

    def may_quote(self, row: Row) -> bool:
        return all(_says_yes(row, c) for c in self.quotable) and not any(
            _says_yes(row, c) for c in self.private
        )

    def is_marked(self, row: Row) -> bool:
        """Whether a cell forbids quoting outright, as a blank one does not."""
        return any(row.text(c) and not _says_yes(row, c) for c in self.quotable) or any(
            _says_yes(row, c) for c in self.private
        )

    def describe(self, table: Table) -> str:
        parts = {
            "text": self.text,
            "label": self.label,
            "id": [self.id],
            "quotable if": self.quotable,
            "private if": self.private,
        }
        chosen = (f"{role} {' + '.join(map(repr, own))}" for role, own in parts.items() if any(own))
        return f"{table.name}: {', '.join([*chosen, *filter(None, [table.header])])}"


def require_named(tables: Sequence[Table], reading: Reading) -> None:
    """Each column that the user names must stand in one of the files."""
    for name in reading.named_columns:
        if not any(_find(table, name) for table in tables):
            listed = "; ".join(f"{table.name} has {_listed(table.columns)}" for table in tables)
            raise LikewiseError(f"There is no column {name!r}. {listed}. See also --header-row.")
    partial = reading.text_column if len(reading.text_column) > 1 else ()
    for name in filter(None, (reading.quotable_column, reading.private_column, *partial)):
        for table in (table for table in tables if not _find(table, name)):
            log.warning("%s has no column %r, and is read without it.", table.name, name)


def choose_columns(
    table: Table,
    rows: Sequence[Row],
    reading: Reading,
    labelled: bool,
    earlier_label: str | None = None,
    known: Collection[str] = (),
) -> Columns:
    """`rows` are the table's, or enough of them to judge by. `known` are a taught model's labels."""

    def called(*wanted: str) -> tuple[str, ...]:
        return tuple(column for column in table.columns if names.plain(column) in wanted)

    def given(name: str | None) -> tuple[str, ...]:
        return (found,) if name and (found := _find(table, name)) else ()

    text = tuple(column for name in reading.text_column for column in given(name))
    label, marks = given(reading.label_column), given(reading.quotable_column) + given(reading.private_column)
    ids = given(reading.id_column) or called("id") or tuple(filter(names.names_id, table.columns))
    fine = called("fine label")
    taken = {*text, *label, *marks, *ids, *fine, *called("argument", "meta")}
    free = {
        column: [cell for row in rows if (cell := row.text(column))]
        for column in table.columns
        if column not in taken and not any(isinstance(row.cells.get(column), Mapping) for row in rows)
    }

    def marking(test: Callable[[str], bool]) -> tuple[str, ...]:
        """A column such as "Private notes" is no mark."""
        found = [c for c in free if test(c) and (len(names.words(c)) == 1 or _is_yes_or_no(free[c]))]
        for column in found:
            del free[column]
        return tuple(found)

    quotable = given(reading.quotable_column) + marking(names.names_quotable)
    private = given(reading.private_column) + marking(names.names_private)

    def one(role: str, *tests: Callable[[str, list[str]], bool]) -> str:
        """The only column that passes the first test which any passes."""
        found = next((found for test in tests if (found := [c for c in free if test(c, free[c])])), [])
        if len(found) == 1:
            del free[found[0]]
            return found[0]
        doubt = f"could be {_listed(found, ' or ')}" if found else f"is none of {_listed(table.columns)}"
        joining = ", more than once to join columns" if role == "text" and found else ""
        raise LikewiseError(f"In {table.name} the {role} {doubt}. Name it with --{role}-column{joining}.")

    def any_sure(test: Callable[[str, bool], bool]) -> bool:
        return any(test(column, True) for column in free)

    def is_text(name: str, cells: list[str]) -> bool:
        if names.names_text(name):
            return _has_words(cells) and not _is_category(cells)
        return not any_sure(names.names_text) and _is_prose(cells) and not names.names_label(name)

    def is_label(name: str, cells: list[str]) -> bool:
        varies = len(set(cells)) > 1
        if names.names_label(name):
            return varies or names.names_label(name, surely=True)
        return not any_sure(names.names_label) and varies and _repeats(cells) and not DATE.fullmatch(cells[0])

    if not text:
        found = one(
            "text",
            lambda name, _: names.plain(name) == "text",
            is_text,
            lambda name, cells: _has_words(cells) and not (names.names_label(name) or _repeats(cells)),
            lambda name, _: not names.names_label(name),
        )
        text = (found,)
    columns = Columns(
        text, (), ids[0] if len(ids) == 1 else None, fine[0] if fine else None, quotable, private
    )
    if labelled and not label and (free or not all(map(columns.is_marked, rows))):  # marks need no label
        found = one(
            "label",
            lambda name, _: names.plain(name) == "label",
            lambda name, _: name == earlier_label,
            lambda name, _: reading.several_labels == "keep" and _is_first_label(name),
            # A lesson's few rows may all have one label, so there a column's name counts for more.
            lambda name, cells: names.names_label(name) and any(cell in known for cell in cells),
            lambda name, _: bool(known) and names.names_label(name),
            is_label,
            lambda _, cells: len(free) == 1 and (len(cells) < 20 or _repeats(cells)),
        )
        if found in known and not names.names_label(found):
            raise LikewiseError(
                f"{table.name} seems to have no header: {found!r} is a label. Use --header-row 0."
            )
        label = (found,)
    # Jira gives each of a row's labels a column, all with one name.
    again = [c for c in table.columns if label and re.fullmatch(rf"{re.escape(label[0])} \(\d+\)", c)]
    if label and reading.several_labels == "keep":  # others number them: label1, label2
        again = [c for c in table.columns if c != label[0] and _unnumbered(c) == _unnumbered(label[0]) != ""]
    return replace(columns, label=(*label, *again))


def _unnumbered(name: str) -> str:
    return names.plain(name).rstrip("0123456789 ")


def _is_first_label(name: str) -> bool:
    return bool(re.search(r"\D1$", name)) and names.names_label(_unnumbered(name))


def _find(table: Table, name: str) -> str | None:
    alike = (column for column in table.columns if names.plain(column) == names.plain(name))
    at = table.columns[int(name) - 1 : int(name)] if name.isdecimal() else []
    return name if name in table.columns else next(iter([*alike, *at]), None)


def _says_yes(row: Row, column: str) -> bool:
    cell = row.text(column).casefold()
    if cell not in (*YES, *NO, "") or isinstance(row.cells.get(column), CellError):
        raise LikewiseError(
            f"{row.place}: {column!r} says whether a row may be quoted, so it needs yes or no."
        )
    return cell in YES


def _is_yes_or_no(cells: list[str]) -> bool:
    return 2 * sum(cell.casefold() in (*YES, *NO) for cell in cells) >= len(cells)


def _has_words(cells: list[str]) -> bool:
    return 2 * sum(bool(re.search(r"[^\W\d_]{2}", cell)) for cell in cells) > len(cells)


def _is_prose(cells: list[str]) -> bool:
    return _has_words(cells) and fmean(len(c.split()) for c in cells) >= 3 and not _is_category(cells)


def _repeats(cells: list[str]) -> bool:
    return bool(cells) and len(set(cells)) <= 0.7 * len(cells)


def _is_category(cells: list[str]) -> bool:
    return len(set(cells)) <= 0.2 * len(cells) and fmean(len(cell.split()) for cell in cells) <= 4


def _listed(columns: Sequence[str], joint: str = ", ") -> str:
    return joint.join(map(repr, columns))
