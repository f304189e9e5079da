"""Which column holds the text and which the label, where the user has not said: by name, else by content."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, TypeAlias

from likewise.core.errors import LikewiseError
from likewise.data import names
from likewise.data.nesting import LISTS, is_scores, plain_labels
from likewise.data.reading import Reading
from likewise.data.table import Row, Table, as_text

LISTED = 30  # columns, in a message
DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+\b.*")

Test: TypeAlias = Callable[[str, list[str]], bool]  # of a column's name and cells


class Free(dict[str, list[str]]):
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
        self.structures = structures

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
        doubt = f"could be {listed(found, ' or ')}" if found else f"is none of {listed(every)}"
        joining = ", more than once to join columns" if role == "text" and found else ""
        if role == "label" and len([one for one in every if not names.is_bookkeeping(one)]) == 1:
            raise LikewiseError(
                f"{self.table.name} has only texts. Add a column of labels or, if each file or folder holds "
                "one label's texts, name the folder that they are in."
            )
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
        is_all = len(self) == 2 and not self.structures and not any(map(names.is_bookkeeping, self))
        for prose, labels in itertools.permutations(self) if is_all else ():
            texts, others = self[prose], self[labels]
            if (
                len(texts) > 3
                and _is_prose(texts)
                and len(set(texts)) > 0.9 * len(texts)
                and _repeats(others)
            ):
                return (prose, labels) if fmean(map(len, others)) < fmean(map(len, texts)) else None
        return None


def text_column(free: Free) -> str:
    for name in free.objects & free.keys():
        del free[name]
    if any(_is_sentences(cells) and not names.names_reply(name) for name, cells in free.items()):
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


def label_column(
    free: Free, rows: Sequence[Row], reading: Reading, earlier: str | None, known: Collection[str]
) -> str:
    scored = {
        name for row in rows for name, value in (*row.cells.items(), *row.nested.items()) if is_scores(value)
    }
    for name in free.objects | scored:  # either it counts, or its fields do
        cells, is_mixed = free.pop(name, []), any(isinstance(row.get(name), str) for row in rows)
        if cells and (is_mixed or name in scored or names.names_label(name)):
            free.drop(name)
            free[name] = cells
    for name, cells in list(free.items()):
        is_flag = "multi" in names.words(name) and {cell.casefold() for cell in cells} <= {
            "true",
            "false",
            "0",
            "1",
        }
        if (is_flag or names.names_guess(name)) and (len(free) > 1 or name not in free.flat):
            del free[name]
    for number, name in _numbers_with_names(free, rows, known).items():
        if names.plain(number) == "label" and earlier != number:
            return name
        free.pop(name if earlier == number else number, None)
    is_named = free.any_flat(lambda name: names.names_label(name, True))
    for name in () if is_named else sorted(free.structures.intersection(free.table.columns)):
        if names.names_label(name, True):  # or whatever else repeats would be learned
            raise LikewiseError(
                f"In {free.table.name} the label {name!r} is a nested value. See --label-column."
            )

    def fits(name: str, cells: list[str]) -> bool:
        varies = len(set(cells)) > 1
        if names.names_label(name):
            return varies or (names.names_label(name, surely=True) and (name in free.flat or bool(cells)))
        is_other = is_named or names.is_bookkeeping(name) or (name in free.listed and names.names_reply(name))
        return not is_other and varies and _repeats(cells) and not DATE.fullmatch(cells[0])

    # Being flat is not enough against a nested field with a label's name, and a status has not even that.
    fitting = {name for name, cells in free.items() if fits(name, cells)}
    named = {name for name in fitting if names.names_label(name, True)}
    if all(map(names.names_state, flat := fitting & free.flat)):
        free.flat = named or fitting or free.flat
    elif not any(map(names.names_label, flat)):
        free.flat |= named
    return free.take(
        "label",
        lambda name, _: names.plain(name) == "label",
        lambda name, _: name == earlier,
        lambda name, _: reading.several_labels == "keep" and _is_first_label(name),
        # A lesson's few rows may all have one label, so there a column's name counts for more.
        lambda name, cells: names.names_label(name) and any(cell in known for cell in cells),
        lambda name, _: bool(known) and names.names_label(name),
        fits,
        lambda name, cells: (
            len(free) == 1 and not names.is_bookkeeping(name) and (len(cells) < 20 or _repeats(cells))
        ),
    )


def _numbers_with_names(free: Free, rows: Sequence[Row], known: Collection[str]) -> dict[str, str]:
    """The columns of labels' numbers, each with the one that has their names."""
    about = [name for name in free if names.mentions_label(name) and not names.names_state(name)][:LISTED]
    numeric = [
        name for name in about if free[name] and all(cell.lstrip("-").isdecimal() for cell in free[name])
    ]

    def are_twins(number: str, name: str) -> bool:
        pairs = {(row.text(number), row.text(name)) for row in rows if row.text(number).isdecimal()}
        numbers, labels = {first for first, _ in pairs}, {second for _, second in pairs}
        is_kin = names.stem(number) == names.stem(name)
        is_evident = names.names_label(name, True) and len(labels) > 1 and _repeats(free[name])
        return (is_kin or is_evident) and "" not in labels and 0 < len(pairs) == len(numbers) == len(labels)

    pairs = itertools.product((name for name in numeric if set(known).isdisjoint(free[name])), about)
    return {number: name for number, name in pairs if name not in numeric and are_twins(number, name)}


def text_within(table: Table, rows: Sequence[Row], column: str) -> str:
    """The field that is meant by naming a column of objects."""
    within = [name for name in table.nested if name.startswith(f"{column}.")]
    if not within or any(isinstance(row.get(column), str) for row in rows):
        return column
    return text_column(Free(replace(table, columns=[], nested=within), rows, ()))


def label_within(table: Table, rows: Sequence[Row], column: str) -> str:
    free = Free(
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


def _has_words(cells: list[str]) -> bool:
    return 2 * sum(bool(re.search(r"[^\W\d_]{2}", cell)) for cell in cells) > len(cells)


def _is_prose(cells: list[str]) -> bool:
    return _has_words(cells) and fmean(len(c.split()) for c in cells) >= 3 and not _is_category(cells)


def _is_sentences(cells: list[str]) -> bool:
    """As people's names and dates are not."""
    return (
        _is_prose(cells)
        and not _repeats(cells)
        and 2 * sum(word.islower() for cell in cells for word in cell.split())
        > sum(len(cell.split()) for cell in cells)
    )


def _repeats(cells: list[str]) -> bool:
    return bool(cells) and len(set(cells)) <= 0.7 * len(cells)


def _is_category(cells: list[str]) -> bool:
    return len(set(cells)) <= 0.2 * len(cells) and fmean(len(cell.split()) for cell in cells) <= 4


def listed(columns: Sequence[str], joint: str = ", ") -> str:
    return joint.join(map(repr, columns[:LISTED])) + ", ..." * (len(columns) > LISTED)


def unnumbered(name: str) -> str:
    return names.plain(name).rstrip("0123456789 ")


def _is_first_label(name: str) -> bool:
    return bool(re.search(r"\D1$", name)) and names.names_label(unnumbered(name))
