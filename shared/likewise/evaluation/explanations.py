"""Are a ranking's landmarks apt, and did they cause the decision?"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from likewise.core.arrays import Floats
from likewise.dense.analogies import Analogies, explanatory_model
from likewise.dense.payloads import Scores
from likewise.dense.rankings import RANKINGS, Question, Ranking
from likewise.model.folder import Model
from likewise.model.parts import HasProbabilities, Scored
from likewise.pipeline.kinds import network_for
from likewise.sparse.payloads import Vote

TOP = 5
BASELINES = "nearest", "random"

S = TypeVar("S", bound=HasProbabilities)


class _Choice(NamedTuple):
    supporting: list[int]  # landmarks of the predicted class, the best first
    relevance_share: float  # that the landmarks which would be shown hold


@dataclass
class _Tally:
    first: list[int | None] = field(default_factory=list)
    agreement: list[bool] = field(default_factory=list)
    drop: list[float] = field(default_factory=list)
    drop_first: list[float] = field(default_factory=list)
    relevance_share: list[float] = field(default_factory=list)


class _Measures(ABC, Generic[S]):
    """The model's rankings and two baselines, each choosing among the landmarks of the predicted class."""

    def __init__(self, model: Model) -> None:
        self._model, self._network = model, network_for(model.config)(model, 1)
        self._tallies = defaultdict[str, _Tally](_Tally)
        self._rng = np.random.default_rng(0)
        self._has_fine_labels = any(one.fine_label not in (None, one.label) for one in model.landmarks)

    @abstractmethod
    def _choices(self, jobs: Sequence[Scored[S]]) -> dict[str, list[_Choice]]: ...

    @abstractmethod
    def _reset(self, scores: S, top: list[int], usual: Floats) -> object:
        """The network's input, with the kernel values of the `top` landmarks at their `usual` ones."""

    def add(self, jobs: Sequence[Scored[S]], fine_labels: Sequence[str | None]) -> None:
        """`fine_labels` is None for a wrong decision, or one whose example has no finer label."""
        for name, choices in self._choices(jobs).items():
            tally = self._tallies[name]
            tally.drop += self._drops(jobs, [choice.supporting[:TOP] for choice in choices])
            tally.drop_first += self._drops(jobs, [choice.supporting[:1] for choice in choices])
            for (top, relevance_share), fine in zip(choices, fine_labels, strict=True):
                tally.first.append(top[0] if top else None)
                tally.relevance_share.append(relevance_share)
                if fine and self._has_fine_labels:
                    tally.agreement.append(bool(top) and self._model.landmarks[top[0]].fine_label == fine)

    def figures(self) -> dict[str, dict[str, Any]]:
        return {
            name: {
                "agreement": fmean(tally.agreement) if tally.agreement else None,
                "drop": fmean(tally.drop),
                "drop_first": fmean(tally.drop_first),
                "unexplained": tally.first.count(None) / len(tally.first),
                "relevance_share": fmean(tally.relevance_share),
                "distinct_landmarks": len(set(tally.first) - {None}),
            }
            for name, tally in self._tallies.items()
        }

    def _drops(self, jobs: Sequence[Scored[S]], tops: Sequence[list[int]]) -> list[float]:
        """The fall of the predicted class's probability when these kernel values are reset to their means."""
        arguments = [job.request.argument for job in jobs]
        changed = [
            self._reset(job.scores, top, self._model.reference(job.request.argument))
            for job, top in zip(jobs, tops, strict=True)
        ]
        pairs = zip((job.scores for job in jobs), self._network(changed, arguments), strict=True)
        return [float((a.probabilities - b.probabilities)[a.probabilities.argmax()]) for a, b in pairs]


class RankingMeasures(_Measures[Scores]):
    """For a dense model."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._rankings: dict[str, Ranking] = {name: ranking(model) for name, ranking in RANKINGS.items()}

    def _reset(self, scores: Scores, top: list[int], usual: Floats) -> object:
        c = scores.values.similarities.copy()
        c[top] = usual[top]
        return scores.values._replace(similarities=c)

    def _choices(self, jobs: Sequence[Scored[Scores]]) -> dict[str, list[_Choice]]:
        questions = [Question.of(job, self._model) for job in jobs]
        relevances = {name: ranking.relevance(questions) for name, ranking in self._rankings.items()}
        return {
            name: [
                self._choice(name, *row)
                for row in zip(relevances.get(name, relevances["analogy"]), questions, strict=True)
            ]
            for name in (*RANKINGS, *BASELINES)
        }

    def _choice(self, name: str, relevance: Floats, question: Question) -> _Choice:
        candidates, config = self._candidates(name, relevance, question), self._model.explanation
        top, others, _ = explanatory_model(candidates, config.style, config.k1, self._model.bare_texts)
        weights = np.abs(relevance)
        return _Choice(candidates.supporting, float(weights[top + others].sum() / (weights.sum() or 1)))

    def _candidates(self, name: str, relevance: Floats, question: Question) -> Analogies:
        if name in self._rankings:
            return self._rankings[name].candidates(relevance, question)
        order = np.argsort(-question.c) if name == "nearest" else self._rng.permutation(len(question.c))
        classes = self._model.landmark_classes[order]
        return Analogies(
            *(order[classes == side][:TOP].tolist() for side in (question.predicted, question.rival))
        )


class EvidenceMeasures(_Measures[Vote]):
    """For a sparse model. It shows the evidence, and a baseline five of the predicted class."""

    def _reset(self, scores: Vote, top: list[int], usual: Floats) -> object:
        near = scores.neighbours
        c = np.where(np.isin(near.landmarks, top), usual[near.landmarks], near.similarities)
        return near._replace(similarities=c)

    def _choices(self, jobs: Sequence[Scored[Vote]]) -> dict[str, list[_Choice]]:
        return {name: [self._choice(name, job) for job in jobs] for name in ("analogy", *BASELINES)}

    def _choice(self, name: str, job: Scored[Vote]) -> _Choice:
        near, weights = job.scores.neighbours.landmarks, np.array(job.scores.shares)
        own = self._model.label_matrix[:, job.scores.probabilities.argmax()]
        if name == "analogy":
            shown = near[np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]]
        elif name == "nearest":
            shown = near[own[near]]
        else:
            shown = self._rng.permutation(np.flatnonzero(own))[:TOP]
        return _Choice(shown[own[shown]].tolist(), float(weights[np.isin(near, shown)].sum() / weights.sum()))


MEASURES: dict[str, Callable[[Model], _Measures[Any]]] = {
    "sparse": EvidenceMeasures,
    "dense": RankingMeasures,
}
