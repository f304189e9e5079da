"""From a text's scores in the shortlist to its neighbours, compiled."""

from typing import NamedTuple, TypeAlias

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints
from likewise.kernels.compiler import ZERO, Real, compiled, reordered
from likewise.kernels.word_pairs import LEAST, PAIRS, greatest_pairs
from likewise.sparse.payloads import ACTIVE, Neighbours
from likewise.sparse.search.passages import LONG_WORDS, keep_best_passages
from likewise.sparse.search.word_trees import WordTrees, total, tree_terms

OTHERS = 8  # the shortlist for a label that is missing from the text's own
NOT_ASKED = -1
NEVER = np.float32(-np.inf)

Met: TypeAlias = dict[int, tuple[Real, Floats]]  # by landmark, a kernel value and its terms


class Texts(NamedTuple):
    trees: WordTrees
    topics: Floats  # float32 [texts, size]: weighted, so that a dot product is the rest of the kernel
    weight: Real  # the tree kernel's
    fields: Ints  # uint32 [texts, features], with 0 for a missing value
    field_weights: Floats  # float32 [features]


@compiled
def find_neighbours(
    texts: Texts, which: Ints, scores: Floats, about: Ints, landmarks: Texts, classes: Ints, shortlist: int
) -> list[Neighbours]:
    """Of the texts `which`, given their scores [which, landmarks] and the class that each asks about."""
    found = []
    for n, i in enumerate(which):
        met = {-1: (ZERO, np.empty((0, 0), np.float32))}  # the entry only tells the compiler the types
        values = meet(texts, i, landmarks, highest(scores[n], shortlist), met)
        kept = list(highest(values, ACTIVE))
        active, first = len(kept), classes[kept[0]]
        agreed = True
        for one in kept:
            agreed = agreed and classes[one] == first
        if agreed:
            add_nearest(texts, i, landmarks, scores[n], values, classes != first, kept, met)
        if about[n] != NOT_ASKED:
            add_nearest(texts, i, landmarks, scores[n], values, classes == about[n], kept, met)
        found.append(described(texts.trees, i, landmarks, kept, active, met))
    return found


@compiled
def add_nearest(
    texts: Texts,
    i: int,
    landmarks: Texts,
    scores: Floats,
    values: Floats,
    members: Bools,
    kept: list[int],
    met: Met,
) -> None:
    """Keep the nearest of the `members` too, unless one of them is kept already."""
    for one in kept:
        if members[one]:
            return
    nearest = highest(_only(values, members), 1)
    if not len(nearest):
        nearest = highest(meet(texts, i, landmarks, highest(_only(scores, members), OTHERS), met), 1)
    if len(nearest):
        kept.append(nearest[0])


@compiled
def kernel_values(texts: Texts, landmarks: Texts) -> Floats:
    """Against every landmark: float32 [texts, landmarks]."""
    values = np.empty((len(texts.topics), len(landmarks.topics)), np.float32)
    for i in range(values.shape[0]):
        for j in range(values.shape[1]):
            values[i, j] = kernel(texts, i, landmarks, j)[0]
    return values


@compiled
def kernel(a: Texts, i: int, b: Texts, j: int) -> tuple[Real, Floats]:
    """Its value, and the tree kernel's terms in it."""
    terms = tree_terms(a.trees, i, b.trees, j, a.weight)
    value = total(terms) + _dot(a.topics[i], b.topics[j])
    for f, weight in enumerate(a.field_weights):
        if a.fields[i, f] and a.fields[i, f] == b.fields[j, f]:
            value += weight
    return value, terms


@compiled
def tree_parts(texts: Texts, i: int, landmarks: Texts, listed: Ints, count: int) -> Floats:
    """[listed, count]: the tree kernel with each of these landmarks, divided among the text's words."""
    parts, first = np.zeros((len(listed), count), np.float32), texts.trees.node_start[i]
    for k, j in enumerate(listed):
        for node, terms in enumerate(tree_terms(texts.trees, i, landmarks.trees, j, texts.weight)):
            parts[k, texts.trees.words[first + node]] = terms.sum()
    return parts


@compiled
def meet(texts: Texts, i: int, landmarks: Texts, listed: Ints, met: Met) -> Floats:
    """[landmarks]: the values of the listed ones. Their terms are kept for the matching words."""
    values = np.full(len(landmarks.topics), NEVER)
    for j in listed:
        met[j] = kernel(texts, i, landmarks, j)
        values[j] = met[j][0]
    return values


@compiled
def described(
    trees: WordTrees, i: int, landmarks: Texts, kept: list[int], active: int, met: Met
) -> Neighbours:
    count, theirs = len(kept), landmarks.trees
    numbers, similarities = np.empty(count, np.int32), np.empty(count, np.float32)
    pairs, contributions = np.empty((count, PAIRS, 2), np.int32), np.empty((count, PAIRS), np.float32)
    gram = np.empty((active, active), np.float32)
    for k, j in enumerate(kept):
        numbers[k], (similarities[k], terms) = j, met[j]
        long = terms.shape[0] > LONG_WORDS or terms.shape[1] > LONG_WORDS
        if long:
            keep_best_passages(terms, trees, i, theirs, j)
        nodes, parts = greatest_pairs(terms, 1e-4 if long else LEAST)
        for p in range(PAIRS):
            pairs[k, p, 0] = trees.words[trees.node_start[i] + nodes[p, 0]]
            pairs[k, p, 1] = theirs.words[theirs.node_start[j] + nodes[p, 1]]
            contributions[k, p] = parts[p]
        for m in range(k, active):
            gram[k, m] = gram[m, k] = kernel(landmarks, j, landmarks, kept[m])[0]
    unset = np.empty(0, np.float32)  # compiled code knows no defaults
    none, words, akin = np.empty(0, np.int32), np.empty((0, 3), np.int32), np.empty((0, 0), np.bool_)
    return Neighbours(
        numbers,
        similarities,
        gram,
        pairs,
        contributions,
        unset,
        unset,
        none,
        unset,
        words,
        unset,
        akin,
        unset,
        unset,
    )


@compiled
def highest(scores: Floats, count: int) -> Ints:
    """The positions of the highest finite scores, in order. A tie goes to the lower position."""
    found, size, floor = np.empty(min(count, len(scores)) + 1, np.int64), 0, NEVER
    for j in range(len(scores)):
        if scores[j] > floor:
            k = size
            while k and scores[found[k - 1]] < scores[j]:
                found[k], k = found[k - 1], k - 1
            found[k], size = j, min(size + 1, count)
            floor = scores[found[size - 1]] if size == count else NEVER
    return found[:size]


@compiled
def _only(scores: Floats, members: Bools) -> Floats:
    kept = np.empty_like(scores)
    for j in range(len(scores)):
        kept[j] = scores[j] if members[j] else NEVER
    return kept


@reordered
def _dot(a: Floats, b: Floats) -> Real:
    product = ZERO
    for d in range(len(a)):
        product += a[d] * b[d]
    return product
