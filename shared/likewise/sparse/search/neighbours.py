"""From a text's scores in the shortlist to its neighbours, compiled."""

from typing import NamedTuple, TypeAlias

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints
from likewise.kernels.compiler import ZERO, Real, compiled, reordered
from likewise.kernels.word_pairs import LEAST, PAIRS, greatest_pairs
from likewise.sparse.payloads import ACTIVE
from likewise.sparse.search.passages import LONG_WORDS, keep_best_passages
from likewise.sparse.search.word_trees import WordTrees, total, tree_terms

OTHERS = 8  # the shortlist for a label that is missing from the text's own
NOT_ASKED = -1
NEVER = np.float32(-np.inf)

Met: TypeAlias = tuple[int, Real, Floats]  # a landmark, its kernel value, and the tree kernel's terms in that
# The first five fields of Neighbours, and each word's part of the tree kernel [landmarks, words].
Found: TypeAlias = tuple[Ints, Floats, Floats, Ints, Floats, Floats]


class Texts(NamedTuple):
    trees: WordTrees
    topics: Floats  # float32 [texts, size]: weighted, so that a dot product is the rest of the kernel
    weight: Real  # the tree kernel's
    fields: Ints  # uint32 [texts, features], with 0 for a missing value
    field_weights: Floats  # float32 [features]


@compiled
def find_neighbours(
    texts: Texts, which: Ints, scores: Floats, about: Ints, landmarks: Texts, classes: Ints, shortlist: int
) -> list[Found]:
    """Of the texts `which`, given their scores [which, landmarks] and the class that each asks about."""
    found = []
    for n, i in enumerate(which):
        met = meet(texts, i, landmarks, highest(scores[n], shortlist))
        kept = met[:ACTIVE]
        active = len(kept)
        add_nearest(texts, i, landmarks, scores[n], classes != classes[kept[0][0]], kept, met)
        if about[n] != NOT_ASKED:
            add_nearest(texts, i, landmarks, scores[n], classes == about[n], kept, met)
        found.append(described(texts.trees, i, landmarks, kept, active))
    return found


@compiled
def add_nearest(
    texts: Texts, i: int, landmarks: Texts, scores: Floats, members: Bools, kept: list[Met], met: list[Met]
) -> None:
    """Keep the nearest of the `members` too, unless one of them is kept already."""
    for j, _, _ in kept:
        if members[j]:
            return
    nearest = [one for one in met if members[one[0]]]
    if not nearest:
        nearest = meet(texts, i, landmarks, highest(_only(scores, members), OTHERS))
    kept.extend(nearest[:1])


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
    return _with_rest(total(terms), a, i, b, j), terms


@compiled
def _with_rest(of_trees: Real, a: Texts, i: int, b: Texts, j: int) -> Real:
    value = of_trees + _dot(a.topics[i], b.topics[j])
    for f, weight in enumerate(a.field_weights):
        if a.fields[i, f] and a.fields[i, f] == b.fields[j, f]:
            value += weight
    return value


@compiled
def meet(texts: Texts, i: int, landmarks: Texts, listed: Ints) -> list[Met]:
    """The listed landmarks, the nearest first. A tie goes to the lower number."""
    met, values = [], np.empty(len(listed), np.float32)
    for k, j in enumerate(np.sort(listed)):
        values[k], terms = kernel(texts, i, landmarks, j)
        met.append((j, values[k], terms))
    return [met[k] for k in highest(values, len(values))]


@compiled
def described(trees: WordTrees, i: int, landmarks: Texts, kept: list[Met], active: int) -> Found:
    count, theirs, words = len(kept), landmarks.trees, trees.words[trees.node_start[i] :]
    numbers, similarities = np.empty(count, np.int32), np.empty(count, np.float32)
    pairs, contributions = np.empty((count, PAIRS, 2), np.int32), np.empty((count, PAIRS), np.float32)
    gram, by_word = np.empty((active, active), np.float32), np.zeros((count, trees.lengths[i]), np.float32)
    for k, (j, value, terms) in enumerate(kept):
        numbers[k], similarities[k] = j, value
        for x in range(terms.shape[0]):
            by_word[k, words[x]] = total(terms[x])
        long = terms.shape[0] > LONG_WORDS or terms.shape[1] > LONG_WORDS
        if long:
            keep_best_passages(terms, trees, i, theirs, j)
        nodes, parts = greatest_pairs(terms, 1e-4 if long else LEAST)
        for p in range(PAIRS):
            pairs[k, p, 0] = words[nodes[p, 0]]
            pairs[k, p, 1] = theirs.words[theirs.node_start[j] + nodes[p, 1]]
            contributions[k, p] = parts[p]
        if k < active:  # a tree's normalised kernel with itself is known
            gram[k, k] = _with_rest(landmarks.weight if theirs.norms[j] else ZERO, landmarks, j, landmarks, j)
        for m in range(k + 1, active):
            gram[k, m] = gram[m, k] = kernel(landmarks, j, landmarks, kept[m][0])[0]
    return numbers, similarities, gram, pairs, contributions, by_word


@compiled
def highest(scores: Floats, count: int) -> Ints:
    """The positions of the highest finite scores, in order. A tie goes to the lower position."""
    found, values = np.empty(count + 1, np.int64), np.empty(count + 1, np.float32)
    size, floor = 0, NEVER
    for j, score in enumerate(scores):
        if score > floor:
            k = size
            while k and values[k - 1] < score:
                found[k], values[k], k = found[k - 1], values[k - 1], k - 1
            found[k], values[k], size = j, score, min(size + 1, count)
            floor = values[size - 1] if size == count else NEVER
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
