"""Confidence and abstention, fitted on examples that were neither trained on nor landmarks."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from likewise.core.arrays import Bools, Floats
from likewise.explanation.abstention import clearness, threshold
from likewise.model.calibration import Calibration, Signs
from likewise.model.config import SparseConfig
from likewise.privacy.origins import text_key
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.network import inputs
from likewise.sparse.payloads import ACTIVE, Vote
from likewise.sparse.training.vote import Smoothing, Voting, label_shares
from likewise.text.instance import Instance
from likewise.training.calibration import FIXED, LOOSE, Trial, expected_strays, fit_calibration
from likewise.training.corpus import Corpus

POWERS, SLOPES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0), (0.5, 1.0, 1.5, 2.0, 3.0)
BIASES = np.arange(-14, 2, 0.25).tolist()
UNLIKE = 1e-3  # the coverage of a text that is unlike all examples
LABEL_THRESHOLDS = np.arange(0.1, 0.75, 0.01).round(2)
UNCLEAR_SETS = 0.03  # the share of texts on which to abstain since their set of labels is unclear
USUAL_THRESHOLD = 0.4  # where nothing can be held out
# What holds until held-out examples say otherwise. With one example a label none can be held out, and the
# word vectors learn nothing, so that every text is far from all landmarks.
PRIOR = Calibration(weights={"coverage": 1.0, "share": 3.5, "margin": 3.0, "closeness": 4.0}, bias=-2.5)
LONELY_PRIOR = Calibration(
    weights={"coverage": 0.3, "share": 4.5, "margin": 2.0, "closeness": 4.0}, bias=-3.3
)
NAMES_PRIOR = Calibration(weights={"coverage": 0.4, "share": 0.5, "margin": 3.0, "closeness": 3.5}, bias=-1.3)
PARENT_PRIOR = Calibration(weights={"coverage": 0.5, "share": 4.0, "closeness": 3.0}, bias=-3.5)
BELONGING, COMPLETENESS = 4.0, 2.0
SEVERAL_PRIOR = Calibration(weights={"coverage": 6.0, "share": 4.0, "closeness": 8.0}, bias=-4.0)
PARENT_SPREAD = 0.5
SPREAD, SEVERAL_SPREAD = 0.25, 0.1  # masking several labels leaves strays too near to learn the weights from
UNSEEN_STRAYS = 0.17  # their share. They lie nearer than those whose labels are only masked, so fewer will do


class Votes(NamedTuple):
    classes: Tensor  # [texts]: the winners
    shares: Tensor  # [texts, ACTIVE]: those of the labels, the greatest first
    coverage: Tensor  # [texts, 1]
    chance: Tensor  # [texts, 1]: one over the number of labels allowed
    scores: Tensor  # [texts, labels]: with several labels, each one's share

    def confidences(self, smoothing: Smoothing) -> Tensor:
        return smoothing(self.shares, self.coverage, self.chance)[:, 0].clamp(max=1)


class Held(NamedTuple):
    """The votes on a fold's examples, with their own labels and without."""

    votes: Votes
    truth: Bools  # [texts, labels]
    trials: list[Trial]
    parent_trials: list[Trial]


class Fitted(NamedTuple):
    smoothing: Smoothing  # for one label a text
    label_threshold: float  # for several
    calibration: Calibration
    accuracy: float | None
    lowest_support: float = 0  # with several labels, whose confidence is only that in the first


def hold_out(
    instances: Sequence[Instance],
    truth: Bools,
    allowed: Bools,
    kernel: SparseKernel,
    config: SparseConfig,
    masked: bool,
    judge_parent: Callable[[int, Vote, int], tuple[Signs, bool] | None],
) -> Held:
    """With `masked`, each instance is also a stray, by being classified without its own labels.

    `judge_parent` takes an instance's position, a vote and its label. It gives the signs of that label's
    group, and whether that is right, as it may be where the label is not.
    """
    known = kernel.label_matrix.any(axis=0)
    votes, found = votes_of(instances, allowed, kernel, config)
    is_stray = np.asarray(~(truth & known).any(axis=1))
    outcomes = [*zip(range(len(found)), found, votes.classes.tolist(), is_stray.tolist(), strict=True)]
    others = allowed & ~truth
    strays = np.flatnonzero(~is_stray & (others & known).any(axis=1)).tolist()
    if masked and strays:
        wrong, found = votes_of([instances[i] for i in strays], others[strays], kernel, config)
        outcomes += zip(strays, found, wrong.classes.tolist(), itertools.repeat(True))
    trials, parent_trials = [], []
    for i, vote, label, stray in outcomes:
        trials.append(
            Trial(vote.signs(kernel.label_matrix, label), bool(truth[i, label]) and not stray, stray)
        )
        if not trials[-1].is_right and (judged := judge_parent(i, vote, label)):
            parent_trials.append(Trial(*judged, stray))
    return Held(votes, truth, trials, parent_trials)


