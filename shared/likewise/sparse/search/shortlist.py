"""Short vectors whose dot product stands in for the sparse kernel, so that few landmarks need to meet it.

The SPTK's first-order term, the sum of (p·q)² over all pairs of words, is the dot product of two texts'
Σ p pᵀ. That matrix and the text's topic are its features. Their leading principal components are its key.
"""

import hashlib
import itertools
from collections.abc import Iterator

import numpy as np

from likewise.core.arrays import Floats, Ints, unit
from likewise.kernels.compiler import compiled
from likewise.kernels.vectors import linear_kernel
from likewise.sparse.search.neighbours import Texts
from likewise.sparse.search.word_trees import WordTrees

KEY_DIMENSIONS = 256
BASIS_SAMPLE = 2_048  # landmarks


def features(texts: Texts, which: Ints) -> Floats:
    """[which, d (d + 1) / 2 + the topics' size]."""
    return np.hstack([np.sqrt(texts.weight) * unit(_second_moments(texts.trees, which)), texts.topics[which]])


def digests(texts: Texts) -> Iterator[bytes]:
    """For each text, a hash of all that its features are made of."""
    for topic, (start, end) in zip(texts.topics, itertools.pairwise(texts.trees.node_start), strict=True):
        yield hashlib.sha256(topic.tobytes() + texts.trees.vectors[start:end].tobytes()).digest()


def principal_directions(sample: Floats) -> Floats:
    """float16 [at most KEY_DIMENSIONS, features]. With few landmarks they span them all, and lose nothing."""
    values, vectors = np.linalg.eigh((sample @ sample.T).astype(np.float64))
    leading = vectors[:, values > 1e-6 * values[-1]][:, -KEY_DIMENSIONS:]
    return unit(leading.T.astype(np.float32) @ sample).astype(np.float16)


def keys(rows: Floats, basis: Floats) -> Floats:
    """Of unit length, so that a text always finds itself, however little of it the basis holds."""
    return unit(linear_kernel(rows, basis))


@compiled
def _second_moments(trees: WordTrees, which: Ints) -> Floats:
    """The upper triangle of each tree's Σ p pᵀ, scaled to have the whole matrix's dot products."""
    d = trees.vectors.shape[1]
    moments = np.zeros((len(which), d * (d + 1) // 2), np.float32)
    for k, tree in enumerate(which):
        for p in trees.vectors[trees.node_start[tree] : trees.node_start[tree + 1]]:
            start = 0
            for i in range(d):
                row, rest, scale = (
                    moments[k, start + 1 : start + d - i],
                    p[i + 1 :],
                    np.float32(2**0.5) * p[i],
                )
                moments[k, start] += p[i] * p[i]
                for j in range(len(row)):
                    row[j] += scale * rest[j]
                start += d - i
    return moments
