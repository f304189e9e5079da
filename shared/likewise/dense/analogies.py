"""Which landmarks an explanation cites, as section 5 defines it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints
from likewise.core.messages import Style
from likewise.explanation.explainer import distinct


class Analogies(NamedTuple):
    supporting: list[int]  # landmarks of the class that the explanation is about, the best first
    opposing: list[int]  # landmarks of other classes
    conceded: bool = False  # those not of the predicted class spoke against the decision, not for it


def activation(relevance: Floats, k: int) -> Ints:
    """a(ℓ, s): +1 for the k most relevant landmarks above zero, −1 for the k least below it, else 0."""

    def top(r: Floats) -> Bools:
        return r > max(0.0, np.sort(r)[-k - 1] if k < len(r) else 0.0)

    return np.where(top(relevance), 1, np.where(top(-relevance), -1, 0))


def consistent(same_class: Bools, activations: Ints, tau: int) -> Bools:
    """Where δ(C_ℓ, C) · a(ℓ, s) · τ is positive."""
    return np.where(same_class, 1, -1) * activations * tau > 0


def active_and_consistent(relevance: Floats, same_class: Bools, tau: int, k: int) -> Analogies:
    """The published ranking: first the k most active of each sign, and of those the consistent ones."""
    order = np.argsort(-np.abs(relevance), kind="stable")
    kept = order[consistent(same_class, activation(relevance, k), tau)[order]]
    return Analogies(kept[same_class[kept]].tolist(), kept[~same_class[kept]].tolist())


def explanatory_model(candidates: Analogies, style: Style, k1: int, texts: Sequence[str]) -> Analogies:
    """The basic model cites one landmark, the multiplicative up to k₁, the contrastive one of each side."""
    cited: set[str] = set()
    return candidates._replace(
        supporting=distinct(candidates.supporting, k1 if style == "multiplicative" else 1, texts, cited),
        opposing=distinct(candidates.opposing, 1 if style == "contrastive" else 0, texts, cited),
    )
