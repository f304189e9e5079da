"""Which columns hold the text, the label and the id: by the user's word, else by name, else by content."""

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, TypeAlias

from likewise.core.errors import LikewiseError
from likewise.core.messages import Argument
from likewise.data import names
from likewise.data.nesting import LISTS, fields_in, is_scores, one_each, plain_labels
from likewise.data.reading import Reading
from likewise.data.table import CellError, Row, Table, Unsaved, as_text, tidy

log = logging.getLogger(__name__)

YES, NO = ("yes", "y", "true", "t", "1", "x"), ("no", "n", "false", "f", "0")
VERDICTS = "accept", "reject", "ignore"
LISTED = 30  # columns, in a message
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+\b.*")


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]
    label: tuple[str, ...]
    id: str | None
    fine_label: str | None
    quotable: tuple[str, ...]  # a row may be quoted only if these say yes
    private: tuple[str, ...]  # and none of these does
    verdict: str | None = None  # says whether the annotator accepted the row's label

    def examples_in(self, row: Row) -> Iterator[Row]:
        """The row or, if its text is a list, a row for each item."""
        if len(self.text) > 1 or not isinstance(row.get(self.text[0]), LISTS):
            yield row
            return
        for number, cells in enumerate(one_each(row.cells, self.text[0]), start=1):
            yield Row(f"{row.place}.{number}", cells, fields_in(cells))

    def text_of(self, row: Row) -> str:
        cells = [_saved(row, column) for column in self.text]
        if any(cell and isinstance(cell, Mapping | LISTS) for cell in cells):
            raise LikewiseError(
                f"{row.place}: the text is a nested value. Name one field with --text-column."
            )
        if isinstance(row.cells.get("argument"), Mapping | Argument):  # its offsets count every character
            return str(cells[0] or "")
        return tidy("\n".join(filter(None, (as_text(cell) for cell in cells if cell not in ([], {})))))

    def label_of(self, row: Row) -> Any:
        cells = [_labels_in(row, column) for column in self.label]
        return (
            cells[0] if len(cells) == 1 else [x for c in cells for x in (c if isinstance(c, list) else [c])]
        )

    def is_turned_down(self, row: Row) -> bool:
        return row.text(self.verdict).casefold() in VERDICTS[1:]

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
            listed = "; ".join(
                f"{table.name} has {_listed([*table.columns, *table.nested])}" for table in tables
            )
            raise LikewiseError(f"There is no column {name!r}. {listed}. See also --header-row.")
    partial = reading.text_column if len(reading.text_column) > 1 else ()
    for name in filter(None, (reading.quotable_column, reading.private_column, *partial)):
        for table in (table for table in tables if not _find(table, name)):
            log.warning("%s has no column %r, and is read without it.", table.name, name)


Test: TypeAlias = Callable[[str, list[str]], bool]  # of a column's name and cells


