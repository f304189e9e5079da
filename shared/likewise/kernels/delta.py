"""The tree kernels' recursions, compiled: one tree `a` against all the trees of a forest `b`.

K(A, B) is the sum of Δ(x, y) over the nodes x of A and y of B. Each kernel fills a table of Δ, float32
[nodes of a, nodes of b], from the leaves up. Nothing depends on any other text, so a value is the same to
the last bit in every batch.
"""

from typing import TypeAlias

import numba
import numpy as np

from likewise.arrays import Floats, Ints
from likewise.kernels.forest import Forest

compiled = numba.njit(nogil=True, cache=True)
# A sum is only vectorised if it may be reordered. Not all of fastmath: an overflow must stay infinite.
reordered = numba.njit(nogil=True, cache=True, fastmath={"reassoc", "contract"})
Real: TypeAlias = np.float32
ZERO, ONE = np.float32(0), np.float32(1)


@compiled
def partial_tree_delta(
    a: Forest, b: Forest, lam: Real, mu: Real, tau: Real, theta: Real, sharpness: int, static: bool
) -> Floats:
    """PTK, SPTK and CSPTK, which differ in σ only.

    Δ(x, y) = μ σ (λ² + the sum over pairs of child subsequences of λ^gaps × the product of their Δ).
    """
    peers = _peers(a, b)
    delta = _sigma(a, b, peers, static)  # each σ is overwritten by its Δ
    scratch = np.empty((5, max(len(b.labels), len(b.columns))), np.float32)
    for x in a.bottom_up:
        h = peers[a.group_of[x]]
        if h < 0:
            continue
        row, power = delta[x, b.group_start[h] : b.group_start[h + 1]], scratch[0]
        for y in range(len(row)):
            sigma = row[y] if row[y] >= theta else ZERO
            power[y], row[y] = sigma, sigma
        for _ in range(sharpness - 1):
            for y in range(len(row)):
                row[y] *= power[y]
        children = a.children[a.child_start[x] : a.child_start[x + 1]]
        column_start = b.column_start[b.first_column[h] : b.first_column[h + 1] + 1]
        sums = _subsequences(delta, children, b.columns, column_start, lam, scratch)
        for y in range(len(sums)):
            row[y] = mu * row[y] * (lam * lam + sums[y]) if row[y] else ZERO
        leaves = row[len(sums) :]
        for y in range(len(leaves)):
            leaves[y] *= mu * lam * lam * tau
    return delta


@compiled
def _subsequences(
    delta: Floats, children: Ints, columns: Ints, column_start: Ints, lam: Real, scratch: Floats
) -> Floats:
    """The sum over subsequences, between one node's `children` and those of each inner node of a group.

    The innermost loops run across the group's nodes, which the compiler turns into SIMD.
    """
    nodes = column_start[1] - column_start[0] if len(children) and len(column_start) > 1 else 0
    sums: Floats = scratch[0][:nodes]
    if nodes == 0:
        return sums
    first = column_start[0]
    columns = columns[first : column_start[-1]]
    before, left = scratch[1][:nodes], scratch[2][:nodes]
    all_matches, all_above = scratch[3][: len(columns)], scratch[4][: len(columns)]
    sums.fill(ZERO)
    all_above.fill(ZERO)
    # A subsequence pair that ends at children (i, j) is that pair alone, or extends one that ended before
    # both. `above` sums those that end at or before (i − 1, j), with λ for each child skipped.
    for i in children:
        child_delta = delta[i]
        for edge in range(len(columns)):
            all_matches[edge] = child_delta[columns[edge]]
        before.fill(ZERO)
        left.fill(ZERO)
        for j in range(len(column_start) - 1):
            start, end = column_start[j] - first, column_start[j + 1] - first
            matches, above = all_matches[start:end], all_above[start:end]
            for y in range(len(matches)):
                ending_here, earlier = matches[y] * (ONE + before[y]), above[y]
                in_row = ending_here + lam * left[y]
                sums[y] += ending_here
                before[y], left[y], above[y] = earlier, in_row, in_row + lam * earlier
    return sums


