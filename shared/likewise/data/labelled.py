"""Labelled examples, from files or Python values."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from likewise.core.errors import LikewiseError, describe
from likewise.core.messages import NONE, Argument, Pairs
from likewise.data.columns import Columns, choose_columns, find_column, require_named
from likewise.data.corrections import correct
from likewise.data.example import Example, list_places, require_storable, warn_of
from likewise.data.export_columns import take_hashes
from likewise.data.formats.json_records import records_table
from likewise.data.frames import for_commands, refuse_as_labels, with_parts
from likewise.data.label_lists import as_label_list, described_lines
from likewise.data.label_sets import in_brackets, label_sets, refuse_one_hot
from likewise.data.parents import parents_in
from likewise.data.reading import Reading
from likewise.data.table import Row, Table, as_label
from likewise.privacy.marks import Mark, Private
from likewise.privacy.origins import text_key

log = logging.getLogger(__name__)

Data: TypeAlias = str | Path | Iterable[str | Path] | Iterable[tuple[str, Any] | Mapping[str, Any]]

NO_TEXT, NO_LABEL, SEVERAL, TURNED_DOWN = "no text", "no label", "several labels", "a turned-down label"
TOTAL = re.compile(r"(sub|grand )?total", re.IGNORECASE)
OUTCOMES = {"skip": "left out", "first": "given their first label", "each": "used once for each label"}
AMBIGUOUS = "Masked corrections that fit several texts"


@dataclass
class Labelled:
    private: Private
    marked: list[str]  # the private texts that were given as more than a hash
    withdrawn: list[tuple[str, ...]]  # the hashes of each example that is to be left out
    lessons: set[str]  # the places of the rows that an export gives as taught
    examples: list[Example] = field(default_factory=list)
    faults: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # the places of each kind
    ambiguous: list[str] = field(default_factory=list)  # corrections, each with the rows that it fits

    def warn(self, reading: Reading) -> None:
        for fault, places in self.faults.items():
            log.warning(
                "%s (%s): %s", describe_fault(fault, places, reading), option_for(fault), list_places(places)
            )
        warn_of(self.ambiguous, f"{AMBIGUOUS}, and so correct none (add the id of the row to correct)")


def read_examples(data: Data, reading: Reading | None = None) -> list[Example]:
    """The examples in files, in (text, label) pairs or in requests with a label. Faulty rows are reported."""
    labelled = read_labelled(data, reading := reading or Reading())
    labelled.warn(reading)
    return labelled.examples


def read_labelled(
    data: Data,
    reading: Reading,
    labels: Collection[str] = (),
    language: str = "en",
    elsewhere: Collection[str] = (),
) -> Labelled:
    """A later file's label overrides an earlier one's for the same text.

    With the `labels` of a model to be taught, marks alone will do. They also settle whether a cell such as
    "Billing, Tax" is one label or two. `elsewhere` are the named columns that the unlabelled texts have.
    """
    tables: list[tuple[Table, list[Row]]] = []
    headed, lists, marks, withdrawn, lessons = [], [], [], [], set[str]()
    reading = for_commands(reading) if reading.task == "commands" else reading
    for whole in _tables(data, reading):
        given, hashed = take_hashes(whole)
        may_list = reading.task != "commands" and given.name
        parent = find_column(given, reading.parent_column or reading.known_parent)
        listed = as_label_list(given, labels, not tables, parent) if may_list else None
        table = (with_parts if reading.task == "commands" else refuse_as_labels)(listed or given, reading)
        if listed:
            lists.append(table)
        if given.columns:
            headed.append(given if listed else table)
        tables.append((table, rows := list(table)))
        if table.name and not (rows or any(hashed)):  # as a failed download leaves it
            log.warning("%s holds no row.", table.name)
        marks += hashed.marks
        withdrawn += hashed.withdrawn
        lessons.update(hashed.lessons)
    if headed:
        require_named(headed, reading, elsewhere)
    files: list[tuple[Table, list[Row], Columns]] = []
    earlier_label = None
    for table, rows in (pair for pair in tables if pair[1]):
        columns = choose_columns(
            table,
            rows,
            Reading(known_parent="parent") if table in lists else reading,
            True,
            earlier_label,
            labels,
        )
        files.append((table, rows := [one for row in rows for one in columns.examples_in(row)], columns))
        if table not in lists and any(row.text(column) for column in columns.label for row in rows):
            earlier_label = columns.label[0]
        if table.name:
            log.info("%s", columns.describe(table))
    every_row = [(columns, row) for _, rows, columns in files for row in rows]
    cells = (columns.label_of(row) for columns, row in every_row)
    known = {as_label(one) for cell in cells for one in (cell if isinstance(cell, list) else [cell])} | set(
        labels
    )
    marked = [columns.text_of(row) for columns, row in every_row if not columns.may_quote(row)]
    marks += (mark for text in marked for mark in Mark.all_of(text))
    labelled = Labelled(Private(marks), marked, withdrawn, lessons)
    for table, rows, columns in files:
        if places := [row.place for row in rows if columns.is_turned_down(row)]:
            labelled.faults[TURNED_DOWN] += places
            rows = [row for row in rows if not columns.is_turned_down(row)]
        if reading.several_labels == "keep":
            later = list(_with_all_labels(table.name, rows, columns, labels, reading, labelled.faults))
        else:
            _refuse_groups(table.name, [] if reading.incomplete or labels else rows, columns)
            refuse_one_hot(map(columns.label_of, rows), table.name)
            later = list(_examples(rows, columns, known, labels, reading, labelled.faults))
        if reading.none_label:
            later = [_with_none(one, reading) for one in later]
        labelled.examples, ambiguous = correct(labelled.examples, later, table.name, language)
        labelled.ambiguous += ambiguous
    examples = labelled.examples
    if not examples and not (labels and (labelled.private.hashes or withdrawn)):
        faults = "".join(f" Rows with {kind}: {list_places(own)}." for kind, own in labelled.faults.items())
        source = ", ".join(table.name for table, _ in tables) or "The data"
        raise LikewiseError(
            f"{source} holds no example.{faults}{' See --several-labels.' * (SEVERAL in labelled.faults)}"
        )
    for i, example in enumerate(examples):
        if (example.argument is None) != (examples[0].argument is None):
            raise LikewiseError(f"{example.place}: either every example has an argument, or none has.")
        require_storable(example)
        if example.text in labelled.private:  # marked once, a text is private wherever it stands
            examples[i] = replace(example, quotable=False)
    return labelled


def _with_none(example: Example, reading: Reading) -> Example:
    labels = tuple(label for label in example.labels if label != as_label(reading.none_label))
    return replace(example, labels=labels if reading.several_labels == "keep" else labels or (NONE,))


def describe_fault(fault: str, places: Sequence[str], reading: Reading) -> str:
    outcome = OUTCOMES[reading.several_labels if fault == SEVERAL else "skip"]
    if fault == NO_LABEL and reading.keeps_blanks:
        outcome = "taken as texts to which no label applies"
    return f"Rows with {fault}: {len(places):,}, {outcome}"


def option_for(fault: str) -> str:
    if fault == TURNED_DOWN:
        return "they were rejected, ignored or cancelled"
    return "see --several-labels" if fault == SEVERAL else "see --incomplete"


def _tables(data: Any, reading: Reading) -> list[Table]:
    items = [data] if isinstance(data, str | os.PathLike) else list(data)
    if all(isinstance(item, str | os.PathLike) for item in items):
        return [described_lines(path, reading.encoding) or reading.open(path) for path in map(Path, items)]
    records = [
        {"text": item[0], "label": item[1]} if isinstance(item, tuple | list) and len(item) == 2 else item
        for item in items
    ]
    return [records_table("", lambda: ((f"example {n}", one) for n, one in enumerate(records, start=1)))]


def _examples(
    rows: list[Row],
    columns: Columns,
    known: set[str],
    settled: Collection[str],
    reading: Reading,
    faults: dict[str, list[str]],
) -> Iterator[Example]:
    cells = list(map(columns.label_of, rows))
    # "[urgent]" is a label like any other, unless the column has what can only be a list.
    has_lists = any(
        isinstance(cell, str) and re.fullmatch(r"\[(.*[,'\"].*|[\d ]*)]", cell.strip(), re.S)
        for cell in cells
    )
    wordless = [row for row in rows if not re.search(r"[^\W\d]", columns.text_of(row))]
    sums = {
        row.place for row in wordless if 2 * len(wordless) < len(rows)
    }  # a report's, if they are called so
    for row, cell in zip(rows, cells, strict=True):
        text, whole = columns.text_of(row), reading.several_labels == "whole" or as_label(cell) in settled
        if has_lists and not whole and isinstance(cell, str) and cell.strip().startswith("["):
            cell = cell if (listed := in_brackets(as_label(cell))) is None else listed
        labels = written = _labels(cell, known, whole)
        if text and not labels and columns.is_marked(row):  # it is there only to mark its text
            continue
        if len(labels) == 1 and TOTAL.fullmatch(labels[0]) and row.place in sums:
            text = ""
        fault = NO_TEXT if not text else NO_LABEL if not labels else SEVERAL if len(labels) > 1 else None
        if fault:
            _note(
                row,
                fault,
                action := reading.several_labels if fault == SEVERAL else reading.incomplete,
                faults,
            )
            labels = labels if action == "each" else labels[:1] if action == "first" else []
        fine, id = as_label(row.text(columns.fine_label)), row.text(columns.id)
        for label in labels:
            yield Example(
                text,
                (label,),
                row.place,
                argument_of(row),
                fine or None,
                id or None,
                parts=row.parts,
                kind=row.kind,
                fields=columns.fields_of(row),
                parents=tuple(pair for pair in _parents(row, columns, written) if pair[0] == label),
            )


def _with_all_labels(
    source: str,
    rows: list[Row],
    columns: Columns,
    settled: Collection[str],
    reading: Reading,
    faults: dict[str, list[str]],
) -> Iterator[Example]:
    cells, examples = [columns.label_of(row) for row in rows], []
    for row, cell, labels in zip(rows, cells, label_sets(cells, source, settled), strict=True):
        blank = not (as_label(cell) if len(columns.label) == 1 else any(map(as_label, cell)))
        if not (text := columns.text_of(row)):
            _note(row, NO_TEXT, reading.incomplete, faults)
        elif blank and not columns.is_marked(row):
            _note(row, NO_LABEL, reading.incomplete, faults)
        if text and (not blank or (reading.keeps_blanks and not columns.is_marked(row))):
            id = row.text(columns.id) or None
            example = Example(text, labels, row.place, argument_of(row), id=id, kind=row.kind)
            parents = _parents(row, columns, labels)
            examples.append(replace(example, fields=columns.fields_of(row), parents=parents))
    return iter(examples) if any(len(one.labels) > 1 for one in examples) else _united(examples)


def _parents(row: Row, columns: Columns, labels: Sequence[str]) -> Pairs:
    return (
        parents_in(row.get(columns.parent), labels, columns.label_of(row), row.place)
        if columns.parent
        else ()
    )


def _united(examples: list[Example]) -> Iterator[Example]:
    """Of a file that gives a text a row for each of its labels."""
    rows: dict[object, list[Example]] = defaultdict(list)
    for example in examples:
        rows[text_key(example.text), example.fields].append(example)
    for own in rows.values():
        labels = tuple(sorted({label for example in own for label in example.labels}))
        parents = {label: parent for example in own for label, parent in example.parents}
        yield replace(own[0], labels=labels, parents=tuple(sorted(parents.items())))


def _note(row: Row, fault: str, action: str | None, faults: dict[str, list[str]]) -> None:
    if action == "stop":
        raise LikewiseError(f"{row.place} has {fault}. Correct the row, or {option_for(fault)}.")
    faults[fault].append(row.place)


def _refuse_groups(source: str, rows: Sequence[Row], columns: Columns) -> None:
    """A report names each group in its first row only. Only the user knows if the blanks mean that."""
    cells = [as_label(columns.label_of(row)) for row in rows if not columns.is_marked(row)]
    named = [cell for cell in cells if cell and not TOTAL.fullmatch(cell)]
    if 1 < len(named) == len(set(named)) <= cells.count("") / 2 and cells[0] and not all(cells[: len(named)]):
        raise LikewiseError(
            f"{source} seems to have grouped rows, with each label only in the first of its group. Fill the "
            "labels down, or export the details only. If the other rows have no label, add --incomplete skip."
        )


def _labels(cell: Any, known: set[str], whole: bool) -> list[str]:
    """A cell such as "Billing, Tax" is two labels only if these also stand alone."""
    if isinstance(cell, list | tuple):
        labels = list(dict.fromkeys(filter(None, map(as_label, cell))))
        return ["+".join(sorted(labels))] if whole and labels else labels
    label = as_label(cell)
    parts = _labels(re.split(r"[,;|\n]", cell), known, False) if isinstance(cell, str) else []
    if not whole and len(parts) == 1 and known.issuperset(hashed := label.split("#")) and all(hashed):
        return list(dict.fromkeys(hashed))
    alone = [part in known for part in parts]
    if not whole and len(parts) > 1 and (all(alone) or (any(alone) and "," not in label)):
        return parts
    return [label] if label else []


def argument_of(row: Row) -> Argument | None:
    if not isinstance(argument := row.cells.get("argument"), Mapping | Argument):
        return None
    try:
        return Argument.model_validate(argument)
    except ValidationError as error:
        raise LikewiseError(f"{row.place}: the argument is not valid. {describe(error)}.") from None
