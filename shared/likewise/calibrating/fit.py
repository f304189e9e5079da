"""From a reviewed random sample of a model's decisions to its new calibration."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from likewise.calibrating.bound import lowest_threshold
from likewise.core.arrays import Bools, Floats
from likewise.core.errors import LikewiseError
from likewise.core.logistic import fit_logistic
from likewise.core.messages import Decision
from likewise.model.calibration import EVEN, LEVEL, Calibration, Promise, logit, sigmoid

FEWEST = 20  # reviews
OWN_THRESHOLD = 150  # reviews of one label
NEVER = 2.0  # a threshold that no confidence reaches
MORE = (2, 3, 5, 10)  # times as many reviews, for which a promise is tried in turn
# For a model that has no calibration. Its support tells right from wrong better than its confidence does.
BY_SUPPORT, UNCHANGED = (Calibration(weights={sign: 1}, bias=0) for sign in ("support", "confidence"))
BY_CONFIDENCE = {"unlike_examples", "split_vote", "below_precision"}  # the doubts that a threshold can lift


class Review(NamedTuple):
    label: str
    confidence: float  # of a model without a calibration, its support
    is_right: bool
    is_open: bool  # nothing but its confidence could keep it from being routed

    @classmethod
    def of(cls, decision: Decision, truth: Collection[str], is_calibrated: bool) -> Self:
        confidence = decision.confidence if is_calibrated else decision.support
        is_open = bool(decision.labels) and BY_CONFIDENCE.issuperset(decision.doubts)
        return cls(decision.label, confidence, set(decision.labels) <= set(truth), is_open)


def recalibrated(old: Calibration | None, reviews: Sequence[Review], precision: float | None) -> Calibration:
    """Only the confidence's scale is fitted. Its order stays, so the same reviews can prove a threshold."""
    old, open_ones = old or BY_SUPPORT, [one for one in reviews if one.is_open]
    if len(open_ones) < FEWEST:
        raise LikewiseError(
            f"Only {len(open_ones)} of the reviews are of texts that could be routed. Calibrating needs "
            f"{FEWEST}, and does well with 200."
        )
    logits = np.array([logit(one.confidence) for one in open_ones])
    right = np.array([one.is_right for one in open_ones])
    slope, shift = fit_logistic(
        logits[:, None], right, np.ones(len(right)), np.array([1, 0]), np.array([0.5, 2])
    )
    slope = max(slope, 0.05)
    new = Calibration(
        weights={name: slope * weight for name, weight in old.weights.items()},
        bias=slope * old.bias + shift,
        reviews=len(reviews),
    )
    if precision is None:
        return new
    confidences = np.array([round(sigmoid(slope * one + shift), 6) for one in logits])
    labels = [one.label for one in open_ones]
    threshold, thresholds = _thresholds(confidences, right, labels, precision)
    if not (routed := (confidences >= [thresholds.get(label, threshold) for label in labels]).sum()):
        raise LikewiseError(_why_not(confidences, right, precision, len(reviews)))
    promise = Promise(precision=precision, routed=routed / len(reviews))
    return new.model_copy(update={"threshold": threshold, "thresholds": thresholds, "promise": promise})


def _thresholds(
    confidences: Floats, right: Bools, labels: Sequence[str], precision: float
) -> tuple[float, dict[str, float]]:
    """That of all other labels, and those of the labels with enough reviews. They share the risk."""
    own = [label for label, count in Counter(labels).items() if count >= OWN_THRESHOLD]
    if len(labels) - np.isin(labels, own).sum() in range(1, OWN_THRESHOLD) and own:
        own.remove(min(own, key=labels.count))  # or the others would have too few to prove anything
    groups = [~np.isin(labels, own), *(np.equal(labels, label) for label in own)]
    risk = (1 - LEVEL) / sum(map(np.any, groups))
    others, *found = (
        lowest_threshold(confidences[one], right[one], precision, risk) or NEVER for one in groups
    )
    return others, dict(zip(own, found, strict=True))


def _why_not(confidences: Floats, right: Bools, precision: float, reviews: int) -> str:
    cause = f"These {reviews:,} reviews cannot prove that {100 * precision:g}% of what is routed is right."
    for times in MORE:
        if lowest_threshold(np.tile(confidences, times), np.tile(right, times), precision, 1 - LEVEL):
            return f"{cause} About {(times - 1) * reviews:,} more might, or a lower precision."
    surest = right[np.argsort(-confidences)[: max(FEWEST, len(right) // 10)]]
    if confidences.max() >= EVEN and surest.mean() > precision:
        return f"{cause} It would take more than {MORE[-1]} times as many. Ask for a lower precision."
    return (
        f"{cause} More are unlikely to, since only {surest.mean():.0%} of the {len(surest)} surest decisions "
        "are right. Ask for a lower precision, or teach the model its mistakes and draw a new sample."
    )
