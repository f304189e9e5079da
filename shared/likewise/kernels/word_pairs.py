"""The pairs of words that most of a tree kernel's value comes from."""

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.kernels.compiler import compiled

PAIRS = 5
SMALLEST = 0.2  # of the greatest pair's contribution
LEAST = 1e-3


@compiled
def greatest_pairs(terms: Floats, least: float = LEAST) -> tuple[Ints, Floats]:
    """The greatest of terms [words, other words], each word in one pair at most. It overwrites `terms`.

    Returns the positions [PAIRS, 2] and the contributions [PAIRS], which are 0 after the last pair. The
    first positions are those of the greatest term, however small it is.
    """
    pairs, contributions = np.zeros((PAIRS, 2), np.int32), np.zeros(PAIRS, terms.dtype)
    floor = max(SMALLEST * terms.max(), least)
    for k in range(PAIRS):
        i, j = divmod(terms.argmax(), terms.shape[1])
        pairs[k, 0], pairs[k, 1] = i, j
        if terms[i, j] < floor:
            break
        contributions[k] = terms[i, j]
        terms[i, :] = terms[:, j] = 0
    return pairs, contributions
