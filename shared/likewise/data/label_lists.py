"""A list of labels, with or without descriptions. Each name and each description becomes a landmark."""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from likewise.core.messages import NONE
from likewise.core.text_files import TextFile, is_binary
from likewise.data import names
from likewise.data.formats.lines import reader_of
from likewise.data.table import Row, Table, as_label, as_text
from likewise.text.cleaning.sentences import SPOKEN
from likewise.text.masking import mask

MOST_LABELS, LONGEST_NAME = 2_000, 5  # the second in words, in a list without a header
DESCRIBING = ("description", "definition", "meaning", "beschreibung", "\u63cf\u8ff0")
DESCRIBED = re.compile(
    r"(?P<bullet>(?:[-*\u2022]|\d+[.)]) +)?[*`]*(?P<label>[^:,;|\t*`]+)[*`]*"
    r"(?::[*`]* ?(?P<description>[^\t]+)?)?"
)


class Listed(NamedTuple):
    place: str
    label: str
    description: str
    parent: str = ""


def as_label_list(table: Table, known: Collection[str], is_first: bool, parent: str | None) -> Table | None:
    """A row for each name and each description, if the table is such a list.

    `known` are a model's labels, and `parent` is the column of the labels' groups.
    """
    listed = _in_object(table, is_alone=is_first and not known) or _in_rows(table, parent)
    labels = {one.label for one in listed}
    if not 0 < len(listed) == len({(one.label, one.parent) for one in listed}) <= MOST_LABELS:
        return None
    described = [one.description for one in listed if one.description]
    if described and 2 * len(set(described)) <= len(described):  # the columns' names are misleading
        return None
    # A few corrected tickets have a category and a description too.
    if (known or not is_first) and described:
        is_described_first = names.plain(table.columns[0]) in DESCRIBING
        if (
            is_described_first
            or (table.header and len(table.columns) > 2 + bool(parent))
            or not labels.isdisjoint(known)
        ):
            return None
    return Table(
        table.name, ["text", "label", *["parent"] * bool(parent)], lambda: _rows(listed), "a list of labels"
    )


def described_lines(path: Path, encoding: str | None) -> Table | None:
    """A text file of lines such as "refunds: Money back", as a table. A comma there separates no cells."""
    if not path.is_file() or path.suffix.lower() not in (".txt", ".md") or is_binary(path, None):
        return None
    if reader_of(file := TextFile(path, encoding)):
        return None
    lines = [one for one in islice(file.numbered(), MOST_LABELS + 1) if not re.match("#+ ", one[1])]
    found = {number: match for number, line in lines if (match := DESCRIBED.fullmatch(line.strip()))}
    labels = {one["label"] for one in found.values() if _could_name(one["label"])}
    if len(labels) < max(len(lines), 2) or not any(
        one["description"] or one["bullet"] for one in found.values()
    ):
        return None
    rows = [Row(f"{path}, line {number}", one.groupdict("")) for number, one in found.items()]
    return Table(str(path), ["label", "description"], lambda: rows)


def _in_object(table: Table, is_alone: bool) -> list[Listed]:
    """One example alone trains nothing, so there a key such as "question" is a label too."""
    is_column = names.names_label if is_alone else names.is_known
    if table.header or len(table.columns) < 2 or any(map(is_column, table.columns)):
        return []
    if len(rows := [*islice(table, 2)]) != 1 or not all(
        isinstance(v, str | None) for v in rows[0].cells.values()
    ):
        return []
    return [Listed(rows[0].place, as_label(key), as_text(value)) for key, value in rows[0].cells.items()]


def _in_rows(table: Table, parent: str | None) -> list[Listed]:
    describing = next((one for one in table.columns if names.plain(one) in DESCRIBING), None)
    others = [one for one in table.columns if one not in (describing, parent)]
    named = [one for one in others if names.names_label(one) or names.plain(one) == "name"]
    tests = names.names_text, names.names_private, names.names_quotable
    if not others or (len(others) > 1 and not (describing and named)):
        return []
    if (table.header or len(others) > 1) and any(test(one) for one in others for test in tests):
        return []
    column = (named or others)[0]
    rows = (row for row in islice(table, MOST_LABELS + 1) if row.text(column))
    listed = [
        Listed(row.place, as_label(row.get(column)), row.text(describing), row.text(parent)) for row in rows
    ]
    is_plain = not describing and len(listed) > 1
    return listed if named or (is_plain and all(_could_name(one.label) for one in listed)) else []


def _could_name(line: str) -> bool:
    """A short message must not become a label, which is never masked."""
    is_sentence = " " in line and (line[-1] in ".?!" or SPOKEN.search(line))
    return len(line.split()) <= LONGEST_NAME and not is_sentence and mask(line) == line


def _rows(listed: list[Listed]) -> Iterator[Row]:
    for place, label, description, parent in listed:
        if label != NONE and re.search(r"[^\W\d_]", label):
            yield Row(place, {"text": name_of(label), "label": label, "parent": parent}, kind="name")
        if description:
            yield Row(place, {"text": description, "label": label, "parent": parent}, kind="description")


def name_of(label: str) -> str:
    """ "card_arrival" and "CardArrival" as words."""
    if " " in label or not re.search(r"_|[a-z][A-Z]|[./-]", label):
        return label.replace("_", " ")
    return " ".join(names.words(label))
