"""Confidence and abstention, fitted on examples that were neither trained on nor landmarks."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from likewise.core.arrays import Bools, Floats
from likewise.explanation.abstention import clearness, threshold
from likewise.model.config import SparseConfig
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.network import inputs
from likewise.sparse.payloads import ACTIVE
from likewise.sparse.training.vote import Calibration, Voting, label_shares
from likewise.text.instance import Instance

POWERS, SLOPES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0), (0.5, 1.0, 1.5, 2.0, 3.0)
BIASES = np.arange(-14, 2, 0.25).tolist()
UNLIKE = 1e-3  # the coverage of a text that is unlike all examples
LABEL_THRESHOLDS = np.arange(0.1, 0.75, 0.01).round(2)
USUAL_THRESHOLD = 0.4  # where nothing can be held out


class Votes(NamedTuple):
    classes: Tensor  # [texts]: the winners
    shares: Tensor  # [texts, ACTIVE]: those of the labels, the greatest first
    coverage: Tensor  # [texts, 1]
    chance: Tensor  # [texts, 1]: one over the number of labels allowed
    scores: Tensor  # [texts, labels]: with several labels, each one's share

    def confidences(self, calibration: Calibration) -> Tensor:
        return calibration(self.shares, self.coverage, self.chance)[:, 0].clamp(max=1)

    def supports(self, calibration: Calibration) -> list[float]:
        supports: list[float] = (self.confidences(calibration) * self.coverage[:, 0]).tolist()
        return supports


class Confidence(NamedTuple):
    calibration: Calibration  # for one label a text
    label_threshold: float  # for several
    lowest_support: float
    accuracy: float | None


def fit_confidence(folds: Sequence[Votes], label_matrix: Bools, config: SparseConfig) -> Confidence:
    """`label_matrix` [texts, labels] are the true labels of all the folds' texts."""
    if not folds:
        needed = USUAL_THRESHOLD if config.task == "labels" else 0
        return Confidence(Calibration(), needed, lowest_support([], config), None)
    votes = Votes(*map(torch.cat, zip(*folds, strict=True)))
    if config.task == "labels":
        needed = label_threshold(scores := votes.scores.numpy(), label_matrix)
        supports = (clearness(scores, needed) * votes.coverage[:, 0].numpy()).tolist()
        exact = ((scores >= needed) == label_matrix).all(axis=1)
        return Confidence(Calibration(), needed, lowest_support(supports, config), float(exact.mean()))
    calibration = calibrate(votes, correct := votes.classes == torch.from_numpy(label_matrix.argmax(axis=1)))
    lowest = lowest_support(votes.supports(calibration), config)
    return Confidence(calibration, 0, lowest, float(correct.double().mean()))


def calibrate(votes: Votes, correct: Tensor) -> Calibration:
    """The calibration whose confidence best predicts which decisions are `correct` [texts].

    As in Platt's method the targets leave room for one mistake not yet seen, or a small split without any
    would drive the confidence to 100%. For the same reason, one text is added that is unlike all examples,
    and on which they are right only by chance.
    """
    chance = votes.chance[:1]
    targets = torch.cat([correct.double() * (1 - 1 / (len(correct) + 2)), chance[:, 0]])
    votes = votes._replace(
        shares=torch.cat([votes.shares, torch.eye(1, ACTIVE)]),
        coverage=torch.cat([votes.coverage, torch.full_like(chance, UNLIKE)]),
        chance=torch.cat([votes.chance, chance]),
    )
    candidates = itertools.starmap(Calibration, itertools.product(POWERS, BIASES, SLOPES))
    cross_entropy = torch.nn.functional.binary_cross_entropy
    return min(candidates, key=lambda one: float(cross_entropy(votes.confidences(one), targets)))


def label_threshold(scores: Floats, label_matrix: Bools) -> float:
    """The score that a label needs: in the middle of those that give the best micro-F1."""
    given = (scores >= needed for needed in LABEL_THRESHOLDS)
    f1 = np.array([2 * (own & label_matrix).sum() / max(own.sum() + label_matrix.sum(), 1) for own in given])
    return round(float(np.median(LABEL_THRESHOLDS[f1 >= f1.max() - 0.002])), 2)


def lowest_support(supports: list[float], config: SparseConfig) -> float:
    """The threshold for abstaining.

    Few examples say little of how low support may fall. So it is at least the coverage that one landmark
    gives which is only half alike: c², where c = exp(β (½ − 1)). On varied texts that is a high bar, so it
    may at most triple the share of abstentions.
    """
    floor = math.exp(-config.nystrom.beta)
    if supports:
        floor = min(floor, float(np.quantile(supports, min(3 * config.abstain, 1))))
    return max(threshold(supports, config.abstain), floor) if config.abstain else 0.0


def votes_of(
    instances: Sequence[Instance], allowed: Bools, kernel: SparseKernel, config: SparseConfig
) -> Votes:
    """The instances have the kernel's vectors."""
    neighbours = kernel.neighbours(instances, list(allowed), [None] * len(instances))
    arrays = inputs(neighbours, kernel.label_matrix, allowed, multilabel=config.task == "labels")
    given = {name: torch.from_numpy(array) for name, array in arrays.items()}
    scores, alpha, coverage = Voting(config, Calibration())(**given)
    shares = label_shares(alpha, given["labels"]).double()
    greatest = nn.functional.pad(shares, (0, ACTIVE)).topk(ACTIVE).values
    chance = 1 / given["allowed"].sum(dim=1, keepdim=True)
    return Votes(shares.argmax(dim=1), greatest, coverage.double(), chance.double(), scores)
