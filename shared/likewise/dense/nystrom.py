"""The Nyström layer (Eq. 1 and 2)."""

import numpy as np

from likewise.core.arrays import Floats


def nystrom_matrix(gram: Floats, floor: float) -> Floats:
    """H_Ny = U S^(−1/2), from the landmarks' Gram matrix W = U S Uᵀ: float32 [landmarks, rank].

    Clipped similarities make W indefinite and twin landmarks make it singular, so eigenvalues below `floor`
    times the largest are dropped.
    """
    gram = gram.astype(np.float64)
    s, u = np.linalg.eigh((gram + gram.T) / 2)
    kept = s > floor * s[-1]
    matrix: Floats = np.ascontiguousarray((u[:, kept] / np.sqrt(s[kept]))[:, ::-1], np.float32)
    return matrix
