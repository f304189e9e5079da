"""Fields: the categories and numbers that a ticket has beside its text."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any
from unicodedata import normalize

import numpy as np

from likewise.core.messages import MAX_LABEL_CHARACTERS, Pairs
from likewise.data.table import SURROGATE, as_label
from likewise.kernels.config import FieldConfig

SHARED = 3  # examples that must have a value for it to be learned from, or spoken of
MOST_CODES = 20  # different numbers that are taken for categories
NUMERIC, EDGES = 0.9, 15
UNIT = re.compile(r"[\s$€£¥%']|\b(?:EUR|USD|GBP|CHF)\b")
NUMBER = re.compile(r"[+-]?[\d.,]+(?:e[+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")


def values_of(given: Mapping[str, Any] | None, names: Iterable[str]) -> Pairs:
    """As text, and without those that are missing."""
    values = ((name, as_label(given.get(name))) for name in names) if given else ()
    return tuple((name, SURROGATE.sub("", value)[:MAX_LABEL_CHARACTERS]) for name, value in values if value)


def number_in(value: str) -> float | None:
    """As a spreadsheet may show it: "$1,234.50" or "1.234,50 EUR"."""
    bare = UNIT.sub("", normalize("NFKC", value)).lower().replace("\N{MINUS SIGN}", "-")
    if not NUMBER.fullmatch(bare):
        return None
    if GROUPED.fullmatch(bare):
        bare = bare.replace(",", "")
    elif "," in bare or (GROUPED.fullmatch(bare.replace(".", ",")) and bare.count(".") > 1):
        bare = bare.replace(".", "").replace(",", ".")
    try:
        return number if math.isfinite(number := float(bare)) else None
    except ValueError:
        return None


def coarse(values: Pairs, fields: Mapping[str, FieldConfig]) -> Pairs:
    """Each number as the upper edge of its range, which is all that counts of it, and tells nobody's account.

    What is no number, in a field of numbers, is missing.
    """
    kept = []
    for name, value in values:
        if not (edges := name in fields and fields[name].edges):
            kept.append((name, value))
        elif (number := number_in(value)) is not None:
            beyond = edges[-1] + (edges[-1] - edges[0] or 1)
            kept.append((name, f"{next((edge for edge in edges if number <= edge), beyond):.12g}"))
    return tuple(sorted(kept))


def category(value: str) -> str:
    """The same for "Pro" and "pro", and for "3" and "3.0"."""
    return normalize("NFKC", value).casefold().removesuffix(".0")


def edges_of(values: list[str]) -> tuple[float, ...]:
    """The quantiles of a field of numbers, each as round as its neighbours allow. Categories have none."""
    numbers = [number for number in map(number_in, values) if number is not None]
    if len(numbers) < NUMERIC * len(values) or len(set(numbers)) <= MOST_CODES:
        return ()
    edges = np.unique(np.quantile(numbers, np.linspace(0, 1, EDGES + 2)[1:-1], method="lower"))
    gaps = np.diff(edges, prepend=-np.inf, append=np.inf)
    rooms = np.minimum(gaps[:-1], gaps[1:]) if len(edges) > 1 else [1]
    rounded = (
        round(float(edge), -math.floor(math.log10(room))) for edge, room in zip(edges, rooms, strict=True)
    )
    return tuple(sorted({float(f"{edge:.12g}") for edge in rounded}))


def is_within(some: Pairs, others: Pairs) -> bool:
    """Whether a text with `some` fields may be the one that has the `others`."""
    return {(name, category(value)) for name, value in some} <= {(n, category(v)) for n, v in others}


def agree(some: Pairs, others: Pairs) -> bool:
    """Whether no field has one value here and another there."""
    return is_within(tuple(pair for pair in some if pair[0] in dict(others)), others)
