"""The accuracy benchmarks for TF-IDF with a linear SVM, and for the encoder with logistic regression.

Neither depends on a seed, except through the examples drawn for the few-shot tasks and HuRIC's folds.
"""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import Pipeline

from benchmarks import linear, tasks
from benchmarks.common import SEEDS, data, header, percentages, row
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.evaluation.metrics import calibration_error
from likewise.training.sampling import split_folds

Maker = Callable[[], Pipeline]


def texts(examples: Sequence[Example]) -> list[str]:
    """An argument is its frame's name and its own words."""
    return [
        f"{e.argument.frame} {e.text[slice(*e.argument.span)]}" if e.argument else e.text for e in examples
    ]


def fitted(make: Maker, train: Sequence[Example]) -> Pipeline:
    return make().fit(texts(train), [example.label for example in train])


def scores(model: Pipeline, examples: Sequence[Example]) -> np.ndarray:
    """[examples, labels]: probabilities where the model has them."""
    return (model.predict_proba if hasattr(model, "predict_proba") else model.decision_function)(
        texts(examples)
    )


def right(model: Pipeline, test: Sequence[Example]) -> np.ndarray:
    return model.predict(texts(test)) == [example.label for example in test]


def agreement(model: Pipeline, train: list[Example], test: list[Example]) -> float:
    """How often the nearest example of a right label, by the model's vectors, has the same fine label."""
    correct = [example for example, hit in zip(test, right(model, test), strict=True) if hit]
    cosines = cosine_similarity(*(model[0].transform(texts(part)) for part in (correct, train)))
    labels = np.array([example.label for example in train])
    nearest = (np.where(labels == e.label, own, -2).argmax() for e, own in zip(correct, cosines, strict=True))
    return statistics.mean(e.fine_label == train[i].fine_label for e, i in zip(correct, nearest, strict=True))


def huric(make: Maker, seed: int) -> float:
    """Like Likewise, it may choose only among the roles seen with the frame."""
    examples, hits = read_examples(data("huric")), []
    for fold in split_folds([example.text for example in examples], 10, np.random.default_rng(seed)):
        train, test = [e for i, e in enumerate(examples) if i not in fold], [examples[i] for i in fold]
        model, seen = fitted(make, train), {(e.argument.frame, e.label) for e in train}
        for example, own in zip(test, scores(model, test), strict=True):
            allowed = [(example.argument.frame, label) in seen for label in model.classes_]
            hits.append(model.classes_[np.where(allowed, own, -np.inf).argmax()] == example.label)
    return float(np.mean(hits))


def measure(name: str, make: Maker) -> None:
    header(name, "Figure")
    for task, (train, test) in (
        ("UIUC, 6 classes", tasks.uiuc()),
        ("CLINC150's domains", tasks.clinc_domains()),
    ):
        row(task, percentages([right(model := fitted(make, train), test).mean()]))
        row("its agreement", percentages([agreement(model, train, test)]))
    train, test = ([replace(e, label=e.fine_label) for e in part] for part in tasks.uiuc())
    row("UIUC, 50 classes", percentages([right(fitted(make, train), test).mean()]))
    train, test = tasks.banking77()
    row("Banking77", percentages([(hits := right(model := fitted(make, train), test)).mean()]))
    if hasattr(model, "predict_proba"):
        row(
            "its calibration error",
            f"{calibration_error([*zip(scores(model, test).max(axis=1), hits, strict=True)]):.3f}",
        )
    for each in (10, 5):
        runs = [right(fitted(make, tasks.few(train, each, seed)), test).mean() for seed in SEEDS]
        row(f"Banking77, {each} a class", percentages(runs))
    row("HuRIC", percentages([huric(make, seed) for seed in SEEDS]))
    model = fitted(make, tasks.clinc("train"))
    best = (scores(model, tasks.clinc(part)).max(axis=1) for part in ("test", "oos_val", "oos_test"))
    tasks.clinc_table([tasks.clinc_figures(model.predict(texts(tasks.clinc("test"))), *best)])


if __name__ == "__main__":
    measure("TF-IDF, linear SVM", linear.tf_idf)
    measure("MiniLM, logistic regression", partial(linear.minilm, remember=True))
