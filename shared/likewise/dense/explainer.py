"""Explaining the dense network: relevance reaches every landmark, and a ranking picks the few to cite."""

from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.messages import Citation
from likewise.dense.analogies import explanatory_model
from likewise.dense.matcher import Matcher
from likewise.dense.payloads import Scores, signs
from likewise.dense.rankings import RANKINGS, Question, Ranking
from likewise.explanation.abstention import support
from likewise.explanation.explainer import NEAREST, Claim, LabelExplainer, Reasons, distinct, significant
from likewise.explanation.matches import Likeness
from likewise.explanation.refusals import Grounds
from likewise.model.calibration import Signs
from likewise.model.folder import Model
from likewise.model.parts import Scored


class DenseExplainer(LabelExplainer[Scores]):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._matcher = Matcher(model)
        self._ranking: Ranking = RANKINGS[self._config.ranking](model)

    def warm_up(self) -> None:
        super().warm_up()
        self._matcher.warm_up()

    def support(self, job: Scored[Scores]) -> float:
        return float(job.scores.probabilities.max()) * self._nearness(job)

    def signs(self, job: Scored[Scores], label: int) -> Signs:
        return signs(float(job.scores.probabilities[label]), self._nearness(job))

    def _nearness(self, job: Scored[Scores]) -> float:
        same_class = self._model.landmark_classes == job.scores.probabilities.argmax()
        return support(1, job.scores.values.similarities, same_class)

    def _grounds(self, job: Scored[Scores], label: int) -> Grounds:
        """The label's nearest landmarks, and all the words alike."""
        own = np.flatnonzero(self._model.landmark_classes == label)
        nearest = own[np.argsort(-job.scores.values.similarities[own], kind="stable")[:NEAREST]].tolist()
        return Grounds(dict.fromkeys(nearest, 1.0), dict.fromkeys(range(len(job.parse.words)), 1.0))

    def relevance(self, jobs: Sequence[Scored[Scores]]) -> Sequence[Floats]:
        return list(self._ranking.relevance([Question.of(job, self._model) for job in jobs]))

    def _reasons(self, job: Scored[Scores], relevance: Floats, claim: Claim) -> Reasons:
        request, texts, c = job.request, self._model.bare_texts, job.scores.values.similarities

        def cite(*sides: list[int]) -> list[list[Citation]]:
            matches = self._matcher.matches(
                job.parse, job.scores.values.vectors, [i for side in sides for i in side]
            )
            return [
                [self._cite(job, i, c[i], relevance[i], Likeness(matches[i])) for i in side] for side in sides
            ]

        supporting, opposing, nearest = [], [], []
        if claim.abstained:
            (nearest,) = cite(distinct(np.argsort(-c, kind="stable").tolist(), NEAREST, texts, set()))
            phrases = self._wording.abstention(request, claim.label, nearest)
        elif claim.by_frame:
            phrases = self._wording.by_frame(request, claim.about, claim.accepted)
        else:
            candidates = self._ranking.candidates(relevance, Question.of(job, self._model))
            cited = explanatory_model(candidates, claim.style, self._config.k1, texts)
            supporting, opposing = cite(cited.supporting, cited.opposing)
            phrases = self._wording.sentence(
                request, claim.about, claim.accepted, supporting, opposing, cited.conceded
            )
        shown = [one.landmark for one in (*supporting, *opposing, *nearest)]
        remainder = significant(np.delete(relevance, shown).sum(dtype=np.float64))
        return Reasons(phrases, supporting, opposing, nearest, remainder=remainder)
