"""How well a model classifies labelled examples, and how often it can say why."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from likewise.classifier import Classifier
from likewise.data.example import Example
from likewise.messages import Decision, Request, Result
from likewise.model.folder import Model
from likewise.model.labels import class_of
from likewise.progress import Progress


def decide(model: Model, examples: Sequence[Example], progress: Progress) -> list[tuple[str, Result]]:
    """Each example's true class, with the model's answer."""
    requests = [Request(text=example.text, argument=example.argument) for example in examples]
    results = (r for chunk in progress.map("Explaining", Classifier(model).explain, requests) for r in chunk)
    return [(class_of(e, model.config), result) for e, result in zip(examples, results, strict=True)]


def evaluate(model: Model, examples: Sequence[Example], progress: Progress) -> dict[str, Any]:
    """A rejected example, or one with a label that the model lacks, counts as a mistake."""
    answers = decide(model, examples, progress)
    decisions = [(truth, result) for truth, result in answers if isinstance(result, Decision)]
    actual = Counter(truth for truth, _ in answers)
    predicted = Counter(decision.label for _, decision in decisions)
    correct = Counter(truth for truth, decision in decisions if decision.label == truth)
    classes = {
        label: {
            "examples": actual[label],
            "precision": correct[label] / (predicted[label] or 1),
            "recall": correct[label] / (actual[label] or 1),
            "f1": 2 * correct[label] / (actual[label] + predicted[label]),
        }
        for label in sorted(actual | predicted)
    }
    cited = [d.explanation.supporting[0].landmark for _, d in decisions if d.explanation.supporting]
    return {
        "model": model.ref.model_dump(),
        "examples": len(examples),
        "rejected": len(examples) - len(decisions),
        "unknown_labels": sorted(set(actual) - set(model.labels)),
        "accuracy": correct.total() / len(examples),
        "macro_f1": sum(figures["f1"] for figures in classes.values()) / len(classes),
        "unexplained": 1 - len(cited) / (len(decisions) or 1),
        "distinct_landmarks": len(set(cited)),
        "classes": classes,
    }
