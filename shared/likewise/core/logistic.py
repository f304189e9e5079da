"""Logistic regression, for code that must run without scikit-learn."""

import numpy as np

from likewise.core.arrays import Bools, Floats

STEPS = 50


def fit_logistic(x: Floats, y: Bools, counts: Floats, prior: Floats, spread: Floats) -> Floats:
    """The likeliest coefficients [features + 1], of which the last is the bias, by Newton's method.

    Each row of `x` counts as often as `counts` says. Each coefficient has a normal prior, with its mean in
    `prior` and its standard deviation in `spread`, so that few rows move it little.
    """
    rows, precision = np.column_stack([x, np.ones(len(x))]), np.diag(spread**-2.0)

    def loss(w: Floats) -> float:
        margins = np.where(y, 1, -1) * (rows @ w)
        return float(counts @ np.logaddexp(0, -margins) + (w - prior) @ precision @ (w - prior) / 2)

    found = prior.astype(np.float64)
    for _ in range(STEPS):
        p = (1 + np.tanh(rows @ found / 2)) / 2
        gradient = rows.T @ (counts * (p - y)) + precision @ (found - prior)
        step = np.linalg.solve((rows.T * counts * p * (1 - p)) @ rows + precision, gradient)
        found = min((found - step / 4**n for n in range(5)), key=loss)  # a whole step may overshoot
    return found
