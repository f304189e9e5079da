"""Explaining a model that gives any number of labels. A label's score is the sum of its landmarks' shares."""

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.messages import Citation, Reason, Request
from likewise.explanation.abstention import clearness
from likewise.explanation.explainer import NEAREST, Claim, Reasons
from likewise.explanation.rendering import render
from likewise.model.parts import Scored
from likewise.sparse.explainer import SparseExplainer
from likewise.sparse.payloads import Vote


class MultilabelExplainer(SparseExplainer):
    @property
    def _needed(self) -> float:
        return self._model.manifest.label_threshold

    def support(self, job: Scored[Vote]) -> float:
        return float(clearness(job.scores.probabilities, self._needed) * job.scores.coverage[0])

    def ranked(self, job: Scored[Vote]) -> tuple[list[int], int]:
        # Where scores tie, as they do when no voter has a label, the nearest landmark's come first.
        carried = self._model.label_matrix[job.scores.neighbours.landmarks]
        nearness = np.where(carried, job.scores.neighbours.similarities[:, None], -1).max(axis=0)
        scores = _scores(job)
        return np.lexsort((-nearness, -scores)).tolist(), int((scores >= self._needed).sum())

    def _reasons(self, job: Scored[Vote], relevance: Floats, claim: Claim) -> Reasons:
        scores = dict(zip(self._model.labels, _scores(job).tolist(), strict=True))
        by_nearness = [_named(one, claim.about, scores) for one in self._citations(job, relevance)]
        cited = sorted(by_nearness, key=lambda one: -(one.share or 0))
        evidence, request, wording = [one for one in cited if one.share], job.request, self._wording
        carriers = {
            label: [one for one in cited if label in one.labels] for label in (*claim.labels, claim.about)
        }
        reasons = [self._reason(request, label, scores[label], carriers[label]) for label in claim.labels]
        shared = Reasons([], evidence=evidence, reasons=reasons, threshold=self._needed)
        asked = [one for one in carriers[claim.about] if one.share] or carriers[claim.about][:1]
        supporting = self._distinct(asked, self._config.k1 if claim.style == "multiplicative" else 1)
        if request.about and not claim.accepted:
            phrases = wording.short_of(request, claim.about, supporting, evidence, self._needed)
        elif claim.abstained:
            phrases = wording.abstention(request, claim.labels, self._distinct(by_nearness, NEAREST))
        elif request.about:
            phrases = wording.sentence(request, claim.about, True, supporting, [])
        else:
            first = {label: carriers[label][0] for label in claim.labels}
            phrases = wording.each_label(
                request, first, [one for one in evidence if not one.labels] or evidence
            )
        if claim.abstained:
            return shared._replace(
                phrases=phrases,
                nearest=[*self._distinct(by_nearness, NEAREST), *(supporting if request.about else ())],
            )
        # A label that applies is no rival, and neither is a landmark that has one.
        rivals = [
            one for one in evidence if one.labels and not {claim.about, *claim.labels} & set(one.labels)
        ]
        return shared._replace(
            phrases=phrases, supporting=supporting, opposing=rivals[: claim.style == "contrastive"]
        )

    def _reason(self, request: Request, label: str, score: float, carriers: list[Citation]) -> Reason:
        phrases = self._wording.sentence(request, label, True, carriers[:1], [])
        return Reason(
            label=label,
            score=score,
            text=render(phrases, request.text, carriers),
            phrases=phrases,
            landmarks=[one.landmark for one in carriers if one.share],
        )


def _scores(job: Scored[Vote]) -> Floats:
    """As the decision gives them."""
    return job.scores.probabilities.astype(float).round(6)


def _named(cited: Citation, about: str, scores: dict[str, float]) -> Citation:
    """With the one of its labels that matters most here as its `label`."""
    label = max(cited.labels, key=lambda one: (one == about, scores[one]), default="")
    return cited.model_copy(update={"label": label})
