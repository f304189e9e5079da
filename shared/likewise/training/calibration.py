"""A new model's calibration, from examples that it was not trained on.

Each of those has a right label, and real traffic is not like that. So examples are also classified without
their own labels, and then stand in for strays: texts that no label fits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.logistic import fit_logistic
from likewise.explanation.abstention import threshold
from likewise.model.calibration import EVEN, Calibration, Signs

# The share of strays that is expected, by the number of examples. Few cover less of what people write.
SIZES, STRAY_SHARES = (500, 10_000), (0.3, 0.07)
BIAS_SPREAD = 2.0  # of its prior
FIXED = ("belonging",)  # whose weight cannot be fitted, since these strays all lie within the domain
LOOSE = ("completeness",)  # whose weight depends wholly on the data


class Trial(NamedTuple):
    signs: Signs
    is_right: bool
    is_stray: bool


def expected_strays(examples: int) -> float:
    return float(np.interp(np.log(examples), np.log(SIZES), STRAY_SHARES))


def fit_calibration(
    trials: Sequence[Trial], prior: Calibration, spread: float, share: float, abstain: float | None
) -> Calibration:
    """`spread` is how far each weight may move from the `prior`, as a share of it.

    The strays count as this `share` of the trials. `abstain` is the share of the others on which to
    abstain, if one was chosen.
    """
    strays, fitted = np.array([one.is_stray for one in trials], bool), prior
    if not strays.all():
        free = {name: weight for name, weight in prior.weights.items() if name not in FIXED}
        counts = np.where(strays, share / (1 - share) * (~strays).sum() / max(strays.sum(), 1), 1)
        signs = np.array([[one.signs[name] for name in free] for one in trials])
        means = np.array([*free.values(), prior.bias])
        spreads = np.array([*(free[name] * (1 if name in LOOSE else spread) for name in free), BIAS_SPREAD])
        right = np.array([one.is_right for one in trials])
        *weights, bias = fit_logistic(signs, right, counts, means, spreads).round(4).tolist()
        fitted = Calibration(weights=prior.weights | dict(zip(free, weights, strict=True)), bias=bias)
    confidences = [fitted.confidence(one.signs) for one in trials if not one.is_stray]
    lowest = EVEN if abstain is None else threshold(confidences, abstain)
    return fitted.model_copy(update={"threshold": round(lowest, 6)})
