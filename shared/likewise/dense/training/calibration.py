"""Temperature scaling, so that a confidence of 90% is right nine times in ten."""

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints, softmax
from likewise.dense.payloads import signs
from likewise.dense.training.trials import HeldOut, without_own
from likewise.explanation.abstention import threshold
from likewise.model.calibration import Calibration
from likewise.model.config import DenseConfig
from likewise.training.calibration import Trial, expected_strays, fit_calibration

TEMPERATURES = np.geomspace(0.25, 4, 81)
PRIOR = Calibration(weights={"probability": 0.6, "nearness": 8.0}, bias=-4.5)
SPREAD = 0.5
FARTHEST = 0.03  # the share of the texts that fit a label


def calibrate(held_out: HeldOut | None, config: DenseConfig, classes: Ints) -> tuple[float, Calibration]:
    """The softmax's temperature, and the calibration. `classes` are those of all the examples."""
    if not held_out:
        return 1.0, fit_calibration([], PRIOR, SPREAD, expected_strays(len(classes)), config.abstain)
    temperature = best_temperature(held_out.logits, held_out.classes, held_out.allowed)
    is_lonely, trials = np.bincount(classes) == 1, []
    for p, own, nearness in zip(
        held_out.probabilities(temperature), held_out.classes, held_out.nearness, strict=True
    ):
        trials.append(Trial(signs(p.max(), nearness), p.argmax() == own, is_lonely[own]))
    others = without_own(held_out.allowed, held_out.classes)
    for logits, allowed, nearness in zip(held_out.logits, others, held_out.stray_nearness, strict=True):
        if allowed.any():
            rivals = logits[allowed] if allowed.sum() > 1 else logits  # one label alone would seem certain
            trials.append(Trial(signs(softmax(rivals[None] / temperature).max(), nearness), False, True))
    return temperature, fit_calibration(trials, PRIOR, SPREAD, expected_strays(len(classes)), config.abstain)


def lowest_support(held_out: HeldOut | None, config: DenseConfig, temperature: float) -> float:
    """Below which it abstains. Beside a calibration, this stops texts that are far from every landmark."""
    share = FARTHEST if config.abstain is None else 0 if config.calibrate else config.abstain
    supports = (
        (held_out.probabilities(temperature).max(axis=1) * held_out.nearness).tolist() if held_out else []
    )
    return threshold(supports, share)


def best_temperature(logits: Floats, classes: Ints, allowed: Bools) -> float:
    """The temperature of least cross-entropy on held-out logits [examples, classes].

    As in Platt's method the targets leave room for one mistake not yet seen, or a small split without any
    would drive the confidence to 100%.
    """
    doubt = 1 / (len(classes) + 2)
    targets = (1 - doubt) * np.eye(logits.shape[1])[classes] + doubt * allowed / allowed.sum(axis=1)[:, None]
    masked = np.where(allowed, logits.astype(np.float64), -np.inf)
    losses = [-(targets * np.log(softmax(masked / t) + 1e-12)).sum() for t in TEMPERATURES]
    return float(TEMPERATURES[np.argmin(losses)])
