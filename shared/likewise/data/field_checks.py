"""Fields that a model should not learn from."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from likewise.data import names
from likewise.data.example import Example, warn_of
from likewise.data.fields import category, edges_of
from likewise.kernels.config import FieldConfig

UNIQUE, FEWEST = 0.9, 10  # the share of an id's values that differ; and the values needed to judge
TELLING = 0.95  # the share of the labels that a field gives away


def columns_of(examples: Sequence[Example]) -> dict[str, list[tuple[str, str]]]:
    """For each field, the value and the label of the examples that have it."""
    found = defaultdict[str, list[tuple[str, str]]](list)
    for example in examples:
        for name, value in example.fields:
            found[name].append((category(value), example.label))
    return {name: own for name, own in found.items() if len(own) >= FEWEST}


def warn_of_dropped_values(examples: Sequence[Example], fields: Mapping[str, FieldConfig]) -> None:
    """By their places, since they may be personal."""
    for name in (name for name, field in fields.items() if field.weight != 0):
        dropped = (one for one in examples if name in dict(one.fields).keys() - dict(one.as_stored.fields))
        cause = "are no number" if fields[name].edges else "look personal (see --mask-exempt)"
        warn_of([one.place for one in dropped], f"Values of {name!r} that {cause}, and count as missing")


def is_id(name: str, column: Sequence[tuple[str, str]]) -> bool:
    """An amount's values differ too, so numbers must also be called an id, or be whole and never repeat."""
    values = [value for value, _ in column]
    if len(set(values)) < UNIQUE * len(values):
        return False
    is_serial = len(set(values)) == len(values) and all(map(str.isdecimal, values))
    return not edges_of(values) or is_serial or names.words(name)[-1:] in (["id"], ["number"], ["no"], ["#"])


def gives_label_away(column: Sequence[tuple[str, str]]) -> bool:
    """Whether the other examples with an example's value nearly always have its label."""
    labels = defaultdict[str, Counter[str]](Counter)
    for value, label in column:
        labels[value][label] += 1
    shared = [own for own in labels.values() if own.total() > 1]
    count, right = sum(own.total() for own in shared), sum(max(own.values()) for own in shared)
    commonest = max(Counter(label for _, label in column).values())
    return 2 * count > len(column) and right >= TELLING * count and commonest < TELLING * len(column)
