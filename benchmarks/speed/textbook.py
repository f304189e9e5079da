"""The smoothed partial tree kernel as Moschitti (2006) computes it, compiled: one pair of trees at a time."""

import numba
import numpy as np

from likewise.kernels.forest import Forest

compiled = numba.njit(fastmath=True)


@compiled
def kernel(a: Forest, b: Forest, lam: float, mu: float) -> float:
    """For static vectors, with a threshold of 0 and a terminal factor of 1."""
    delta = np.zeros((len(a.labels), len(b.labels)))
    table = np.zeros((2, len(a.labels) + 1, len(b.labels) + 1))
    for x in a.bottom_up:
        for y in b.bottom_up:
            if a.groups[a.group_of[x]] != b.groups[b.group_of[y]]:
                continue
            sigma = _sigma(a, x, b, y)
            if sigma > 0:
                xs = a.children[a.child_start[x] : a.child_start[x + 1]]
                ys = b.children[b.child_start[y] : b.child_start[y + 1]]
                delta[x, y] = mu * sigma * (lam * lam + _subsequences(delta, xs, ys, lam, table))
    total = 0.0
    for x in a.members:
        for y in b.members:
            total += delta[x, y]
    return total


@compiled
def _sigma(a: Forest, x: int, b: Forest, y: int) -> float:
    if x >= len(a.vectors) or a.labels[x] == b.labels[y]:
        return 1.0
    product = np.float32(0)
    for d in range(a.vectors.shape[1]):
        product += a.vectors[x, d] * b.vectors[y, d]
    return float(product)


@compiled
def _subsequences(delta: np.ndarray, xs: np.ndarray, ys: np.ndarray, lam: float, table: np.ndarray) -> float:
    """One pass over the two lists of children for each length of subsequence."""
    total = 0.0
    for length in range(min(len(xs), len(ys))):
        shorter, own = table[length % 2], table[(length + 1) % 2]
        for i in range(len(xs)):
            for j in range(len(ys)):
                ending_here = delta[xs[i], ys[j]] * (shorter[i, j] if length else 1.0)
                total += ending_here
                own[i + 1, j + 1] = ending_here + lam * (own[i, j + 1] + own[i + 1, j] - lam * own[i, j])
    return total
