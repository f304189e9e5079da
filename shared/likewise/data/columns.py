"""What each column of a table is for, and a row's text, label and marks by that."""

import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.messages import Argument, Pairs
from likewise.data import names
from likewise.data.fields import values_of
from likewise.data.guessing import (
    Free,
    label_column,
    label_within,
    listed,
    text_column,
    text_within,
    unnumbered,
)
from likewise.data.nesting import LISTS, fields_in, one_each, plain_labels
from likewise.data.reading import Reading
from likewise.data.table import SURROGATE, CellError, Row, Table, Unsaved, as_text
from likewise.text.cleaning.message import as_read
from likewise.text.spelling import tidy

log = logging.getLogger(__name__)

YES, NO = ("yes", "y", "true", "t", "1", "x"), ("no", "n", "false", "f", "0")
# For the field of each name, the values that turn a label down, and the others that it may have.
VERDICTS = {
    "answer": ({"reject", "ignore"}, {"accept"}),
    "was_cancelled": ({"true"}, {"false"}),
    "status": ({"discarded"}, {"submitted", "draft", "pending", "completed", "validated", "default"}),
}
META = "meta", "metadata"


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]
    label: tuple[str, ...]
    id: str | None
    fine_label: str | None
    quotable: tuple[str, ...]  # a row may be quoted only if these say yes
    private: tuple[str, ...]  # and none of these does
    verdicts: tuple[str, ...] = ()  # these say whether the annotator stood by the row's label
    parent: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)  # each one's column

    def examples_in(self, row: Row) -> Iterator[Row]:
        """The row or, if its text is a list, a row for each item."""
        cells = map(row.get, (self.text[0], self.text[0].rpartition(".")[0]))
        if len(self.text) > 1 or not any(isinstance(cell, LISTS) for cell in cells):
            yield row
            return
        for number, own in enumerate(one_each(row.cells, self.text[0]), start=1):
            yield Row(f"{row.place}.{number}", own, fields_in(own))

    def text_of(self, row: Row) -> str:
        cells = [_saved(row, column) for column in self.text]
        if any(cell and isinstance(cell, Mapping | LISTS) for cell in cells):
            raise LikewiseError(
                f"{row.place}: the text is a nested value. Name one field with --text-column."
            )
        if row.parts is not None or isinstance(row.cells.get("argument"), Mapping | Argument):
            # Its offsets count every character.
            text = str(cells[0] or "")
        else:
            text = tidy(as_read(*(as_text(cell) for cell in cells if cell not in ([], {}))))
        return SURROGATE.sub("\ufffd", text)  # an export may cut a text in the middle of an emoji

    def label_of(self, row: Row) -> Any:
        cells = [_labels_in(row, column) for column in self.label]
        return cells[0] if len(cells) == 1 else [label for cell in cells for label in _as_list(cell)]

    def fields_of(self, row: Row) -> Pairs:
        """A row may also have them in an object `fields`, as a request does."""
        within = own if isinstance(own := row.cells.get("fields"), Mapping) else {}
        cells = {name: _saved(row, column) for name, column in self.fields.items() if column != "fields"}
        return values_of(cells | {name: own for name, own in within.items() if own is not None}, self.fields)

    def is_turned_down(self, row: Row) -> bool:
        said = ((name, row.get(name)) for name in self.verdicts)
        return any(own and all(_turns_down(name, one) for one in _as_list(own)) for name, own in said)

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
            "parent": [self.parent],
            "fields": list(self.fields),
            "id": [self.id],
            "quotable if": self.quotable,
            "private if": self.private,
        }
        chosen = (f"{role} {' + '.join(map(repr, own))}" for role, own in parts.items() if any(own))
        return f"{table.name}: {', '.join([*chosen, *filter(None, [table.header])])}"


def find_column(table: Table, name: str | None) -> str | None:
    return _find(table, name) if name else None


