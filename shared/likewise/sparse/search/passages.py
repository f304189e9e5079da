"""Which sentence of a long text, and which of a landmark, most of their tree kernel comes from."""

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.kernels.compiler import compiled
from likewise.sparse.search.word_trees import WordTrees

LONG_WORDS = 45  # shorter texts are cited whole
PADDING = 4  # words that each sentence is taken to have besides, or "Thanks" would be the best match


@compiled
def keep_best_passages(terms: Floats, a: WordTrees, i: int, b: WordTrees, j: int) -> None:
    """Zero the `terms` [nodes, nodes] outside the pair of sentences that gives the most for its length."""
    (rows, own_sizes), (columns, other_sizes) = _sentences(a, i), _sentences(b, j)
    sums = np.zeros((len(own_sizes), len(other_sizes)))
    for x in range(len(rows)):
        for y in range(len(columns)):
            sums[rows[x], columns[y]] += (
                terms[x, y] ** 2
            )  # so that many faint matches do not outweigh a clear one
    for s in range(len(own_sizes)):
        for t in range(len(other_sizes)):
            sums[s, t] /= np.sqrt((own_sizes[s] + PADDING) * (other_sizes[t] + PADDING))
    own, other = divmod(sums.argmax(), len(other_sizes))
    for x in range(len(rows)):
        for y in range(len(columns)):
            if rows[x] != own or columns[y] != other:
                terms[x, y] = 0


@compiled
def _sentences(trees: WordTrees, i: int) -> tuple[Ints, Ints]:
    """Each node's sentence, which is that of its root, and each sentence's size."""
    parents, count = trees.parents[trees.node_start[i] : trees.node_start[i + 1]], 0
    sentences, sizes = np.empty(len(parents), np.int64), np.zeros(len(parents), np.int64)
    for x in range(len(parents) - 1, -1, -1):
        if parents[x] < len(parents):
            sentences[x] = sentences[parents[x]]
        else:
            sentences[x], count = count, count + 1
        sizes[sentences[x]] += 1
    return sentences, sizes[:count]
