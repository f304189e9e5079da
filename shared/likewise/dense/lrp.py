"""Layer-wise relevance propagation (section 4)."""

import numpy as np

from likewise.core.arrays import Floats
from likewise.dense.weights import Weights

# In float64 it can be this small, so that it absorbs next to nothing.
EPSILON = 1e-9


def epsilon_lrp(weights: Weights, c: Floats, start: Floats, epsilon: float = EPSILON) -> Floats:
    """Decompose a logit over the kernel values c [batch, landmarks], by Eq. 5 and 6 with the ε rule.

    `start` [batch, classes] is 1 at the class to explain and 0 elsewhere. A row of the result
    [batch, landmarks] sums to that logit, less the share that stays with the biases.
    """
    trace = weights.forward(c.astype(np.float64))
    relevance: Floats = start * trace[-1][2]
    for x, matrix, z in reversed(trace):
        # R_i = Σ_j x_i w_ij / (z_j + ε sign z_j) R_j
        relevance = x * ((relevance / (z + np.where(z < 0, -epsilon, epsilon))) @ matrix.T)
    return relevance
