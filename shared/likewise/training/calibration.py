"""A new model's calibration, from examples that it was not trained on.

Each of those has a right label, and real traffic is not like that. So each is also classified without its own
labels, and then stands in for a stray: a text that no label fits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.logistic import fit_logistic
from likewise.explanation.abstention import threshold
from likewise.model.calibration import EVEN, Calibration, Signs

# The share of strays that is expected, by the number of examples. Few cover less of what people write.
SIZES, STRAY_SHARES = (500, 10_000), (0.3, 0.1)
WEIGHT_SPREAD, BIAS_SPREAD = 0.5, 2.0  # of the prior. The first is a share of each weight


class Trial(NamedTuple):
    signs: Signs
    is_right: bool
    is_stray: bool


def fit_calibration(
    trials: Sequence[Trial], prior: Calibration, examples: int, abstain: float | None
) -> Calibration:
    """`abstain` is the share of the texts that fit a label on which to abstain, if one was chosen."""
    strays, fitted = np.array([one.is_stray for one in trials], bool), prior
    if not strays.all():
        share = np.interp(np.log(examples), np.log(SIZES), STRAY_SHARES)
        counts = np.where(strays, share / (1 - share) * (~strays).sum() / max(strays.sum(), 1), 1)
        signs = np.array([[one.signs[name] for name in prior.weights] for one in trials])
        means = np.array([*prior.weights.values(), prior.bias])
        spread = np.append(WEIGHT_SPREAD * means[:-1], BIAS_SPREAD)
        right = np.array([one.is_right for one in trials])
        *weights, bias = fit_logistic(signs, right, counts, means, spread).round(4).tolist()
        fitted = Calibration(weights=dict(zip(prior.weights, weights, strict=True)), bias=bias)
    confidences = [fitted.confidence(one.signs) for one in trials if not one.is_stray]
    lowest = EVEN if abstain is None else threshold(confidences, abstain)
    return fitted.model_copy(update={"threshold": round(lowest, 6)})