@compiled
def subtree_delta(a: Forest, b: Forest, lam: Real, s: Real, include_leaves: bool) -> Floats:
    """STK (s = 0) and SSTK (s = 1).

    Δ(x, y) = λ Π (s + Δ of the children) where the productions agree, as they do within a group.
    """
    peers = _peers(a, b)
    delta = np.zeros((len(a.labels), len(b.labels)), np.float32)
    for x in a.bottom_up:
        start, end = _span(b, peers[a.group_of[x]])
        for y in range(start, end):
            product = ONE if include_leaves or not _is_leaf(a, x) else ZERO
            for k in range(a.child_start[x + 1] - a.child_start[x]):
                x_child, y_child = a.children[a.child_start[x] + k], b.children[b.child_start[y] + k]
                if not (_is_leaf(a, x_child) and _is_leaf(b, y_child)):
                    product *= s + delta[x_child, y_child]
            delta[x, y] = lam * product
    return delta


@reordered
def dot_products(a: Floats, b: Floats, out: Floats) -> None:
    """out = a bᵀ, in float32. BLAS would round differently from one shape or thread count to the next."""
    # In tiles of four by two, since loads are the bottleneck. At an edge, the last row is taken again.
    for y0 in range(0, len(b), 2):
        y1 = min(y0 + 1, len(b) - 1)
        for x0 in range(0, len(a), 4):
            x1, x2, x3 = min(x0 + 1, len(a) - 1), min(x0 + 2, len(a) - 1), min(x0 + 3, len(a) - 1)
            s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = ZERO
            for d in range(a.shape[1]):
                a0, a1, a2, a3, u, v = a[x0, d], a[x1, d], a[x2, d], a[x3, d], b[y0, d], b[y1, d]
                s0, s1, s2, s3 = s0 + a0 * u, s1 + a1 * u, s2 + a2 * u, s3 + a3 * u
                t0, t1, t2, t3 = t0 + a0 * v, t1 + a1 * v, t2 + a2 * v, t3 + a3 * v
            out[x0, y0], out[x1, y0], out[x2, y0], out[x3, y0] = s0, s1, s2, s3
            out[x0, y1], out[x1, y1], out[x2, y1], out[x3, y1] = t0, t1, t2, t3


@compiled
def _peers(a: Forest, b: Forest) -> Ints:
    """For each group of a, the same group in b, or −1: int32 [groups]."""
    peers = np.full(len(a.groups), -1, np.int32)
    for g in range(len(a.groups)):
        for h in range(len(b.groups)):
            if a.groups[g] == b.groups[h]:
                peers[g] = h
    return peers


@compiled
def _span(forest: Forest, group: int) -> tuple[np.uint32, np.uint32]:
    """The start and end of a group's nodes. Unsigned, since a check for negative indices prevents SIMD."""
    if group < 0:
        return np.uint32(0), np.uint32(0)
    return np.uint32(forest.group_start[group]), np.uint32(forest.group_start[group + 1])


@compiled
def _sigma(a: Forest, b: Forest, peers: Ints, static: bool) -> Floats:
    """The similarity σ of every two nodes. Between static vectors, equal labels give 1."""
    sigma = np.zeros((len(a.labels), len(b.labels)), np.float32)
    for g in range(len(a.groups)):
        first, last = a.group_start[g], a.group_start[g + 1]
        start, end = _span(b, peers[g])
        smoothed = first < len(a.vectors)
        if smoothed:
            dot_products(a.vectors[first:last], b.vectors[start:end], sigma[first:last, start:end])
        if static or not smoothed:
            for x in range(first, last):
                for y in range(start, end):
                    if not smoothed or a.labels[x] == b.labels[y]:
                        sigma[x, y] = ONE
    return sigma


@compiled
def sum_by_tree(a: Forest, b: Forest, delta: Floats) -> Floats:
    """K(a, B) for each tree B of b: float32 [trees]."""
    peers = _peers(a, b)
    by_node = np.zeros(len(b.labels), np.float64)
    for x in a.members:
        start, end = _span(b, peers[a.group_of[x]])
        for y in range(start, end):
            by_node[y] += delta[x, y]
    by_tree = np.zeros(len(b.member_start) - 1, np.float32)
    for tree in range(len(by_tree)):
        total = 0.0
        for member in range(b.member_start[tree], b.member_start[tree + 1]):
            total += by_node[b.members[member]]
        by_tree[tree] = total
    return by_tree


@compiled
def _is_leaf(forest: Forest, node: int) -> bool:
    return bool(forest.child_start[node] == forest.child_start[node + 1])
