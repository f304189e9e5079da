"""From a network's decision back to landmarks, and on to words."""

import numpy as np

from likewise.arrays import Floats
from likewise.explanation.analogies import Analogies, distinct, explanatory_model
from likewise.explanation.matches import Matcher
from likewise.explanation.rankings import RANKINGS, Question, Ranking
from likewise.explanation.wording import WORDINGS, Wording
from likewise.messages import Citation, Explanation
from likewise.model.folder import Model
from likewise.stages.jobs import Classified

NEAREST = 3


class Explainer:
    def __init__(self, model: Model) -> None:
        self._model, self._config, self._matcher = model, model.explanation, Matcher(model)
        self._ranking: Ranking = RANKINGS[self._config.ranking](model)
        self._wording = Wording(WORDINGS[self._config.wording] | self._config.templates, self._config.names)
        self._texts = [
            "".join(filter(str.isalnum, one.text.casefold())) or one.text for one in model.landmarks
        ]

    def relevance(self, jobs: list[Classified]) -> Floats:
        """[jobs, landmarks]"""
        return self._ranking.relevance(
            np.stack([job.c for job in jobs]), [self._question(job) for job in jobs]
        )

    def explain(self, job: Classified, relevance: Floats, abstained: bool) -> Explanation:
        """Why a text got its label, or why not the label that it asks about."""
        request, question = job.request, self._question(job)
        label = self._model.labels[question.predicted]
        about, style = request.about or label, request.style or self._config.style
        if abstained:
            cited = Analogies([], [])
            closest = distinct(np.argsort(-job.c, kind="stable").tolist(), NEAREST, self._texts, set())
        else:
            candidates = self._ranking.candidates(job.c, relevance, question)
            cited, closest = explanatory_model(candidates, style, self._config.k1, self._texts), []
        supporting, opposing, nearest = (
            [self._cite(job, i, relevance[i]) for i in side]
            for side in (cited.supporting, cited.opposing, closest)
        )
        if abstained:
            text = self._wording.abstention(request, label, nearest)
        else:
            text = self._wording.sentence(
                request, about, question.accepted, supporting, opposing, cited.conceded
            )
        return Explanation(
            text=text,
            style=style,
            ranking=self._config.ranking,
            about=about,
            accepted=question.accepted,
            contrast=opposing[0].label if opposing else None,
            supporting=supporting,
            opposing=opposing,
            nearest=nearest,
        )

    def _question(self, job: Classified) -> Question:
        about = job.request.about
        return Question.of(job.probabilities, self._model.labels.index(about) if about else None)

    def _cite(self, job: Classified, i: int, relevance: float) -> Citation:
        landmark = self._model.landmarks[i]
        return Citation(
            landmark=i,
            text=landmark.text,
            argument=landmark.argument,
            label=landmark.label,
            relevance=float(f"{relevance:.6g}"),
            similarity=round(float(job.c[i]), 6),
            usual_similarity=round(float(self._model.reference[i]), 6),
            matches=self._matcher.matches(job.parse, job.vectors, i),
        )
