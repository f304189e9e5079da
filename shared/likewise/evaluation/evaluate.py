"""`likewise evaluate`'s figures."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from likewise.core.errors import LikewiseError
from likewise.core.messages import NONE, Rejection, Result
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example, as_requests, warn_of
from likewise.evaluation.explanations import MEASURES
from likewise.evaluation.metrics import by_class, calibration_error
from likewise.evaluation.parents import ParentTally
from likewise.model.folder import Model
from likewise.model.labels import given_for, labels_of
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Classified
from likewise.pipeline.pipeline import Pipeline


class _Outcome(NamedTuple):
    labels: set[str]
    truth: set[str]
    best_is_right: bool
    confidence: float
    abstained: bool

    @property
    def correct(self) -> bool:
        return self.labels == self.truth


def evaluate(
    model: Model,
    examples: Sequence[Example],
    settings: Settings,
    progress: Progress,
    observe: Callable[[Example, Result], None] = lambda *_: None,
) -> dict[str, Any]:
    """An abstention counts by its best label. A rejection, or a label that the model lacks, is a mistake.

    On a stray, which is a text that no label fits, an abstention is right. With several labels, a decision is
    correct only if all of them are.
    """
    pipeline, cut = Pipeline(model, settings, Intake(truncate=True)), []
    measures, groups = MEASURES[model.network](model), ParentTally(model)
    remaining, outcomes, refused = iter(examples), [], []
    with progress.step("Explaining", len(examples)) as advance:
        for batch in pipeline.classify(as_requests(examples)):
            jobs, fine_labels = [], []
            for job, result, example in zip(batch, pipeline.explainer(batch), remaining, strict=False):
                observe(example, result)
                if isinstance(result, Rejection):
                    refused.append(f"{example.place}: {result.message}")
                elif isinstance(job, Classified):
                    truth = set(labels_of(example, model.config))
                    correct = result.label in truth
                    outcomes.append(
                        _Outcome(
                            given_for(result, truth), truth, correct, result.confidence, result.abstained
                        )
                    )
                    cut += [example.place] * (result.text != example.text)
                    groups.add(example, result)
                    jobs.append(job.scored)
                    fine_labels.append(example.fine_label if correct else None)
            if jobs:
                measures.add(jobs, fine_labels)
            advance(len(batch))
    if not outcomes:
        raise LikewiseError(f"The model rejects every example. {refused[0]}")
    warn_of(refused, "Rejected, and counted as mistakes")
    warn_of(cut, "Examples cut to fit the limits")
    actual = Counter(label for example in examples for label in labels_of(example, model.config))
    classes, given = _by_class(actual, outcomes), sum(len(outcome.labels) for outcome in outcomes)
    answered = [outcome.correct for outcome in outcomes if not outcome.abstained]
    routed = [one for one in outcomes if one.labels and not one.abstained]
    calibration = model.manifest.calibration
    strays = sum(set(labels_of(example, model.config)) <= {NONE} for example in examples)
    unknown = set(actual) - {*model.labels, NONE}
    return {
        "model": model.ref.model_dump(),
        "examples": len(examples),
        "rejected": len(examples) - len(outcomes),
        "truncated": len(cut),
        "several_labels": model.task == "labels",
        "unknown_labels": sorted(unknown),
        "unknown": sum(not unknown.isdisjoint(labels_of(example, model.config)) for example in examples),
        "accuracy": sum(outcome.correct for outcome in outcomes) / len(examples),
        "micro_f1": 2 * sum(len(o.labels & o.truth) for o in outcomes) / (given + actual.total() or 1),
        "macro_f1": fmean([figures["f1"] for figures in classes.values()] or [0]),
        "abstained": (len(outcomes) - len(answered)) / len(examples),
        "answered_accuracy": fmean(answered) if answered else None,
        "routed": len(routed) / len(examples),
        "precision": fmean(one.labels <= one.truth for one in routed) if routed else None,
        "promised": calibration.promise.precision if calibration and calibration.promise else None,
        "strays": strays,
        "strays_routed": sum(one.truth <= {NONE} for one in routed) / strays if strays else None,
        "calibration_error": calibration_error([(o.confidence, o.best_is_right) for o in outcomes]),
        "classes": classes,
        "parents": groups.figures(),
        "rankings": measures.figures(),
    }


def _by_class(actual: Counter[str], outcomes: list[_Outcome]) -> dict[str, dict[str, float]]:
    given = Counter(label for outcome in outcomes for label in outcome.labels)
    return by_class(actual, given, Counter(label for one in outcomes for label in one.labels & one.truth))
