"""The lowest threshold at which a sample proves a precision.

A threshold that just reaches the precision on a sample misses it on new texts half of the time. So thresholds
are tested in a fixed order, from the surest down, each by an exact binomial test, up to the first that fails.
That is Learn then Test (Angelopoulos et al., 2021), and the whole search errs no more often than one test.
"""

import math

import numpy as np

from likewise.core.arrays import Bools, Floats
from likewise.model.calibration import EVEN

FIRST_SHARE = 0.1  # of the sample, that the first test takes. With fewer, one early mistake would end it all


def lowest_threshold(confidences: Floats, right: Bools, precision: float, risk: float) -> float | None:
    """None if the sample proves it at no threshold. `risk` is the probability of a false proof."""
    order = np.argsort(-confidences, kind="stable")
    ranked, mistakes, proved = confidences[order], np.cumsum(~right[order]), None
    counts = _tested_counts(len(ranked), precision, risk)
    for count in counts:
        threshold = max(float(ranked[count - 1]), EVEN)
        routed = int((ranked >= threshold).sum())  # with those that tie
        if not routed or _tail(mistakes[routed - 1], routed, precision) > risk:
            break
        proved = threshold
    return proved


def _tested_counts(size: int, precision: float, risk: float) -> list[int]:
    """For each number of mistakes, the fewest texts among which it still proves the precision."""
    counts = list[int]()
    # The probabilities of at most, and of exactly, the next number of mistakes among `count` decisions.
    tail = exact = 1.0
    for count in range(1, size + 1):
        mistakes = len(counts)
        tail -= exact * (1 - precision)
        exact *= precision * count / (count - mistakes)
        if tail <= risk:
            counts.append(count)
            exact *= (count - mistakes) / (mistakes + 1) * (1 - precision) / precision
            tail += exact
    first = next((i for i, count in enumerate(counts) if i and count >= FIRST_SHARE * size), len(counts) - 1)
    return [*counts[first:], size] if counts else []


def _tail(mistakes: int, count: int, precision: float) -> float:
    """The probability of so few mistakes among `count` decisions, if just this share of all were right."""
    k = np.arange(1, mistakes + 1)
    steps = np.log((count - k + 1) / k * (1 - precision) / precision)
    return float(np.exp(count * math.log(precision) + np.append(0, np.cumsum(steps))).sum())
