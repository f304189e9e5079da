"""Trying a network's settings on held-out examples, which also calibrate it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints, softmax
from likewise.dense.nystrom import nystrom_matrix
from likewise.dense.training.kda import KDA, Split, fit, fit_for
from likewise.explanation.abstention import support
from likewise.model.network_config import NetworkConfig

FIXED_STEPS = 300


class HeldOut(NamedTuple):
    """What a network made of examples that neither it nor its landmarks included."""

    logits: Floats  # [examples, classes]
    classes: Ints  # [examples]
    allowed: Bools  # [examples, classes]
    nearness: Floats  # [examples]: the support that a confidence of 1 would have
    stray_nearness: Floats  # [examples]: the same, if its own class did not exist

    def probabilities(self, temperature: float = 1) -> Floats:
        return softmax(np.where(self.allowed, self.logits / temperature, -np.inf))

    @property
    def accuracy(self) -> float:
        return float((self.probabilities().argmax(axis=1) == self.classes).mean())


class Trial(NamedTuple):
    network: NetworkConfig
    epochs: int
    held_out: HeldOut | None
    merit: tuple[float, float]
    kda: KDA | None = None  # if one was trained with all the landmarks


@dataclass(frozen=True)
class Trials:
    data: Split  # all examples
    landmarks: list[int]  # their positions among the examples
    gram: Floats  # [landmarks, landmarks]
    eigenvalue_floor: float
    seed: int

    def early_stopping(
        self,
        nystrom: Floats,
        network: NetworkConfig,
        dev: list[int],
        train: list[int],
        on_epoch: Callable[[], None],
    ) -> Trial:
        found = fit(nystrom, self.data[train], self.data[dev], network, self.seed, on_epoch)
        held_out = _held_out(found.kda, self.data[dev], self.data.classes[self.landmarks])
        return Trial(network, found.epochs, held_out, found.merit, found.kda)

    def fixed_length(
        self, network: NetworkConfig, folds: list[list[int]], on_epoch: Callable[[], None]
    ) -> Trial:
        """For few examples, on which early stopping would often choose an untrained network."""
        everything = range(len(self.data.classes))
        epochs = min(network.epochs, math.ceil(FIXED_STEPS / math.ceil(len(everything) / network.batch_size)))
        parts = []
        for fold in folds:
            columns = np.flatnonzero(np.isin(self.landmarks, fold, invert=True))
            if not len(columns):
                continue
            data, kept = self.data.with_landmarks(columns), np.array(self.landmarks)[columns]
            nystrom = nystrom_matrix(self.gram[np.ix_(columns, columns)], self.eigenvalue_floor)
            kda = fit_for(
                epochs, nystrom, data[sorted({*everything} - {*fold})], network, self.seed, on_epoch
            )
            parts.append(_held_out(kda, data[fold], data.classes[kept]))
        if not parts:
            return Trial(network, epochs, None, (0, 0))
        held_out = HeldOut(*map(np.concatenate, zip(*parts, strict=True)))
        truth = held_out.probabilities()[np.arange(len(held_out.classes)), held_out.classes]
        return Trial(network, epochs, held_out, (held_out.accuracy, float(truth.mean())))


def _held_out(kda: KDA, split: Split, landmark_classes: Ints) -> HeldOut:
    logits = kda.weights().logits(split.c)

    def nearness(allowed: Bools) -> Floats:
        predicted = np.where(allowed, logits, -np.inf).argmax(axis=1)
        return np.array(
            [support(1, c, landmark_classes == one) for c, one in zip(split.c, predicted, strict=True)]
        )

    others = without_own(split.allowed, split.classes)
    return HeldOut(logits, split.classes, split.allowed, nearness(split.allowed), nearness(others))


def without_own(allowed: Bools, classes: Ints) -> Bools:
    others: Bools = allowed & (np.arange(allowed.shape[1]) != classes[:, None])
    return others
