"""The two ways from a decision to the landmarks that may be cited for it."""

from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from likewise.core.arrays import Bools, Floats
from likewise.dense.analogies import Analogies, active_and_consistent
from likewise.dense.lrp import epsilon_lrp
from likewise.dense.network import read_weights
from likewise.dense.payloads import Scores
from likewise.dense.relative_lrp import RelativeLRP
from likewise.model.explanation_config import RankingName
from likewise.model.folder import Model
from likewise.model.parts import Scored

SHORTLIST = 5
NEAR_MISS = 0.5  # of the supporting landmark's lift over its usual similarity


class Question(NamedTuple):
    """Why `predicted`, and not `rival`? Classes are positions among the labels."""

    c: Floats  # [landmarks]: the text's kernel values
    usual: Floats  # [landmarks]
    predicted: int
    rival: int | None  # the class asked about, else the runner-up; None if no other class has a chance
    accepted: bool  # false if the rival is the class asked about

    @classmethod
    def of(cls, job: Scored[Scores], model: Model) -> "Question":
        (c, _), probabilities = job.scores
        best, second = np.argsort(-probabilities, kind="stable")[:2].tolist()
        about, usual = job.request.about, model.reference(job.request.argument)
        if about and about != model.labels[best]:
            return cls(c, usual, best, model.labels.index(about), False)
        return cls(c, usual, best, second if probabilities[second] > 0 else None, True)

    @property
    def about(self) -> int | None:
        return self.predicted if self.accepted else self.rival


class Ranking(Protocol):
    def relevance(self, questions: list[Question]) -> Floats:
        """[batch, landmarks]"""

    def candidates(self, relevance: Floats, question: Question) -> Analogies:
        """For one text, the landmarks that may be cited, the best first."""


class PaperRanking:
    """Section 5: ε-LRP of the predicted class's logit; the landmarks that are active and consistent."""

    def __init__(self, model: Model) -> None:
        self._model, self._lrp = model, partial(epsilon_lrp, read_weights(model).in_float64())

    def relevance(self, questions: list[Question]) -> Floats:
        start = np.eye(len(self._model.labels))[[question.predicted for question in questions]]
        return self._lrp(np.stack([question.c for question in questions]), start)

    def candidates(self, relevance: Floats, question: Question) -> Analogies:
        same_class = self._model.landmark_classes == question.about
        tau = 1 if question.accepted else -1
        return active_and_consistent(relevance, same_class, tau, self._model.explanation.k)


class AnalogyRanking:
    """Relative relevance for the margin of the class in question over the other one; then nearness.

    A landmark is cited only for what is true of it. It is called similar if the text is more like it than
    usual and that helped its own class, and different if the text is less like it and that hurt its class.
    """

    def __init__(self, model: Model) -> None:
        self._model, self._lrp = model, RelativeLRP(read_weights(model))

    def relevance(self, questions: list[Question]) -> Floats:
        start = np.zeros((len(questions), len(self._model.labels)))
        for row, question in zip(start, questions, strict=True):
            row[question.predicted] = 1 if question.accepted else -1
            if question.rival is not None:
                row[question.rival] = -row[question.predicted]
        return self._lrp(np.stack([q.c for q in questions]), np.stack([q.usual for q in questions]), start)

    def candidates(self, relevance: Floats, question: Question) -> Analogies:
        classes, c, lift = self._model.landmark_classes, question.c, question.c - question.usual
        for_decision = relevance if question.accepted else -relevance
        own, rivals = classes == question.predicted, classes == question.rival
        similar = _aptest(own & (lift > 0) & (for_decision > 0), np.abs(relevance) * c**2, lift)
        resembled = _aptest(rivals & (lift > 0) & (for_decision < 0), np.abs(relevance) * c**2, lift)
        different = _aptest(rivals & (lift < 0) & (for_decision > 0), np.abs(relevance), -lift)
        if not question.accepted:
            return Analogies(different or resembled, similar, conceded=not different)
        near_miss = bool(similar and resembled) and lift[resembled[0]] >= NEAR_MISS * lift[similar[0]]
        conceded = bool(near_miss or not different)
        return Analogies(similar, resembled if conceded else different, conceded)


RANKINGS: dict[RankingName, type[AnalogyRanking | PaperRanking]] = {
    "analogy": AnalogyRanking,
    "paper": PaperRanking,
}


def _aptest(eligible: Bools, weight: Floats, aptness: Floats) -> list[int]:
    """The eligible landmarks by weight, except that the weightiest few stand in order of aptness."""
    order: list[int] = np.flatnonzero(eligible)[np.argsort(-weight[eligible], kind="stable")].tolist()
    return sorted(order[:SHORTLIST], key=lambda i: -aptness[i]) + order[SHORTLIST:]