def require_named(tables: Sequence[Table], reading: Reading, elsewhere: Collection[str] = ()) -> None:
    """Each column that the user names must stand in one of the files, or `elsewhere`."""
    for name in reading.named_columns:
        find = _find_field if name in reading.field_column else _find
        if name not in elsewhere and not any(find(table, name) for table in tables):
            known = "; ".join(
                f"{table.name} has {listed([*table.columns, *table.nested])}" for table in tables
            )
            raise LikewiseError(f"There is no column {name!r}. {known}. See also --header-row.")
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

    text = tuple(text_within(table, rows, column) for name in reading.text_column for column in given(name))
    label = tuple(label_within(table, rows, column) for column in given(reading.label_column))
    quotable, private = given(reading.quotable_column), given(reading.private_column)
    ids = given(reading.id_column) or called("id") or tuple(filter(names.names_id, table.columns))
    fine = called("fine label")
    verdicts = _verdicts(table, rows, label)
    wanted = reading.parent_column or reading.known_parent
    parent = (given(wanted) or called("parent", "parents"))[:1] if wanted and labelled else ()
    fields = {name: column for name in reading.fields if (column := _find_field(table, name))}
    if twice := {*fields.values(), *parent} & {*label, *text} or {*fields.values()} & {*parent}:
        raise LikewiseError(f"The column {twice.pop()!r} can be only one of text, label, parent and field.")
    if table.name and (lacking := [name for name in reading.fields if name not in fields]):
        log.warning("%s has no column %s, so that field is missing.", table.name, listed(lacking))
    taken = {*text, *label, *quotable, *private, *ids, *fine, *verdicts, *called("argument", "meta")}
    taken |= {*parent, *fields.values(), *(f"{column}.{name}" for name, column in fields.items())}

    def marking(test: Callable[[str], bool], among: Iterable[str]) -> tuple[str, ...]:
        """A column such as "Private notes" is no mark."""
        named = ((c, c.rpartition(".")[2] if c in table.nested else c) for c in among if c not in taken)
        cells = {c: (name, [row.text(c) for row in rows if row.text(c)]) for c, name in named if test(name)}
        taken.update(
            found := [
                c for c, (name, own) in cells.items() if len(names.words(name)) == 1 or _is_yes_or_no(own)
            ]
        )
        return tuple(found)

    quotable += marking(names.names_quotable, table.columns)
    private += marking(names.names_private, table.columns)
    free = Free(table, rows, taken)
    clear = free.prose_and_labels if labelled and not (text or label) else None
    text = text or (clear[0] if clear else text_column(free),)
    columns = Columns(
        text, (), ids[0] if len(ids) == 1 else None, fine[0] if fine else None, (), (), verdicts
    )
    count, rows = len(rows), [one for row in rows for one in columns.examples_in(row)]
    if len(rows) > count:
        _refuse_pieces(table, text[0], [columns.text_of(row) for row in rows])
    # Of nested marks, only those of the text itself count, and not those of its sender, say.
    beside = [name for name in table.nested if name.rpartition(".")[0] in (text[0].rpartition(".")[0], *META)]
    quotable += marking(lambda name: names.names_quotable(name) or name == "public", beside)
    columns = replace(columns, quotable=quotable, private=private + marking(names.names_private, beside))
    free = Free(table, rows, {*taken, *text})
    free.drop(text[0])
    if labelled and not label and (free or not all(map(columns.is_marked, rows))):  # marks need no label
        found = clear[1] if clear else label_column(free, rows, reading, earlier_label, known)
        if found in known and not names.names_label(found):
            raise LikewiseError(
                f"{table.name} seems to have no header: {found!r} is a label. Use --header-row 0."
            )
        label = (found,)
    # Jira gives each of a row's labels a column, all with one name.
    again = [c for c in table.columns if label and re.fullmatch(rf"{re.escape(label[0])} \(\d+\)", c)]
    if label and reading.several_labels == "keep":  # others number them: label1, label2
        again = [c for c in table.columns if c != label[0] and unnumbered(c) == unnumbered(label[0]) != ""]
    return replace(columns, label=(*label, *again), parent=next(iter(parent), None), fields=fields)


def _verdicts(table: Table, rows: Sequence[Row], label: tuple[str, ...]) -> tuple[str, ...]:
    """Only beside a label, since accepting and rejecting may be the classes themselves."""
    every = [*table.columns, *table.nested]

    def is_verdict(name: str) -> bool:
        against, others = VERDICTS[_last(name)]
        said = {as_text(one).casefold() for row in rows for one in _as_list(row.get(name))} - {""}
        return (
            bool(said)
            and said <= against | others
            and (_last(name) != "status" or not said.isdisjoint(against))
        )

    found = tuple(
        name for name in every if _last(name) in VERDICTS and name not in label and is_verdict(name)
    )
    return found if label or any(map(names.names_label, every)) else ()


def _turns_down(name: str, value: Any) -> bool:
    return as_text(value).casefold() in VERDICTS[_last(name)][0]


def _last(name: str) -> str:
    return name.rpartition(".")[2].casefold()


def _as_list(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]


def _refuse_pieces(table: Table, column: str, texts: list[str]) -> None:
    """The items of a list are examples, unless they only make one together."""
    outer = column.rpartition(".")[0]
    if len(texts) > 3 and all(re.fullmatch(r"[!-~]*", text) for text in texts):
        kind = "lists of words"
    elif f"{outer}.role" in table.nested:
        kind = "the turns of conversations"
    elif _last(outer) in ("data", "parts", "content"):
        kind = "the pieces of texts"
    else:
        return
    raise LikewiseError(
        f"In {table.name}, {column!r} holds {kind}. Give each example its text as one string."
    )


def _saved(row: Row, column: str) -> Any:
    if isinstance(cell := row.get(column), Unsaved):
        raise LikewiseError(
            f"{row.place}: {column!r} is a formula with no saved value. Open the file in a spreadsheet "
            "program and save it, so that its formulas are calculated."
        )
    return cell


def _labels_in(row: Row, column: str) -> Any:
    if isinstance(cell := _saved(row, column), str) and cell.lstrip().startswith("__label__"):
        return [label.strip(", ") for label in cell.split("__label__")[1:]]
    return None if cell == "\\N" else plain_labels(cell, row.place)  # that is how MySQL says nothing


def _find(table: Table, name: str) -> str | None:
    outer = (field[: dot.start()] for field in table.nested for dot in re.finditer(r"\.", field))
    every = [*table.columns, *table.nested, *outer]
    alike = (column for column in every if names.plain(column) == names.plain(name))
    at = table.columns[int(name) - 1 : int(name)] if name.isdecimal() else []
    return name if name in every else next(iter([*alike, *at]), None)


def _find_field(table: Table, name: str) -> str | None:
    """An object of numbers alone is not among a table's nested names."""
    nested = [one for one in table.nested if one.startswith("fields.")]
    is_within = "fields" in table.columns and (f"fields.{name}" in nested or not nested)
    return _find(table, name) or ("fields" if is_within else None)


def _says_yes(row: Row, column: str) -> bool:
    cell = row.text(column).casefold()
    if cell not in (*YES, *NO, "") or isinstance(row.get(column), CellError):
        raise LikewiseError(
            f"{row.place}: {column!r} says whether a row may be quoted, so it needs yes or no."
        )
    return cell in YES


def _is_yes_or_no(cells: list[str]) -> bool:
    return 2 * sum(cell.casefold() in (*YES, *NO) for cell in cells) >= len(cells)
