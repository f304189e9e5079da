"""The cells of a column in which each row has any number of labels."""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.data.example import joined
from likewise.data.table import as_label, as_text

DIVIDER, COMMA = re.compile(r"[;\uff1b|\n]"), re.compile(r"[,\uff0c\u3001]")
DOUBTFUL = re.compile(rf"{COMMA.pattern}| \+ |(?<=\w)#(?=\w)")  # these may as well be part of a label
BRACKETS = re.compile(
    r"\[([^][]*|\s*['\"].*['\"]\s*)]|\{([^{}]*)}|\((\s*['\"].*|[\d, ]*)\)|set\(()\)", re.DOTALL
)
ITEM = re.compile(r"""(['"])(?:\\.|(?!\1).)*\1|[^\s,][^,]*""", re.DOTALL)


def label_sets(cells: Sequence[Any], source: str, settled: Collection[str] = ()) -> list[tuple[str, ...]]:
    """Each cell's labels, sorted. Commas always divide only in a file that has no other divider.

    A cell that is just one `settled` label is not divided.
    """
    listed = [cell if isinstance(cell, list | tuple) else in_brackets(as_text(cell)) for cell in cells]
    listed = [
        [one] if (one := as_label(cell)) in settled else own for cell, own in zip(cells, listed, strict=True)
    ]
    refuse_one_hot(listed, source)
    divided = [
        _clean(DIVIDER.split(as_text(cell))) if own is None else []
        for cell, own in zip(cells, listed, strict=True)
    ]
    if all(len(own) < 2 for own in divided):
        divided = [_clean(part for label in own for part in COMMA.split(label)) for own in divided]
    sets = [{*own, *_clean(items or ())} - {joined(())} for own, items in zip(divided, listed, strict=True)]
    known = set(settled).union(*sets)
    parts = {
        label: own
        for label in known.difference(settled)
        if known.issuperset(own := _clean(DOUBTFUL.split(label)))
    }
    return [tuple(sorted({part for label in own for part in parts.get(label) or [label]})) for own in sets]


def refuse_one_hot(cells: Iterable[Any], source: str) -> None:
    listed = (cell if isinstance(cell, list | tuple) else in_brackets(as_text(cell)) or () for cell in cells)
    if any(len(own) > 2 and {*map(as_label, own)} == {"0", "1"} for own in listed):
        raise LikewiseError(
            f"{source} has lists of zeros and ones as labels. List the labels' names instead."
        )


def _clean(labels: Any) -> list[str]:
    return list(filter(None, map(as_label, labels)))


def in_brackets(cell: str) -> list[str] | None:
    """The items, if it is a list as Python, NumPy, JSON or PostgreSQL writes one."""
    if not (found := BRACKETS.fullmatch(cell)):
        return None
    items = found[found.lastindex or 0]
    if re.fullmatch(r"[\d\s]*", items):
        return items.split()
    return [_unquoted(item[0]) if item[1] else item[0] for item in ITEM.finditer(items)]


def _unquoted(item: str) -> str:
    with suppress(SyntaxError, ValueError):
        if "\\" in item:  # JSON writes a character beyond 16 bits as two
            return str(ast.literal_eval(item)).encode("utf-16", "surrogatepass").decode("utf-16")
    return item[1:-1]
