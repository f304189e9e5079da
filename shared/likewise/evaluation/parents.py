"""How well a model knows the groups, above all where it is not sure of the label."""

from collections import Counter
from statistics import fmean
from typing import Any, NamedTuple

from likewise.core.messages import Decision
from likewise.data.example import Example
from likewise.data.parents import true_parents
from likewise.evaluation.metrics import by_class, calibration_error
from likewise.model.folder import Model


class _Outcome(NamedTuple):
    confidence: float
    is_right: bool
    is_left: bool  # its label is not routed
    is_routed_by_parent: bool


class ParentTally:
    def __init__(self, model: Model) -> None:
        self._known, self._outcomes = model.manifest.parents, list[_Outcome]()
        self._actual, self._given, self._right, self._texts = (
            Counter[str](),
            Counter[str](),
            Counter[str](),
            0,
        )

    def add(self, example: Example, decision: Decision) -> None:
        truth, parent = true_parents(example.labels, example.parents, self._known), decision.parent
        given = {one.label for one in decision.groups}
        self._texts += bool(truth)
        self._actual.update(truth)
        self._given.update(given)
        self._right.update(given & truth)
        if parent:
            routing = not decision.is_routed, decision.is_routed_by_parent
            self._outcomes.append(_Outcome(parent.confidence, parent.label in truth, *routing))

    def figures(self) -> dict[str, Any] | None:
        """None if no decision has a parent."""
        if not (every := self._outcomes):
            return None
        left = [one for one in every if one.is_left]
        routed = [one.is_right for one in left if one.is_routed_by_parent]
        return {
            "accuracy": sum(one.is_right for one in every) / max(self._texts, 1),
            "calibration_error": calibration_error([one[:2] for one in every]),
            "left": len(left),
            "routed": len(routed) / len(left) if left else None,
            "precision": fmean(routed) if routed else None,
            "left_calibration_error": calibration_error([one[:2] for one in left]) if left else None,
            "classes": by_class(self._actual, self._given, self._right),
        }
