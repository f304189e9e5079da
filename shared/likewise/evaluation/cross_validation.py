"""Cross-validating a configuration."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.model.config import Config
from likewise.model.folder import Model
from likewise.training.corpus import Corpus
from likewise.training.learn import learn
from likewise.training.sampling import split_folds
from likewise.training.train import save


def cross_validate(
    corpus: Corpus, config: Config, folds: int, seed: int, progress: Progress, threads: int = 1
) -> list[tuple[int, int]]:
    """For each fold, how many of its examples are classified correctly, and how many it has.

    Landmarks, early stopping and the grid search see only the other folds.
    """
    counts = []
    for test, rest in splits(corpus, folds, seed, progress):
        predicted = learn(rest, config, seed, Progress(shown=False), threads).predict(test)
        counts.append((sum(a == b for a, b in zip(predicted, test.labels, strict=True)), len(test.labels)))
    return counts


def fold_models(
    corpus: Corpus, config: Config, folds: int, seed: int, progress: Progress
) -> Iterator[tuple[Corpus, Corpus, Model]]:
    """Each fold, the rest, and a model of the rest that lasts until the next is asked for."""
    for test, rest in splits(corpus, folds, seed, progress):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "fold")
            save(learn(rest, config, seed, Progress(shown=False)), folder, None, seed, len(rest.labels))
            yield test, rest, Model(folder)


def splits(corpus: Corpus, folds: int, seed: int, progress: Progress) -> Iterator[tuple[Corpus, Corpus]]:
    """Each fold, and the rest."""
    parts = split_folds(corpus.texts, folds, np.random.default_rng(seed))
    if not all(parts):
        raise LikewiseError(
            f"There are only {sum(map(bool, parts))} different texts, so --folds cannot be greater than that."
        )
    with progress.step("Folds", folds) as advance:
        for fold in parts:
            yield corpus.subset(fold), corpus.subset(np.delete(np.arange(len(corpus.labels)), fold))
            advance(1)
