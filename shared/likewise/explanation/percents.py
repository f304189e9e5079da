"""Shares and confidence as whole percents, for people to read. The console's percents.js does the same."""

import math
from collections.abc import Sequence

from likewise.core.messages import Citation
from likewise.model.calibration import EVEN

SURENESS = ((95, "very sure"), (80, "sure"), (60, "fairly sure"), (0, "doubtful"))


def whole_percent(probability: float) -> int:
    """Never 0 or 100, which would claim certainty."""
    return min(99, max(1, round(100 * probability)))


def verdict(confidence: float, abstained: bool) -> str:
    """An abstention shows no high figure, which would seem to contradict it."""
    if not abstained:
        return f"{sureness(confidence)}, {whole_percent(confidence)}%"
    return f"not sure, best guess {whole_percent(confidence)}%" if confidence < EVEN else "not sure"


def sureness(confidence: float) -> str:
    return next(words for least, words in SURENESS if whole_percent(confidence) >= least)


def apportion(points: int, weights: Sequence[float]) -> list[int]:
    """`points` divided by the largest remainder method, except that those who have none are served first."""
    exact = [points * weight / sum(weights) for weight in weights]
    whole = [math.floor(part) for part in exact]
    claims = sorted(range(len(whole)), key=lambda i: (whole[i] > 0, whole[i] - exact[i]))
    for i in claims[: points - sum(whole)]:
        whole[i] += 1
    return whole


def points_of(evidence: Sequence[Citation]) -> list[tuple[Citation, int]]:
    """Each landmark with its percent, where one may count for several labels."""
    return list(zip(evidence, apportion(100, [one.share or 0 for one in evidence]), strict=True))


def votes(evidence: Sequence[Citation]) -> dict[str, list[tuple[Citation, int]]]:
    """Each label's landmarks with their percents, which add up to 100. The leading label is first.

    The labels' totals are rounded before their parts, so that they are the totals that the sentence gives.
    """
    shares: dict[str, list[float]] = {}
    for cited in evidence:
        shares.setdefault(cited.label, []).append(cited.share or 0)
    labels = sorted(shares, key=lambda label: -sum(shares[label]))
    totals = apportion(100, [sum(shares[label]) for label in labels])
    return {
        label: list(
            zip((one for one in evidence if one.label == label), apportion(total, shares[label]), strict=True)
        )
        for label, total in zip(labels, totals, strict=True)
    }
