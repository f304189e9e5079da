"""A list of labels, with or without descriptions. Each name and each description becomes a landmark."""

import re
from collections.abc import Iterator
from itertools import islice

from likewise.core.messages import NONE
from likewise.data import names
from likewise.data.table import Row, Table, as_label, as_text

MOST_LABELS, LONGEST_NAME = 2_000, 8  # the second in words
DESCRIBING = ("description", "definition", "meaning")


def as_label_list(table: Table) -> Table | None:
    """A row for each name and each description, if the table is such a list."""
    if (
        len(table.columns) > 1 and len(first := [*islice(table, 2)]) == 1 and not table.header
    ):  # an object of descriptions
        is_plain = all(isinstance(cell, str) for cell in first[0].cells.values())
        is_list = is_plain and not any(map(names.is_known, table.columns))
        listed = [(first[0].place, as_label(k), as_text(v)) for k, v in first[0].cells.items()] * is_list
    else:
        listed = _listed(table)
    labels = [label for _, label, _ in listed]
    if len(set(labels)) < max(len(labels), 1) or len(labels) > MOST_LABELS:
        return None
    return Table(table.name, ["text", "label"], lambda: _rows(listed), "a list of labels") if listed else None


def _listed(table: Table) -> list[tuple[str, str, str]]:
    """Each label with its place and its description."""
    describing = [one for one in table.columns if names.plain(one) in DESCRIBING]
    others = [one for one in table.columns if one not in describing]
    if len(others) != 1 or len(describing) > 1 or (names.names_text(others[0]) and table.header):
        return []
    rows = [row for row in islice(table, MOST_LABELS + 1) if row.text(others[0])]
    listed = [(r.place, as_label(r.get(others[0])), r.text(next(iter(describing), None))) for r in rows]
    is_named = names.names_label(others[0]) or names.plain(others[0]) == "name"
    are_names = all(
        len(name_of(one).split()) <= LONGEST_NAME and one[-1] not in ".?!" for _, one, _ in listed
    )
    return listed if is_named or (are_names and not describing and len(listed) > 1) else []


def _rows(listed: list[tuple[str, str, str]]) -> Iterator[Row]:
    for place, label, description in listed:
        if label != NONE and re.search(r"[^\W\d_]", label):
            yield Row(place, {"text": name_of(label), "label": label}, kind="name")
        if description:
            yield Row(place, {"text": description, "label": label}, kind="description")


def name_of(label: str) -> str:
    """ "card_arrival" and "CardArrival" as words."""
    if " " in label or not re.search(r"_|[a-z][A-Z]|[./-]", label):
        return label.replace("_", " ")
    return " ".join(names.words(label))
