"""Temperature scaling, so that a confidence of 90% is right nine times in ten."""

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints, softmax
from likewise.dense.training.trials import HeldOut
from likewise.explanation.abstention import threshold
from likewise.model.config import DenseConfig

TEMPERATURES = np.geomspace(0.25, 4, 81)


def calibrate(held_out: HeldOut, config: DenseConfig) -> tuple[float, float]:
    """The softmax's temperature, and the support below which the model abstains."""
    temperature = (
        best_temperature(held_out.logits, held_out.classes, held_out.allowed) if config.calibrate else 1.0
    )
    supports = held_out.probabilities(temperature).max(axis=1) * held_out.nearness
    return temperature, threshold(supports.tolist(), config.abstain)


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