def prior_for(corpus: Corpus, config: SparseConfig, has_domain: bool) -> Calibration:
    examples = len({text_key(one.text) for one in corpus.examples if one.kind == "example"})
    prior, labels = PRIOR, len(set(corpus.labels))
    if config.task == "labels":
        prior = SEVERAL_PRIOR
    elif corpus.pile and examples < labels:
        prior = NAMES_PRIOR
    elif not corpus.pile and examples <= labels:
        prior = LONELY_PRIOR
    further = {
        "belonging": BELONGING * has_domain,
        "completeness": COMPLETENESS * bool(config.similarity.field_weights),
    }
    return prior.model_copy(
        update={"weights": prior.weights | {name: own for name, own in further.items() if own}}
    )


def fit_confidence(
    folds: Sequence[Held], unseen: Sequence[Held], config: SparseConfig, examples: int, prior: Calibration
) -> Fitted:
    """`unseen` are examples of labels that their networks were not trained on, if any were left out."""
    trials, several = [one for fold in folds for one in fold.trials], config.task == "labels"
    is_lonely, share = all(one.is_stray for one in trials), expected_strays(examples)
    if unseen:
        trials += [one for fold in unseen for one in fold.trials]
        share = UNSEEN_STRAYS
    calibration = fit_calibration(trials, prior, SEVERAL_SPREAD if several else SPREAD, share, config.abstain)
    if config.parent_column:
        further = {name: weight for name, weight in prior.weights.items() if name in (*FIXED, *LOOSE)}
        start = PARENT_PRIOR.model_copy(update={"weights": PARENT_PRIOR.weights | further})
        own = [one for fold in (*folds, *unseen) for one in fold.parent_trials]
        calibration.parent = fit_calibration(own, start, PARENT_SPREAD, _among_wrong(trials, share), None)
    if is_lonely:
        return Fitted(Smoothing(), USUAL_THRESHOLD if several else 0, calibration, None)
    votes = Votes(*map(torch.cat, zip(*(fold.votes for fold in folds), strict=True)))
    truth = np.concatenate([fold.truth for fold in folds])
    if several:
        needed = label_threshold(scores := votes.scores.numpy(), truth)
        supports = (clearness(scores, needed) * votes.coverage[:, 0].numpy()).tolist()
        exact = float(((scores >= needed) == truth).all(axis=1).mean())
        lowest = threshold(supports, UNCLEAR_SETS) if config.abstain is None else 0
        return Fitted(Smoothing(), needed, calibration, exact, lowest)
    correct = votes.classes == torch.from_numpy(truth.argmax(axis=1))
    return Fitted(fit_smoothing(votes, correct), 0, calibration, float(correct.double().mean()))


def _among_wrong(trials: Sequence[Trial], share: float) -> float:
    """The strays' share of the wrong decisions, where they are this `share` of all."""
    wrong = [not one.is_right for one in trials if not one.is_stray]
    return share / (share + (1 - share) * (sum(wrong) + 1) / (len(wrong) + 2))


def fit_smoothing(votes: Votes, correct: Tensor) -> Smoothing:
    """The smoothing whose confidence best predicts which decisions are `correct` [texts].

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
    candidates = itertools.starmap(Smoothing, itertools.product(POWERS, BIASES, SLOPES))
    cross_entropy = torch.nn.functional.binary_cross_entropy
    return min(candidates, key=lambda one: float(cross_entropy(votes.confidences(one), targets)))


def label_threshold(scores: Floats, label_matrix: Bools) -> float:
    """The score that a label needs: in the middle of those that give the best micro-F1."""
    given = (scores >= needed for needed in LABEL_THRESHOLDS)
    f1 = np.array([2 * (own & label_matrix).sum() / max(own.sum() + label_matrix.sum(), 1) for own in given])
    return round(float(np.median(LABEL_THRESHOLDS[f1 >= f1.max() - 0.002])), 2)


def votes_of(
    instances: Sequence[Instance], allowed: Bools, kernel: SparseKernel, config: SparseConfig
) -> tuple[Votes, list[Vote]]:
    """All as tensors, and each as a served model gives it. The instances have the kernel's vectors."""
    neighbours = kernel.neighbours(instances, list(allowed), [None] * len(instances))
    arrays = inputs(neighbours, kernel.label_matrix, allowed, multilabel=config.task == "labels")
    given = {name: torch.from_numpy(array) for name, array in arrays.items()}
    scores, alpha, coverage = Voting(config, Smoothing())(**given)
    shares = label_shares(alpha, given["labels"]).double()
    greatest = nn.functional.pad(shares, (0, ACTIVE)).topk(ACTIVE).values
    chance = 1 / given["allowed"].sum(dim=1, keepdim=True)
    winners = (scores if config.task == "labels" else shares).argmax(dim=1)
    votes = Votes(winners, greatest, coverage.double(), chance.double(), scores)
    return votes, list(map(Vote, neighbours, scores.numpy(), alpha.numpy(), coverage.numpy()))
