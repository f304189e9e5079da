"""Cross-validating a configuration. Each fold's model is written, and decides as it would when served."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from likewise.core.errors import LikewiseError
from likewise.core.messages import Decision
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example, as_requests
from likewise.model.folder import Model
from likewise.model.labels import given_for, labels_of
from likewise.pipeline.pipeline import Pipeline
from likewise.training.corpus import Corpus
from likewise.training.sampling import split_folds
from likewise.training.train import Training


def cross_validate(training: Training, folds: int) -> list[tuple[int, int]]:
    """For each fold, how many of its examples are classified correctly, and how many it has."""
    results = (
        are_right(model, test.examples, training.settings) for test, _, model in fold_models(training, folds)
    )
    return [(sum(own), len(own)) for own in results]


def are_right(model: Model, examples: Sequence[Example], settings: Settings) -> list[bool]:
    """Whether the model gives each example its labels. An abstention counts by its best guess."""
    results = Pipeline(model, settings).explain(as_requests(examples))
    truths = (set(labels_of(example, model.config)) for example in examples)
    return [
        isinstance(result, Decision) and given_for(result, truth) == truth
        for result, truth in zip(results, truths, strict=True)
    ]


def fold_models(training: Training, folds: int) -> Iterator[tuple[Corpus, Corpus, Model]]:
    """Each fold, the rest, and a model of the rest that lasts until the next is asked for.

    Landmarks, early stopping and the grid search see only the rest.
    """
    corpus = training.corpus
    parts = split_folds(corpus.texts, folds, np.random.default_rng(training.seed))
    if not all(parts):
        raise LikewiseError(
            f"There are only {sum(map(bool, parts))} different texts, so --folds cannot be greater than that."
        )
    with training.progress.step("Folds", folds) as advance:
        for fold in parts:
            rest = corpus.subset(np.delete(np.arange(len(corpus.labels)), fold))
            with tempfile.TemporaryDirectory() as scratch:
                folder = replace(training, corpus=rest, progress=Progress(shown=False)).run(
                    Path(scratch, "fold")
                )
                yield corpus.subset(fold), rest, Model(folder)
            advance(1)
