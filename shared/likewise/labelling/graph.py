"""The graph that joins each text to those that are most like it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from likewise.core.arrays import Floats, Ints, unit

DEGREE = 10


def centred(vectors: Floats) -> Floats:
    """Without what all the texts of a domain have in common."""
    return unit(vectors - vectors.mean(axis=0))


def nearest(points: Floats, others: Floats, count: int) -> tuple[Ints, Floats]:
    """For each unit vector, the positions of the nearest `others` and their cosines: [points, count]."""
    search = NearestNeighbors(n_neighbors=min(count, len(others)), algorithm="brute").fit(others)
    distances, positions = search.kneighbors(points)
    return positions, (1 - distances**2 / 2).astype(np.float32)


class Graph:
    def __init__(self, points: Floats) -> None:
        """`points` are unit vectors."""
        positions, cosines = nearest(points, points, DEGREE + 1)
        rows = np.arange(len(points)).repeat(positions.shape[1])
        weights = cosines.clip(min=0).ravel() ** 3 * (rows != positions.ravel())
        edges = sparse.csr_array((weights, (rows, positions.ravel())), shape=(len(points),) * 2)
        scale = sparse.diags_array((edges + edges.T).sum(axis=1).clip(min=1e-9) ** -0.5)
        self._edges: Any = (scale @ (edges + edges.T) @ scale).astype(np.float32)

    def spread(self, values: Floats, reach: float, rounds: int) -> Floats:
        """Each text's values [texts, size], mixed with its neighbours' (Zhou et al., 2004)."""
        spread = values
        for _ in range(rounds):
            spread = reach * (self._edges @ spread) + (1 - reach) * values
        return spread