class _Free(dict[str, list[str]]):
    """The columns and nested fields that have no role yet, each with its cells that are not empty."""

    def __init__(self, table: Table, rows: Sequence[Row], taken: Collection[str]) -> None:
        cells, structures, self.listed = defaultdict[str, list[str]](list), set(), set[str]()
        for row in rows:
            for name, value in (*row.cells.items(), *row.nested.items()):
                self.listed.update([name] if isinstance(value, LISTS) else ())
                try:
                    own = plain_labels(value, "") if isinstance(value, Mapping | LISTS) else value
                except LikewiseError:
                    own = None
                    structures.add(name)
                cells[name] += filter(None, map(as_text, own if isinstance(own, list) else [own]))
        wanted = (name for name in (*table.columns, *table.nested) if name not in taken)
        super().__init__({name: cells[name] for name in wanted if cells[name] or name not in structures})
        objects = {name for row in rows for name, value in row.cells.items() if _holds_objects(value)}
        self.table, self.objects, self.flat = table, objects, self.keys() & table.columns

    def take(self, role: str, *tests: Test) -> str:
        """The only one that passes the first test which any passes. A nested field yields to a flat one."""
        for test in tests:
            found = [name for name, cells in self.items() if test(name, cells)]
            if found := [name for name in found if name in self.flat] or found:
                break
        if len(found) == 1:
            self.drop(found[0])
            return found[0]
        every = [*self.table.columns, *self.table.nested]
        doubt = f"could be {_listed(found, ' or ')}" if found else f"is none of {_listed(every)}"
        joining = ", more than once to join columns" if role == "text" and found else ""
        raise LikewiseError(
            f"In {self.table.name} the {role} {doubt}. Name it with --{role}-column{joining}."
        )

    def drop(self, column: str) -> None:
        for name in [name for name in self if name == column or name.startswith(f"{column}.")]:
            if name == column or name not in self.flat:
                del self[name]

    def any_flat(self, test: Callable[[str], bool]) -> bool:
        return any(test(name) for name in self if name in self.flat)

    @property
    def prose_and_labels(self) -> tuple[str, str] | None:
        """If it has just two columns, whose content leaves no doubt."""
        for prose, labels in itertools.permutations(self) if len(self) == 2 else ():
            texts, others = self[prose], self[labels]
            if (
                len(texts) > 3
                and _is_prose(texts)
                and len(set(texts)) > 0.9 * len(texts)
                and _repeats(others)
            ):
                return (prose, labels) if fmean(map(len, others)) < fmean(map(len, texts)) else None
        return None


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

    text = tuple(_text_within(table, rows, column) for name in reading.text_column for column in given(name))
    label = tuple(_label_within(table, rows, column) for column in given(reading.label_column))
    quotable, private = given(reading.quotable_column), given(reading.private_column)
    ids = given(reading.id_column) or called("id") or tuple(filter(names.names_id, table.columns))
    fine = called("fine label")
    verdict = [c for c in called("answer") if {row.text(c).casefold() for row in rows} - {""} <= {*VERDICTS}]
    verdict = verdict if label != (*verdict,) and len(table.columns) > 2 else []
    taken = {*text, *label, *quotable, *private, *ids, *fine, *verdict, *called("argument", "meta")}
    free = _Free(table, rows, taken)

    def marking(test: Callable[[str], bool]) -> tuple[str, ...]:
        """A column such as "Private notes" is no mark."""
        found = [c for c in free if test(c) and (len(names.words(c)) == 1 or _is_yes_or_no(free[c]))]
        for column in found:
            del free[column]
        return tuple(found)

    quotable += marking(names.names_quotable)
    private += marking(names.names_private)
    clear = None if text or label else free.prose_and_labels
    text = text or (clear[0] if clear else _text_column(free),)
    own_id = ids[0] if len(ids) == 1 else None
    columns = Columns(
        text, (), own_id, fine[0] if fine else None, quotable, private, next(iter(verdict), None)
    )
    count, rows = len(rows), [one for row in rows for one in columns.examples_in(row)]
    if len(rows) > max(count, 3) and all(re.fullmatch(r"[!-~]*", columns.text_of(row)) for row in rows):
        raise LikewiseError(f"In {table.name}, {text[0]!r} holds lists of words. Join each into a text.")
    free = _Free(table, rows, {*taken, *text, *quotable, *private})
    free.drop(text[0])
    if labelled and not label and (free or not all(map(columns.is_marked, rows))):  # marks need no label
        found = clear[1] if clear else _label_column(free, rows, reading, earlier_label, known)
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


def _text_column(free: _Free) -> str:
    for name in free.objects & free.keys():
        del free[name]
    if any(_is_prose(cells) and not names.names_reply(name) for name, cells in free.items()):
        for name in list(filter(names.names_reply, free)):
            del free[name]
    is_named = free.any_flat(lambda name: names.names_text(name, True))
    # A description stands beside the examples of what it describes.
    yields = not free.any_flat(
        lambda name: names.names_text(name, True) and names.plain(name) != "description"
    )

    def is_example(name: str, cells: list[str]) -> bool:
        return yields and name in free.listed and names.names_examples(name) and _has_words(cells)

    def is_text(name: str, cells: list[str]) -> bool:
        if names.names_text(name):
            return _has_words(cells) and not _is_category(cells)
        return not is_named and _is_prose(cells) and not names.names_label(name)

    return free.take(
        "text",
        lambda name, _: names.plain(name) == "text",
        lambda name, cells: (
            is_example(name, cells) and (name in free.flat or names.plain(name).endswith("text"))
        ),
        lambda name, cells: is_example(name, cells) and _is_prose(cells),
        is_text,
        lambda name, cells: _has_words(cells) and not (names.names_label(name) or _repeats(cells)),
        lambda name, _: not names.names_label(name),
    )


