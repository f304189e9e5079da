"""Fields: the categories and numbers that a ticket has beside its text."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from likewise.core.messages import MAX_LABEL_CHARACTERS, Pairs
from likewise.data.table import SURROGATE, as_label
from likewise.kernels.config import FieldConfig

SHARED = 3  # examples that must have a value for it to be learned from, or spoken of
MOST_CODES = 20  # different numbers that are taken for categories
NUMERIC, EDGES, DIGITS = 0.9, 15, 3
NUMBER = re.compile(r"[+-]?[\d.,]+(?:e[+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?")


def values_of(given: Mapping[str, Any] | None, names: Iterable[str]) -> Pairs:
    """As text, and without those that are missing."""
    values = ((name, as_label(given.get(name))) for name in names) if given else ()
    return tuple((name, SURROGATE.sub("", value)[:MAX_LABEL_CHARACTERS]) for name, value in values if value)


def number_in(value: str) -> float | None:
    """As a spreadsheet may show it: "$1,234.50" or "1.234,50 €"."""
    if not NUMBER.fullmatch(bare := re.sub(r"[\s$€£¥%']", "", value.lower())):
        return None
    if "," in bare:
        bare = bare.replace(",", "") if GROUPED.fullmatch(bare) else bare.replace(".", "").replace(",", ".")
    try:
        return number if math.isfinite(number := float(bare)) else None
    except ValueError:
        return None


def rounded(number: float) -> float:
    """Coarse enough that it tells nobody's account or phone."""
    return float(f"{number:.{DIGITS}g}")


def coarse(values: Pairs, fields: Mapping[str, FieldConfig]) -> Pairs:
    """With the numbers rounded. What is no number, in a field of numbers, is missing."""
    numeric = {name for name, field in fields.items() if field.edges}
    numbers = ((name, number_in(value)) for name, value in values if name in numeric)
    kept = ((name, f"{rounded(number):g}") for name, number in numbers if number is not None)
    return tuple(sorted((*kept, *(pair for pair in values if pair[0] not in numeric))))


def category(value: str) -> str:
    """The same for "Pro" and "pro", and for "3" and "3.0"."""
    return value.casefold().removesuffix(".0")


def edges_of(values: list[str]) -> tuple[float, ...]:
    """The quantiles of a field of numbers. One of categories has none."""
    numbers = [rounded(number) for number in map(number_in, values) if number is not None]
    if len(numbers) < NUMERIC * len(values) or len(set(numbers)) <= MOST_CODES:
        return ()
    return tuple(np.unique(np.quantile(numbers, np.linspace(0, 1, EDGES + 2)[1:-1], method="lower")).tolist())


def is_within(some: Pairs, others: Pairs) -> bool:
    """Whether a text with `some` fields may be the one that has the `others`."""
    return {(name, category(value)) for name, value in some} <= {(n, category(v)) for n, v in others}


def agree(some: Pairs, others: Pairs) -> bool:
    """Whether no field has one value here and another there."""
    return is_within(tuple(pair for pair in some if pair[0] in dict(others)), others)
