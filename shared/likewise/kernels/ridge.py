"""Ridge regression on sparse and dense features, for code that must run without scikit-learn."""

from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.kernels.compiler import compiled

TOLERANCE, MOST_STEPS = 1e-3, 300


class SparseRows(NamedTuple):
    values: Floats  # float32
    columns: Ints
    starts: Ints  # [rows + 1]
    width: int


def fit_ridge(rows: SparseRows, dense: Floats, targets: Floats, ridge: float) -> tuple[Floats, Floats]:
    """The weights [features, targets] and the biases, by conjugate gradients on the dual problem."""

    def weights_of(dual: Floats) -> Floats:
        return np.vstack([_transposed_times(rows, dual), dense.T @ dual])

    def outputs(weights: Floats) -> Floats:
        found: Floats = _times(rows, weights) + dense @ weights[rows.width :]
        return found

    # The residuals keep a mean of zero, which is all that centring the features would do.
    residual = (targets - targets.mean(axis=0)).astype(np.float32)
    dual, direction, size = np.zeros_like(residual), residual.copy(), (residual**2).sum(axis=0)
    enough = TOLERANCE**2 * size
    for _ in range(MOST_STEPS):
        if (size <= enough).all():
            break
        image = outputs(weights_of(direction))
        image += ridge * direction - image.mean(axis=0)
        step = size / (direction * image).sum(axis=0).clip(min=1e-30)
        dual, residual = dual + step * direction, residual - step * image
        earlier, size = size, (residual**2).sum(axis=0)
        direction = residual + size / earlier.clip(min=1e-30) * direction
    weights = weights_of(dual)
    return weights, (targets.mean(axis=0) - outputs(weights).mean(axis=0)).astype(np.float32)


@compiled
def _times(rows: SparseRows, matrix: Floats) -> Floats:
    product = np.zeros((len(rows.starts) - 1, matrix.shape[1]), np.float32)
    for i in range(len(product)):
        for k in range(rows.starts[i], rows.starts[i + 1]):
            value, own, total = rows.values[k], matrix[rows.columns[k]], product[i]
            for j in range(len(own)):
                total[j] += value * own[j]
    return product


@compiled
def _transposed_times(rows: SparseRows, matrix: Floats) -> Floats:
    product = np.zeros((rows.width, matrix.shape[1]), np.float32)
    for i in range(len(matrix)):
        for k in range(rows.starts[i], rows.starts[i + 1]):
            value, own, total = rows.values[k], matrix[i], product[rows.columns[k]]
            for j in range(len(own)):
                total[j] += value * own[j]
    return product
