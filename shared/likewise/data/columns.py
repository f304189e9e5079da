"""Which columns hold the text, the label and the id: by the user's word, else by name, else by content."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from likewise.data import names
from likewise.data.reading import Reading
from likewise.data.table import Row, Table, tidy
from likewise.errors import LikewiseError
from likewise.messages import Argument

YES, NO = ("yes", "y", "true", "t", "1", "x"), ("no", "n", "false", "f", "0")
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+\b.*")


@dataclass(frozen=True)
class Columns:
    text: tuple[str, ...]
    label: str | None
    id: str | None
    fine_label: str | None
    quotable: tuple[str, ...]  # a row may be quoted only if these say yes
    private: tuple[str, ...]  # and none of these does

    def text_of(self, row: Row) -> str:
        if isinstance(row.cells.get("argument"), Mapping | Argument):  # its offsets count every character
            return str(row.cells.get(self.text[0]) or "")
        return tidy("\n".join(filter(None, map(row.text, self.text))))

    def may_quote(self, row: Row) -> bool:
        return all(_says_yes(row, c) for c in self.quotable) and not any(
            _says_yes(row, c) for c in self.private
        )

    def __str__(self) -> str:
        parts = {
            "text": self.text,
            "label": [self.label],
            "id": [self.id],
            "quotable if": self.quotable,
            "private if": self.private,
        }
        return ", ".join(f"{role} {' + '.join(map(repr, own))}" for role, own in parts.items() if any(own))


def require_named(tables: Sequence[Table], reading: Reading) -> None:
    """Each column that the user names must stand in one of the files."""
    for name in reading.named_columns:
        if not any(_find(table, name) for table in tables):
            listed = "; ".join(f"{table.name} has {_listed(table.columns)}" for table in tables)
            raise LikewiseError(f"There is no column {name!r}. {listed}.")


def choose_columns(table: Table, rows: Sequence[Row], reading: Reading, labelled: bool) -> Columns:
    """`rows` are the table's, or enough of them to judge by."""

    def called(*wanted: str) -> tuple[str, ...]:
        return tuple(column for column in table.columns if names.plain(column) in wanted)

    def given(name: str | None) -> tuple[str, ...]:
        return (found,) if name and (found := _find(table, name)) else ()

    text = tuple(column for name in reading.text_column for column in given(name))
    label, marks = given(reading.label_column), given(reading.quotable_column) + given(reading.private_column)
    ids = given(reading.id_column) or called("id") or tuple(filter(names.names_id, table.columns))
    quotable = given(reading.quotable_column) + tuple(c for c in called(*names.QUOTABLE) if c not in marks)
    private = given(reading.private_column) + tuple(c for c in called(*names.PRIVATE) if c not in marks)
    fine = called("fine label")
    taken = {*text, *label, *ids, *quotable, *private, *fine, *called("argument", "meta")}
    free = {c: [cell for row in rows if (cell := row.text(c))] for c in table.columns if c not in taken}

    def one(role: str, *tests: Callable[[str, list[str]], bool]) -> str:
        """The only column that passes the first test which any passes."""
        found = next((found for test in tests if (found := [c for c in free if test(c, free[c])])), [])
        if len(found) == 1:
            del free[found[0]]
            return found[0]
        doubt = f"could be {_listed(found, ' or ')}" if found else f"is none of {_listed(table.columns)}"
        joining = ", more than once to join columns" if role == "text" and found else ""
        raise LikewiseError(f"In {table.name} the {role} {doubt}. Name it with --{role}-column{joining}.")

    text = text or (
        one(
            "text",
            lambda name, _: names.plain(name) == "text",
            lambda name, cells: names.names_text(name) and _has_words(cells) and not _is_category(cells),
            lambda name, cells: _is_prose(cells) and not names.names_label(name),
            lambda name, cells: _has_words(cells) and not (names.names_label(name) or _repeats(cells)),
            lambda name, _: not names.names_label(name),
        ),
    )
    if labelled and not label:
        label = (
            one(
                "label",
                lambda name, _: names.plain(name) == "label",
                lambda name, cells: names.names_label(name) and len(set(cells)) > 1,
                lambda name, cells: names.names_label(name) and bool(cells),
                lambda _, cells: _repeats(cells) and len(set(cells)) > 1 and not DATE.fullmatch(cells[0]),
                lambda _, cells: len(free) == 1 and (len(cells) < 20 or _repeats(cells)),
            ),
        )
    return Columns(
        text=text,
        label=label[0] if label else None,
        id=ids[0] if len(ids) == 1 else None,
        fine_label=fine[0] if fine else None,
        quotable=tuple(c for c in quotable if c not in label),
        private=tuple(c for c in private if c not in label),
    )


def _find(table: Table, name: str) -> str | None:
    alike = (column for column in table.columns if names.plain(column) == names.plain(name))
    at = table.columns[int(name) - 1 : int(name)] if name.isdecimal() else []
    return name if name in table.columns else next(iter([*alike, *at]), None)


def _says_yes(row: Row, column: str) -> bool:
    if (cell := row.text(column).casefold()) not in (*YES, *NO, ""):
        raise LikewiseError(
            f"{row.place}: {column!r} says whether a row may be quoted, so it needs yes or no."
        )
    return cell in YES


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
