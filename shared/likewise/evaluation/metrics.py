"""The measures that labels and their groups share."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

BINS = 15


def calibration_error(decisions: Sequence[tuple[float, bool]]) -> float:
    """The expected gap between confidence and accuracy, over equally wide bins of confidence."""
    confidence, correct = np.array(decisions).T
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(decisions))


def by_class(actual: Counter[str], given: Counter[str], right: Counter[str]) -> dict[str, dict[str, float]]:
    return {
        label: {
            "examples": actual[label],
            "precision": right[label] / (given[label] or 1),
            "recall": right[label] / (actual[label] or 1),
            "f1": 2 * right[label] / (actual[label] + given[label]),
        }
        for label in sorted(actual | given)
    }
