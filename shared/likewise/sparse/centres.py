"""The labels' centres among the encoder's sentence vectors: a second opinion that training has not shaped.

Distances are taken after whitening by the scatter within the labels, as in Mahalanobis's distance, so that
what varies within every label counts for little. The centres never choose a label, but may doubt it.
"""

from typing import NamedTuple, Self

import numpy as np

from likewise.core.arrays import Bools, Floats, unit
from likewise.kernels.vectors import linear_kernel

SHRINKAGE = 0.5  # towards a scatter that is the same in all directions


class Centres(NamedTuple):
    mean: Floats  # float32 [size]
    whitening: Floats  # float32 [size, size]
    centres: Floats  # float32 [labels, size]: whitened unit vectors

    @classmethod
    def of(cls, sentences: Floats, label_matrix: Bools, shrinkage: float = SHRINKAGE) -> Self:
        """From the landmarks' unit vectors [landmarks, size]. Each has one label."""
        members, size = label_matrix.astype(np.float32), sentences.shape[1]
        centres = members.T @ sentences / members.sum(axis=0).clip(min=1)[:, None]
        offsets = sentences - centres[label_matrix.argmax(axis=1)]
        scatter = (offsets.T @ offsets).astype(np.float64) / len(offsets)
        even = np.eye(size) * (np.trace(scatter) + 1e-6) / size
        whitening = np.linalg.inv(np.linalg.cholesky((1 - shrinkage) * scatter + shrinkage * even))
        mean = sentences.mean(axis=0)
        parts = mean, whitening, unit((centres - mean) @ whitening.T)
        return cls(*(np.ascontiguousarray(part, np.float32) for part in parts))

    def cosines(self, sentences: Floats) -> Floats:
        """[texts, labels]"""
        return linear_kernel(self.whitened(sentences), self.centres)

    def whitened(self, sentences: Floats) -> Floats:
        """Unit vectors."""
        return unit(linear_kernel(sentences - self.mean, self.whitening))


def margins(cosines: Floats, allowed: Bools) -> Floats:
    """[texts, labels]: each label's cosine, less the greatest of any other that the text is `allowed`."""
    ranked = np.sort(np.pad(np.where(allowed, cosines, 0), ((0, 0), (0, 2))))
    second, first = ranked[:, -2:-1], ranked[:, -1:]
    found: Floats = cosines - np.where(cosines == first, second, first)
    return found
