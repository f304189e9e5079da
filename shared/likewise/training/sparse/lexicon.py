"""Fitting the kernel's lexical term, by ridge regression from the examples' features to their labels."""

from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Bools, Floats
from likewise.network.lexicon import Counts, Lexicon, tf_idf

RIDGE = 0.5
TOPIC = 0.5**0.5  # the topic's length, where the words and the spellings each have 1
MOST_FEATURES, MOST_WEIGHTS = 200_000, 10_000_000
# With several labels an entry is made 0 or 1 outside this range, so that a set of labels finds its like.
DOUBTFUL = 0.25, 0.55


def fit_lexicon(
    texts: Sequence[Counts], topics: Floats, carried: Bools, landmarks: Sequence[Counts], several: bool
) -> Lexicon:
    """`carried` is [texts, labels]. Only the landmarks' features are kept, since those may be quoted."""
    from scipy import sparse
    from sklearn.linear_model import Ridge

    # A key that no text is likely to have, for landmarks without a word.
    keys, seen = np.unique(
        np.concatenate([np.zeros(1, np.uint32), *(c.keys for c in landmarks)]), return_counts=True
    )
    kept = np.sort(np.argsort(-seen, kind="stable")[: min(MOST_FEATURES, MOST_WEIGHTS // carried.shape[1])])
    keys, idf = keys[kept], (1 + np.log((1 + len(landmarks)) / (1 + seen[kept]))).astype(np.float32)
    places, values = zip(*(tf_idf(text, keys, idf) for text in texts), strict=True)
    rows = np.concatenate(values), np.concatenate(places), np.cumsum([0, *map(len, places)])
    words = sparse.csr_matrix(rows, shape=(len(texts), len(keys)))
    features = sparse.hstack([words, TOPIC * topics.astype(np.float32)], "csr")
    low, high = DOUBTFUL if several else (0, 1)
    ridge = Ridge(RIDGE, solver="sparse_cg", tol=1e-3).fit(features, (carried - low) / (high - low))
    weights = np.atleast_2d(ridge.coef_).T.astype(np.float32, order="C")
    return Lexicon(
        keys,
        idf,
        weights[: len(keys)].astype(np.float16),
        TOPIC * weights[len(keys) :],
        np.atleast_1d(ridge.intercept_).astype(np.float32),
        np.array([1 if several else np.inf], np.float32),
    )
