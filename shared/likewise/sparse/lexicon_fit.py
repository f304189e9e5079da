"""Fitting the kernel's lexical term, by ridge regression from the examples' features to their labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints, unit
from likewise.core.messages import LONG, Pairs
from likewise.kernels.ridge import SparseRows, fit_ridge
from likewise.model import labels
from likewise.sparse.lexicon import Counts, Lexicon, tf_idf
from likewise.text.instance import Instance

RIDGE = 0.5
# The usual lengths of the topic and of the nearness to the anchors, where words and spellings each have 1.
TOPIC, NEARNESS = 0.5**0.5, 2**0.5
BLURRED_TOPIC = 0.5  # of a text that is long, or has several labels
PARENT = 0.7  # its entry in a profile, where a label has 1
LONG_SHARE = 0.1  # of the examples
SUBJECT = 5  # times that a subject counts
ANCHORS, WORDS_AN_ANCHOR, ANCHOR_SAMPLE, ROUNDS = 500, 10, 20_000, 5
MOST_FEATURES, MOST_WEIGHTS = 200_000, 10_000_000
# With several labels an entry is made 0 or 1 outside this range, so that a set of labels finds its like.
DOUBTFUL = 0.25, 0.55


def are_long(texts: Sequence[str]) -> bool:
    return sum(len(text) > LONG for text in texts) >= LONG_SHARE * len(texts)


def find_anchors(landmarks: Sequence[Instance]) -> Floats:
    """The centres of clusters of their words' contextual vectors, by spherical k-means."""
    words = np.concatenate([one.vectors["contextual"] for one in landmarks])
    words = words[np.random.default_rng(0).permutation(len(words))[:ANCHOR_SAMPLE]].astype(np.float32)
    anchors = words[: min(ANCHORS, 1 + len(words) // WORDS_AN_ANCHOR)]
    for _ in range(ROUNDS):
        members = (words @ anchors.T).argmax(axis=1) == np.arange(len(anchors))[:, None]
        anchors = unit(members.astype(np.float32) @ words)
    return anchors


class FieldRows(NamedTuple):
    """As in sparse/fields.py."""

    features: Ints  # [texts, features]
    scales: Floats  # [features]
    keys: Ints  # those that several landmarks have


def targets_of(label_matrix: Bools, parents: Sequence[Pairs]) -> Floats:
    """[texts, labels + parents]. With the parents, texts of one group are alike whatever their labels."""
    own = [[parent for _, parent in pairs] for pairs in parents]
    return np.hstack([label_matrix, PARENT * labels.label_matrix(own, sorted(set[str]().union(*own)))])


def text_rows(
    texts: Sequence[Counts], landmarks: Sequence[Counts], most: int
) -> tuple[SparseRows, Ints, Floats]:
    """With the features' keys and their IDF. Only the landmarks' are kept, since those may be quoted."""
    # A key that no text is likely to have, for landmarks without a word.
    keys, seen = np.unique(
        np.concatenate([np.zeros(1, np.uint32), *(c.keys for c in landmarks)]), return_counts=True
    )
    kept = np.sort(np.argsort(-seen, kind="stable")[:most])
    keys, idf = keys[kept], (1 + np.log((1 + len(landmarks)) / (1 + seen[kept]))).astype(np.float32)
    places, values = zip(*(tf_idf(text, keys, idf) for text in texts), strict=True)
    rows = np.concatenate(values), np.concatenate(places), np.cumsum([0, *map(len, places)])
    return SparseRows(*rows, len(keys)), keys, idf


def _beside(rows: SparseRows, fields: FieldRows) -> tuple[SparseRows, Floats]:
    """The rows with the fields' features after the words', and the value of each of those."""
    texts, places = np.isin(fields.features, fields.keys).nonzero()
    columns, values = (
        fields.keys.searchsorted(fields.features[texts, places]),
        np.zeros(len(fields.keys), np.float32),
    )
    values[columns], ends = fields.scales[places], rows.starts[texts + 1]
    return SparseRows(
        np.insert(rows.values, ends, values[columns]),
        np.insert(rows.columns, ends, rows.width + columns),
        rows.starts + texts.searchsorted(np.arange(len(rows.starts))),
        rows.width + len(values),
    ), values


def fit_lexicon(
    texts: Sequence[Counts],
    topics: Floats,
    nearness: Floats,
    fields: FieldRows,
    targets: Floats,
    landmarks: Sequence[Counts],
    several: bool,
    long: bool,
) -> Lexicon:
    rows, keys, idf = text_rows(texts, landmarks, min(MOST_FEATURES, MOST_WEIGHTS // targets.shape[1]))
    rows, field_values = _beside(rows, fields)
    spread = np.sqrt(nearness.var(axis=0).sum()) or 1
    lengths = BLURRED_TOPIC if several or long else TOPIC, NEARNESS / spread
    scales = np.repeat(lengths, [topics.shape[1], nearness.shape[1]]).astype(np.float32)
    dense = (scales * np.hstack([topics, nearness])).astype(np.float32)
    low, high = DOUBTFUL if several else (0, 1)
    weights, bias = fit_ridge(rows, dense, (targets - low) / (high - low), RIDGE)
    return Lexicon(
        keys,
        idf,
        weights[: len(keys)].astype(np.float16),
        scales[:, None] * weights[rows.width :],
        bias,
        np.array([1 if several else np.inf], np.float32),
        np.array([SUBJECT], np.int32),
        field_keys=fields.keys,
        field_weights=field_values[:, None] * weights[len(keys) : rows.width],
    )
