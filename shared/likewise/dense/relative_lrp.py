"""Relevance relative to a reference input.

Plain LRP explains a logit against kernel values of zero, which no text has. A landmark that is much like
every text then seems relevant to all of them. Here the reference is the mean input of training, so a
landmark is relevant only so far as the text is more, or less, like it than usual.
"""

import numpy as np

from likewise.core.arrays import Floats
from likewise.dense.weights import Weights, forward


class RelativeLRP:
    """LRP on differences from the reference. A ReLU passes relevance on in proportion to its change."""

    def __init__(self, weights: Weights) -> None:
        exact = weights.in_float64()
        (first, bias), *others = exact.layers
        # The Nyström layer is linear, so it folds into the next: the same result for far less work.
        self._layers = [(exact.nystrom @ first, bias), *others]

    def __call__(self, c: Floats, reference: Floats, start: Floats) -> Floats:
        """[batch, landmarks]. A row sums to start · (logits(c) − logits(reference)), with nothing left over.

        `start` [batch, classes] weighs the logits: +1 and −1 at two classes explain the margin between them.
        """
        c, reference = c.astype(np.float64), reference.astype(np.float64)
        hidden = zip(forward(self._layers[:-1], c), forward(self._layers[:-1], reference), strict=True)
        slope = start
        for (matrix, _), ((_, _, z), (_, _, z0)) in zip(
            self._layers[:0:-1], reversed(list(hidden)), strict=True
        ):
            change = np.maximum(z, 0) - np.maximum(z0, 0)
            slope = (slope @ matrix.T) * np.divide(change, z - z0, out=np.zeros_like(z), where=z != z0)
        relevance: Floats = (slope @ self._layers[0][0].T) * (c - reference)
        return relevance