def _label_column(
    free: _Free, rows: Sequence[Row], reading: Reading, earlier: str | None, known: Collection[str]
) -> str:
    scored = {
        name for row in rows for name, value in (*row.cells.items(), *row.nested.items()) if is_scores(value)
    }
    for name in [
        name for name in free if name in free.objects | scored
    ]:  # either it counts, or its fields do
        cells, is_mixed = free.pop(name, []), any(isinstance(row.get(name), str) for row in rows)
        if cells and (is_mixed or name in scored or names.names_label(name)):
            free.drop(name)
            free[name] = cells
    if twins := _numbers_with_names(free, rows, known):
        for number, name in twins.items():
            if names.plain(number) == "label":
                return name
            del free[number]
    is_named = free.any_flat(lambda name: names.names_label(name, True))

    def fits(name: str, cells: list[str]) -> bool:
        varies = len(set(cells)) > 1
        if names.names_label(name):
            return varies or (names.names_label(name, surely=True) and (name in free.flat or bool(cells)))
        is_other = is_named or names.is_bookkeeping(name)
        return not is_other and varies and _repeats(cells) and not DATE.fullmatch(cells[0])

    # A status or a priority is no better for being flat.
    if all(names.names_state(name) for name in free if name in free.flat and fits(name, free[name])):
        free.flat |= {name for name, cells in free.items() if fits(name, cells)}
    return free.take(
        "label",
        lambda name, _: names.plain(name) == "label",
        lambda name, _: name == earlier,
        lambda name, _: reading.several_labels == "keep" and _is_first_label(name),
        # A lesson's few rows may all have one label, so there a column's name counts for more.
        lambda name, cells: names.names_label(name) and any(cell in known for cell in cells),
        lambda name, _: bool(known) and names.names_label(name),
        lambda name, cells: not is_named and names.names_label(name, True) and len(set(cells)) > 1,
        fits,
        lambda name, cells: len(free) == 1 and (len(cells) < 20 or _repeats(cells)),
    )


def _numbers_with_names(free: _Free, rows: Sequence[Row], known: Collection[str]) -> dict[str, str]:
    """The columns of labels' numbers, each with the one that has their names."""
    about = [name for name in free if names.mentions_label(name) and free[name]][:LISTED]
    numeric = [name for name in about if all(cell.lstrip("-").isdecimal() for cell in free[name])]
    return {
        number: name
        for number, name in itertools.product(numeric, about)
        if name not in numeric and len(set(free[number])) > 1 and set(known).isdisjoint(free[number])
        if len({(r.text(number), r.text(name)) for r in rows if r.text(name)}) == len({*free[name]})
        if len({r.text(number) for r in rows if r.text(name)}) == len({*free[name]}) > 1
    }


def _text_within(table: Table, rows: Sequence[Row], column: str) -> str:
    """The field that is meant by naming a column of objects."""
    within = [name for name in table.nested if name.startswith(f"{column}.")]
    if not within or any(isinstance(row.get(column), str) for row in rows):
        return column
    return _text_column(_Free(replace(table, columns=[], nested=within), rows, ()))


def _label_within(table: Table, rows: Sequence[Row], column: str) -> str:
    free = _Free(
        replace(table, columns=[column], nested=[n for n in table.nested if n.startswith(f"{column}.")]),
        rows,
        (),
    )
    if free.get(column) or not free.table.nested:
        return column
    free.pop(column, None)
    return free.take(
        "label",
        lambda name, _: names.names_label(name, True),
        lambda name, _: names.names_label(name) or name.endswith(".name"),
        lambda *_: True,
    )


def _holds_objects(value: Any) -> bool:
    return any(isinstance(one, Mapping) for one in (value if isinstance(value, LISTS) else [value]))


def _saved(row: Row, column: str) -> Any:
    if isinstance(cell := row.get(column), Unsaved):
        raise LikewiseError(
            f"{row.place}: {column!r} is a formula with no saved value. Open the file in a spreadsheet "
            "program and save it, so that its formulas are calculated."
        )
    return cell


def _labels_in(row: Row, column: str) -> Any:
    if isinstance(cell := _saved(row, column), str) and (marked := re.findall(r"__label__([^\s,]+)", cell)):
        return marked
    return None if cell == "\\N" else plain_labels(cell, row.place)  # that is how MySQL says nothing


def _unnumbered(name: str) -> str:
    return names.plain(name).rstrip("0123456789 ")


def _is_first_label(name: str) -> bool:
    return bool(re.search(r"\D1$", name)) and names.names_label(_unnumbered(name))


def _find(table: Table, name: str) -> str | None:
    outer = (field[: dot.start()] for field in table.nested for dot in re.finditer(r"\.", field))
    every = [*table.columns, *table.nested, *outer]
    alike = (column for column in every if names.plain(column) == names.plain(name))
    at = table.columns[int(name) - 1 : int(name)] if name.isdecimal() else []
    return name if name in every else next(iter([*alike, *at]), None)


def _says_yes(row: Row, column: str) -> bool:
    cell = row.text(column).casefold()
    if cell not in (*YES, *NO, "") or isinstance(row.get(column), CellError):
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
    return joint.join(map(repr, columns[:LISTED])) + ", ..." * (len(columns) > LISTED)
