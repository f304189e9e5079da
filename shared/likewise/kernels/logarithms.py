"""The SSTK in logarithms, slowly. Its Δ is a product over a node's children, so wide trees overflow."""

import math

import numpy as np

from likewise.kernels.config import TreeKernelConfig
from likewise.kernels.forest import Forest


def log_sstk(a: Forest, b: Forest, kernel: TreeKernelConfig) -> float:
    """log K, of two forests of one tree each."""
    below_a, below_b = (np.split(one.children, one.child_start[1:-1]) for one in (a, b))
    peers = {group: range(*b.group_start[h : h + 2]) for h, group in enumerate(b.groups)}
    delta: dict[tuple[int, int], float] = {}
    for x in a.bottom_up:
        for y in peers.get(a.groups[a.group_of[x]], ()) if len(below_a[x]) or kernel.include_leaves else ():
            inner = [
                (i, j)
                for i, j in zip(below_a[x], below_b[y], strict=True)
                if len(below_a[i]) or len(below_b[j])
            ]
            delta[x, y] = math.log(kernel.lam) + np.logaddexp(0, [delta.get(p, -np.inf) for p in inner]).sum()
    in_a, in_b = np.bincount(a.members), np.bincount(b.members)
    terms = [value + math.log(in_a[x] * in_b[y]) for (x, y), value in delta.items() if in_a[x] and in_b[y]]
    return float(np.logaddexp.reduce(terms))
