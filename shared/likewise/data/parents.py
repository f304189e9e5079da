"""Parents: the groups that labels stand under. A label's name may stand under several."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from likewise.core.errors import BadExample
from likewise.core.messages import NONE, Pairs
from likewise.data.example import Example
from likewise.data.label_sets import COMMA, DIVIDER, in_brackets
from likewise.data.table import as_label, as_text


def parents_in(cell: Any, labels: Sequence[str], label_cell: Any, place: str) -> Pairs:
    """A row has one parent for all its labels, or one for each in the order of its `label_cell`."""
    if isinstance(cell, Mapping):
        return tuple((label, own) for label in labels if (own := as_label(cell.get(label))))
    names = _names(cell, len(labels))
    if len(names) not in (1, len(labels)) and labels and any(names):
        raise BadExample(place, f"it has {len(labels)} labels and {len(names)} parents. Give one for each.")
    written = as_label(label_cell)
    ordered = sorted(labels, key=lambda label: _position(label, written))
    return tuple(sorted(pair for pair in zip(ordered, names * len(labels), strict=False) if pair[1]))


def _names(cell: Any, count: int) -> list[str]:
    """A comma divides them only where that gives one for each label, and has no "and" or "or" after it."""
    names = cell if isinstance(cell, list | tuple) else in_brackets(text := as_text(cell))
    if names is None:
        names = DIVIDER.split(text) if count > 1 else [text]
        if (
            len(names) == 1
            and len(parts := COMMA.split(text)) == count
            and not re.search(", (and|or) ", text)
        ):
            names = parts
    return list(map(as_label, names))


def _position(label: str, written: str) -> int:
    found = re.search(rf"(?:^|[^\w\s-]) ?{re.escape(label)} ?(?:$|[^\w\s-])", written)
    return found.start() if found else written.find(label)


def by_label(pairs: Iterable[Pairs]) -> dict[str, list[str]]:
    """The parents of each label that has any."""
    found = defaultdict[str, list[str]](list)
    for label, parent in sorted({pair for own in pairs for pair in own}):
        found[label].append(parent)
    return dict(found)


def with_parents(examples: Sequence[Example], known: Mapping[str, list[str]] | None = None) -> list[Example]:
    """An example that does not name its label's parent gets the one that is `known`, or that others name."""
    given = by_label(tuple(pair for pair in one.parents if pair[0] in one.labels) for one in examples)
    every = given | dict(known or {})

    def parents(example: Example) -> Iterable[tuple[str, str]]:
        own = dict(example.parents)
        for label in (one for one in example.labels if one in every and one != NONE):
            if label not in own and len(every[label]) > 1:
                listed = " and ".join(map(repr, every[label]))
                raise BadExample(example.place, f"{label!r} stands under {listed}. Give its parent.")
            yield label, own.get(label, every[label][0])

    return [replace(one, parents=tuple(parents(one))) if every or one.parents else one for one in examples]


def true_parents(labels: Iterable[str], given: Pairs, known: Mapping[str, list[str]]) -> set[str]:
    """Those that count as right for a text with these labels."""
    own = dict(given)
    return {parent for label in labels for parent in ([own[label]] if label in own else known.get(label, ()))}
