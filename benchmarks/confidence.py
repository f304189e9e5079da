"""Whether "sure" means sure on real traffic, beside MiniLM with logistic regression."""

import argparse
import csv
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import likewise
from benchmarks import linear, tasks
from benchmarks.common import SEEDS, data, header, row
from likewise.calibrating.fit import Review, recalibrated
from likewise.core.errors import LikewiseError
from likewise.core.messages import NONE, Decision
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.evaluation.metrics import calibration_error
from likewise.model.calibration import Calibration, logit

DRAWS = 200
PLAIN = Calibration(weights={"confidence": 1}, bias=0)
Figures = Iterator[tuple[str, float]]


class Likewise:
    def __init__(self, train: Sequence[Example], folder: Path, seed: int) -> None:
        if not folder.exists():
            likewise.train([(one.text, one.label) for one in train], folder, seed=seed, progress=False)
        self._model = likewise.load(folder)

    def __call__(self, examples: Sequence[Example]) -> list[Review]:
        results = self._model.explain(one.text for one in examples)
        return [
            Review.of(result, example.labels, True)
            if isinstance(result, Decision)
            else Review("", 0, False, False)
            for result, example in zip(results, examples, strict=True)
        ]


class Baseline:
    """Its confidence is its highest probability, and it abstains below one half too."""

    def __init__(self, train: Sequence[Example]) -> None:
        self._model = linear.minilm(remember=True).fit(
            [one.text for one in train], [one.label for one in train]
        )

    def __call__(self, examples: Sequence[Example]) -> list[Review]:
        probabilities = self._model.predict_proba([one.text for one in examples])
        labels = self._model.classes_[probabilities.argmax(axis=1)]
        rows = zip(labels, probabilities.max(axis=1), examples, strict=True)
        return [Review(str(label), float(p), label == one.label, True) for label, p, one in rows]


Classify = Likewise | Baseline


def routed(reviews: Sequence[Review], calibration: Calibration = PLAIN) -> np.ndarray:
    thresholds = [calibration.threshold_for(one.label) for one in reviews]
    return (confidences(reviews, calibration) >= thresholds) & [one.is_open for one in reviews]


def confidences(reviews: Sequence[Review], calibration: Calibration) -> np.ndarray:
    own = (calibration if one.is_open else PLAIN for one in reviews)
    return np.array(
        [c.confidence({"confidence": logit(r.confidence)}) for c, r in zip(own, reviews, strict=True)]
    ).round(6)


def chatbot(name: str, classify: Classify) -> Figures:
    test = read_examples(data(f"hint3/{name}-test.csv"), Reading(none_label="NO_NODES_DETECTED"))
    reviews, strays = classify(test), np.array([one.label == NONE for one in test])
    right, given = np.array([one.is_right for one in reviews]), confidences(reviews, PLAIN)
    yield "calibration error", calibration_error([*zip(given, right, strict=True)])
    yield "AUROC", roc_auc_score(right, given)
    yield "strays routed", routed(reviews)[strays].mean()
    yield "of the others, routed and right", (routed(reviews) & right)[~strays].mean()
    yield "precision", right[routed(reviews)].mean()
    rng, errors = np.random.default_rng(0), []
    for _ in range(
        DRAWS
    ):  # with replacement, so that the whole file is the traffic, whose precision is known
        sample = [reviews[i] for i in rng.integers(len(reviews), size=200)]
        errors.append(
            calibration_error(
                [*zip(confidences(reviews, recalibrated(PLAIN, sample, None)), right, strict=True)]
            )
        )
    yield "calibration error after 200 reviews", statistics.mean(errors)
    for precision in (0.8, 0.9):
        taken = np.zeros((DRAWS, len(reviews)), bool)
        for own in taken:
            sample = [reviews[i] for i in rng.integers(len(reviews), size=300)]
            with suppress(LikewiseError):  # it promises nothing, and routes nothing
                own[:] = routed(reviews, recalibrated(PLAIN, sample, precision))
        yield (
            f"promise of {precision:.0%}: broken",
            ((taken & right).sum(axis=1) < precision * taken.sum(axis=1)).mean(),
        )
        yield f"promise of {precision:.0%}: routed", taken.mean()


def banking77(_: str, classify: Classify) -> Figures:
    reviews = classify(tasks.banking77()[1])
    yield "accuracy", statistics.mean(float(one.is_right) for one in reviews)
    yield "abstentions", 1 - routed(reviews).mean()
    yield "stopped for their wording", statistics.mean(not one.is_open for one in reviews)
    yield "calibration error", calibration_error([(one.confidence, one.is_right) for one in reviews])


def clinc150(_: str, classify: Classify) -> Figures:
    reviews = classify(tasks.clinc("test"))
    yield "in scope, routed and right", (routed(reviews) & [one.is_right for one in reviews]).mean()
    yield "out-of-scope recall", 1 - routed(classify(tasks.clinc("oos_test"))).mean()
    yield "in scope, stopped for their wording", statistics.mean(not one.is_open for one in reviews)
    with data("clinc150/negated.csv").open(encoding="utf-8") as file:
        negated = classify([Example(one["text"], (one["refuses"],), "") for one in csv.DictReader(file)])
    yield "refusals routed to what they refuse", (routed(negated) & [one.is_right for one in negated]).mean()


TASKS = {
    "sofmattress": (lambda: read_examples(data("hint3/sofmattress-train.csv")), chatbot),
    "powerplay11": (lambda: read_examples(data("hint3/powerplay11-train.csv")), chatbot),
    "banking77": (lambda: tasks.banking77()[0], banking77),
    "clinc150": (lambda: tasks.clinc("train"), clinc150),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.tasks:
            read, measure = TASKS[name]
            train, folder = read(), Path(arguments.models or scratch)
            runs = [dict(measure(name, Likewise(train, folder / f"{name}-{n}", n))) for n in arguments.seeds]
            header(name, "Likewise (seeds)", "MiniLM")
            for figure, theirs in measure(name, Baseline(train)):
                own = [float(run[figure]) for run in runs]
                row(
                    figure,
                    f"{statistics.mean(own):.3f} ({', '.join(f'{one:.3f}' for one in own)})",
                    f"{theirs:.3f}",
                )


if __name__ == "__main__":
    main()
