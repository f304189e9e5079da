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
from likewise.explanation.abstention import BY_CONFIDENCE
from likewise.model.calibration import EVEN, LEVEL, Calibration, Promise, group_confidence, logit, sigmoid

FEWEST = 20  # reviews
OWN_THRESHOLD = 150  # reviews of one label
NEVER = 2.0  # a threshold that no confidence reaches
MORE = (2, 3, 5, 10)  # times as many reviews, for which a promise is tried in turn
# For a model that has no calibration. Its support tells right from wrong better than its confidence does.
BY_SUPPORT, UNCHANGED = (Calibration(weights={sign: 1}, bias=0) for sign in ("support", "confidence"))


class Group(NamedTuple):
    """A decision's parent, with its confidence taken apart as in `group_confidence`."""

    name: str
    of_label: float
    otherwise: float
    is_right: bool

    @classmethod
    def of(cls, decision: Decision, truth: Collection[str]) -> Self | None:
        if not (parent := decision.parent) or not BY_CONFIDENCE.issuperset(decision.doubts):
            return None
        voters = [one for one in decision.explanation.evidence if decision.label in one.labels]
        own = sum(one.share or 0 for one in voters if one.parents.get(decision.label) == parent.label)
        of_label = own / sum(one.share or 0 for one in voters) if voters else 1
        otherwise = (parent.confidence - decision.confidence * of_label) / max(1 - decision.confidence, 1e-6)
        return cls(parent.label, of_label, otherwise if otherwise > 1e-4 else 0, parent.label in truth)


class Review(NamedTuple):
    label: str
    confidence: float  # of a model without a calibration, its support
    is_right: bool
    is_open: bool  # nothing but its confidence could keep it from being routed
    group: Group | None = None

    @classmethod
    def of(
        cls, decision: Decision, truth: Collection[str], is_calibrated: bool, parents: Collection[str] = ()
    ) -> Self:
        confidence = decision.confidence if is_calibrated else decision.support
        is_open = bool(decision.labels) and BY_CONFIDENCE.issuperset(decision.doubts)
        is_right = set(decision.labels) <= set(truth)
        return cls(
            decision.label, confidence, is_right, is_open, Group.of(decision, parents) if parents else None
        )


class Scale(NamedTuple):
    """From an old confidence to a new one. Their order stays, so the same reviews can prove a threshold."""

    slope: float
    shift: float

    @classmethod
    def of(cls, confidences: Sequence[float], right: Sequence[bool]) -> Self:
        logits, priors = np.array([*map(logit, confidences)]), (np.array([1, 0]), np.array([0.5, 2]))
        slope, shift = fit_logistic(logits[:, None], np.array(right, bool), np.ones(len(right)), *priors)
        return cls(max(slope, 0.05), shift)

    def __call__(self, confidence: float) -> float:
        return round(sigmoid(self.slope * logit(confidence) + self.shift), 6)

    def applied(self, old: Calibration, reviews: int) -> Calibration:
        weights = {name: self.slope * weight for name, weight in old.weights.items()}
        return Calibration(weights=weights, bias=self.slope * old.bias + self.shift, reviews=reviews)


def recalibrated(old: Calibration | None, reviews: Sequence[Review], precision: float | None) -> Calibration:
    old, open_ones = old or BY_SUPPORT, [one for one in reviews if one.is_open]
    if len(open_ones) < FEWEST:
        raise LikewiseError(
            f"Only {len(open_ones)} of the reviews are of texts that could be routed. Calibrating needs "
            f"{FEWEST}, and does well with 200."
        )
    scale = Scale.of([one.confidence for one in open_ones], [one.is_right for one in open_ones])
    new = scale.applied(old, len(reviews))
    reviews = [one._replace(confidence=scale(one.confidence)) for one in reviews]
    if precision is not None:
        new = _promising(new, open_ones := [one for one in reviews if one.is_open], precision)
        if not new.promise:
            raise LikewiseError(_why_not(*_arrays(open_ones), precision, len(reviews)))
    new.parent = old.parent and _for_groups(old.parent, new, reviews, precision)
    return new


def _for_groups(
    old: Calibration, labels: Calibration, reviews: Sequence[Review], precision: float | None
) -> Calibration:
    """A promise is proven anew on the texts that only their group could route. Unproven, it routes none."""
    grouped = [(one, one.group) for one in reviews if one.group]
    wrong = [group for one, group in grouped if group.otherwise and not (one.is_right and one.is_open)]
    scale = Scale.of([one.otherwise for one in wrong], [one.is_right for one in wrong])
    left = [
        Review(
            own.name,
            group_confidence(one.confidence, own.of_label, own.otherwise and scale(own.otherwise)),
            own.is_right,
            True,
        )
        for one, own in grouped
        if not one.is_open or one.confidence < labels.threshold_for(one.label)
    ]
    new = scale.applied(old, len(reviews))
    if precision is None:
        return new
    return _promising(new, left, precision) if left else new.model_copy(update={"threshold": NEVER})


def _promising(calibration: Calibration, reviews: Sequence[Review], precision: float) -> Calibration:
    """With the thresholds that the reviews prove, and a promise if those route anything."""
    threshold, thresholds = _thresholds(*_arrays(reviews), [one.label for one in reviews], precision)
    routed = sum(one.confidence >= thresholds.get(one.label, threshold) for one in reviews)
    promise = Promise(precision=precision, routed=routed / calibration.reviews) if routed else None
    return calibration.model_copy(
        update={"threshold": threshold, "thresholds": thresholds, "promise": promise}
    )


def _arrays(reviews: Sequence[Review]) -> tuple[Floats, Bools]:
    return np.array([one.confidence for one in reviews]), np.array([one.is_right for one in reviews])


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
