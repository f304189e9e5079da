"""How a model gets from the signs of a decision to its confidence, and how much of that it needs."""

import math
from collections.abc import Mapping
from typing import TypeAlias

from pydantic import BaseModel

Signs: TypeAlias = Mapping[str, float]  # what speaks for a decision, by name

EVEN = 0.5  # the confidence below which a label is more likely wrong than right
LEVEL = 0.9  # the probability with which a promise holds


class Promise(BaseModel):
    precision: float  # at least so many of the routed decisions are right
    routed: float  # the share of the sample that was routed

    def __str__(self) -> str:
        return (
            f"at least {100 * self.precision:g}% right, with {LEVEL:.0%} confidence; routes {self.routed:.0%}"
        )


class Calibration(BaseModel):
    """A logistic regression from the signs to the probability that the label is right."""

    weights: dict[str, float]
    bias: float
    threshold: float = EVEN  # the confidence below which the model abstains
    thresholds: dict[str, float] = {}  # of those labels that have one of their own
    promise: Promise | None = None
    parent: "Calibration | None" = (
        None  # that its group is right where the label is not, and the group's threshold
    )
    reviews: int = 0  # of real traffic, that it was fitted to
    # What the model was like then: its number of earlier versions, its changed landmarks, and its labels.
    generation: int = 0
    changes: int = 0
    labels: int = 0

    def confidence(self, signs: Signs) -> float:
        return sigmoid(self.bias + sum(weight * signs[name] for name, weight in self.weights.items()))

    def with_threshold(self, threshold: float) -> "Calibration":
        """For all labels and groups, and with no promise."""
        parent = self.parent and self.parent.with_threshold(threshold)
        return self.model_copy(
            update={"threshold": threshold, "thresholds": {}, "promise": None, "parent": parent}
        )

    def threshold_for(self, label: str) -> float:
        return self.thresholds.get(label, self.threshold)


def group_confidence(label: float, of_label: float, otherwise: float) -> float:
    """A group is right with its part of the label's confidence, or `otherwise` by another of its labels."""
    return round(label * of_label + (1 - label) * otherwise, 6)


def sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2


def logit(probability: float) -> float:
    inner = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(inner / (1 - inner))
