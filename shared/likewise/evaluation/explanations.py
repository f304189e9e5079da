"""Are a ranking's landmarks apt, and did they cause the decision?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from likewise.arrays import Floats, softmax
from likewise.explanation.rankings import RANKINGS, Question
from likewise.model.folder import Model
from likewise.stages.jobs import Classified

TOP = 5


@dataclass
class _Tally:
    first: list[int | None] = field(default_factory=list)
    agreement: list[bool] = field(default_factory=list)
    drop: list[float] = field(default_factory=list)
    drop_first: list[float] = field(default_factory=list)
    relevance_share: list[float] = field(default_factory=list)


class RankingMeasures:
    """Both rankings and two baselines, each choosing among the landmarks of the predicted class."""

    def __init__(self, model: Model) -> None:
        self._model, self._weights = model, model.read_weights()
        self._rankings = {name: ranking(model) for name, ranking in RANKINGS.items()}
        self._tallies = {name: _Tally() for name in (*RANKINGS, "nearest", "random")}
        self._rng = np.random.default_rng(0)
        self._has_fine_labels = any(one.fine_label not in (None, one.label) for one in model.landmarks)

    def add(self, jobs: Sequence[Classified], fine_labels: Sequence[str | None]) -> None:
        """`fine_labels` is None for a wrong decision, or one whose example has no finer label."""
        c, questions = np.stack([job.c for job in jobs]), [Question.of(job.probabilities) for job in jobs]
        relevances = {name: ranking.relevance(c, questions) for name, ranking in self._rankings.items()}
        for name, tally in self._tallies.items():
            relevance = relevances.get(name, relevances["analogy"])  # type: ignore[call-overload]
            tops = [self._ranked(name, *row)[:TOP] for row in zip(c, relevance, questions, strict=True)]
            tally.drop += self._drops(jobs, tops)
            tally.drop_first += self._drops(jobs, [top[:1] for top in tops])
            for top, weights, fine in zip(tops, np.abs(relevance), fine_labels, strict=True):
                tally.first.append(top[0] if top else None)
                tally.relevance_share.append(float(weights[top].sum() / (weights.sum() or 1)))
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

    def _ranked(self, name: Any, c: Floats, relevance: Floats, question: Question) -> list[int]:
        if name in self._rankings:
            return self._rankings[name].candidates(c, relevance, question).supporting
        own = np.flatnonzero(self._model.landmark_classes == question.predicted)
        order = np.argsort(-c[own]) if name == "nearest" else self._rng.permutation(len(own))
        return [int(i) for i in own[order[:TOP]]]

    def _drops(self, jobs: Sequence[Classified], tops: Sequence[list[int]]) -> list[float]:
        """The fall of the predicted class's probability when these kernel values are reset to their means."""
        c, before = np.stack([job.c for job in jobs]), np.stack([job.probabilities for job in jobs])
        for row, top in zip(c, tops, strict=True):
            row[top] = self._model.reference[top]
        allowed = [self._model.allowed(job.request.argument) for job in jobs]
        after = softmax(np.where(allowed, self._weights.logits(c), -np.inf))
        return [float((p - q)[p.argmax()]) for p, q in zip(before, after, strict=True)]
