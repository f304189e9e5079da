"""A text's fields, as the kernel sees them.

A category is one feature. A number has one for each of its field's edges, which says on what side it lies.
The lexical term learns what each feature says of each label, and a small further term counts the matches.
"""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.core.messages import FieldMatch, Pairs
from likewise.data.fields import SHARED, category, number_in
from likewise.kernels.config import FieldConfig, SimilarityConfig
from likewise.text.instance import Instance

MISSING = 0


def features(values: Pairs, config: SimilarityConfig) -> Ints:
    """uint32 [features]: hashes."""
    given = dict(values)
    each = (_features(name, given.get(name), one) for name, one in config.fields.items() if one.width)
    return np.fromiter(itertools.chain.from_iterable(each), np.uint32)


def _features(name: str, value: str | None, field: FieldConfig) -> list[int]:
    if value and not field.edges:
        return [_hash(name, category(value))]
    if not value or (number := number_in(value)) is None:
        return [MISSING] * field.width
    return [_hash(name, f"{edge} {number > edge}") for edge in field.edges]


def _hash(name: str, feature: str) -> int:
    return zlib.crc32(f"{name}\0{feature}".encode()) | 1


def with_fields(instance: Instance, values: Pairs, config: SimilarityConfig) -> Instance:
    if not config.fields or not len(own := features(values, config)):
        return instance
    return replace(instance, vectors=instance.vectors | {"fields": own[None]})


def features_of(instances: Sequence[Instance]) -> Ints:
    """[instances, features]"""
    if not instances or "fields" not in instances[0].vectors:
        return np.empty((len(instances), 0), np.uint32)
    return np.concatenate([one.vectors["fields"] for one in instances])


def shared_features(rows: Ints) -> Ints:
    """Those that several texts have, sorted."""
    distinct, counts = np.unique(rows[rows != MISSING], return_counts=True)
    return distinct[counts >= SHARED]


def scales(config: SimilarityConfig) -> Floats:
    """[features]: their values for the lexical term, so that a field's squared length is its weight."""
    fields = config.fields.values()
    return np.sqrt(
        [(one.weight or 0) / one.width for one in fields for _ in range(one.width)], dtype=np.float32
    )


def reliance(rows: Ints, classes: Ints, config: SimilarityConfig) -> Floats:
    """[landmarks, features]: the pointwise mutual information of each one's value and label, weighted.

    A text that lacks a field is in doubt where its evidence relies on that field.
    """
    found, shares = np.zeros(rows.shape, np.float32), np.bincount(classes)[classes] / len(classes)
    for place, column in enumerate(rows.T):
        alike, both = _counts(column), _counts(column.astype(np.int64) * (classes.max() + 1) + classes)
        information = np.log((both - 1 + shares) / alike / shares)  # without itself, and smoothed
        found[:, place] = information.clip(min=0) * (column != MISSING)
    weighted: Floats = found * np.minimum(scales(config) ** 2, 1)
    return weighted


def _counts(values: Ints) -> Ints:
    """How often each of them occurs."""
    _, kinds, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[kinds]


def field_matches(
    own: Ints, theirs: Pairs, shown: Pairs, lexical: Floats, config: SimilarityConfig
) -> list[FieldMatch]:
    """`own` are a text's features, and `lexical` their parts of that term with a landmark.

    Of the landmark's fields, `theirs`, only the `shown` ones may be spoken of.
    """
    equal = (own == features(theirs, config)) & (own != MISSING)
    parts, found = lexical + equal * config.field_weights, []
    for name, places in _places(config):
        may_tell = name in dict(shown)
        part = round(float((parts if may_tell else lexical)[places].sum()), 4)
        if (same := may_tell and bool(equal[places].all())) or part:
            found.append(FieldMatch(name=name, same=same, contribution=part))
    return sorted(found, key=lambda one: -one.contribution)


def _places(config: SimilarityConfig) -> Iterator[tuple[str, slice]]:
    end = 0
    for name, field in config.fields.items():
        if field.width:
            yield name, slice(end, end := end + field.width)
