"""Values within values: their dotted names, the examples in a list, and the labels in a structure."""

import ast
import itertools
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Final

from likewise.core.errors import LikewiseError
from likewise.data import names

DEEPEST = 12
NAMING = ("name", "label", "choices", "value", "title", "intent", "category")  # the keys, the likeliest first
LISTS: Final = list | tuple


def fields_in(record: Mapping[str, Any]) -> dict[str, Any]:
    """What is nested in it, by dotted names. A name that leads through a list has a list of values."""
    found: dict[str, Any] = {}

    def enter(value: Any, name: str, listed: bool, depth: int) -> None:
        if isinstance(value, LISTS) and depth < DEEPEST:
            for item in value:
                enter(item, name, True, depth + 1)
        elif isinstance(value, Mapping) and depth < DEEPEST and not _is_span(value):
            for key, part in value.items():
                enter(part, f"{name}.{key}", listed, depth + 1)
        if (
            name in record
            or isinstance(value, LISTS)
            or (isinstance(value, Mapping) and not is_scores(value))
        ):
            return
        found[name] = value if not listed else _added(found.get(name), value)

    for name, value in record.items():
        if isinstance(value, Mapping | LISTS) and name != "argument":
            enter(value, name, False, 0)
    return found


def _added(values: Any, value: Any) -> list[Any]:
    own = values if isinstance(values, list) else []
    own.append(value)
    return own


def one_each(value: Any, name: str, depth: int = 0) -> Iterator[Any]:
    """Copies of a record, in which each list on the way to the field `name` is one of its items."""
    if isinstance(value, LISTS) and value and depth < DEEPEST:
        yield from itertools.chain.from_iterable(one_each(item, name, depth + 1) for item in value)
    elif isinstance(value, Mapping) and (
        key := name if name in value else next((k for k in value if name.startswith(f"{k}.")), None)
    ):
        yield from ({**value, key: own} for own in one_each(value[key], name[len(key) + 1 :], depth + 1))
    else:
        yield {name: value} if name and isinstance(value, str) else value  # a text among objects with texts


def _is_span(value: Mapping[Any, Any]) -> bool:
    """Its label is that of a few words, such as a name, and not the text's."""
    offsets = [str(key) for key, part in value.items() if type(part) is int]
    return all(any(key.startswith(word) for key in offsets) for word in ("start", "end"))


def is_scores(value: Any) -> bool:
    """Whether it gives each label a score, or says yes or no to each."""
    if not (isinstance(value, Mapping) and value) or any(map(names.is_bookkeeping, map(str, value))):
        return False
    scores = [score for score in value.values() if score is not None]
    return bool(scores) and all(isinstance(score, int | float) and 0 <= score <= 1 for score in scores)


def plain_labels(cell: Any, place: str, depth: int = 0) -> Any:
    """A label or a list of them, whatever structure holds them."""
    if (
        isinstance(cell, str) and cell.lstrip("[ ")[:2] in ('{"', "{'") and ":" in cell
    ):  # as a CSV file has it
        with suppress(SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            cell = json.loads(cell) if '{"' in cell else ast.literal_eval(cell)
    if not isinstance(cell, Mapping | LISTS):
        return cell
    if (
        isinstance(cell, LISTS)
        and depth < 3
        and not any(isinstance(item, LISTS) and item[1:] for item in cell)
    ):
        items = (plain_labels(item, place, depth + 1) for item in cell)
        return [label for item in items for label in (item if isinstance(item, list) else [item])]
    if isinstance(cell, Mapping) and (is_scores(cell) or not cell):
        return [label for label, score in cell.items() if score and score >= 0.5]
    if isinstance(cell, Mapping) and depth < 3 and not _is_span(cell):
        if isinstance(score := cell.get("score", cell.get("confidence")), float) and score < 0.5 and depth:
            return []
        if key := next((key for key in NAMING if not isinstance(cell.get(key, 0.0), float)), None):
            return plain_labels(cell[key], place, depth + 1)
    raise LikewiseError(
        f"{place}: the label is a nested value. Name one field of it with --label-column, as in a.b."
    )
