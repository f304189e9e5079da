"""Explaining the sparse network: the landmarks that voted are the evidence, and there is nothing else."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.messages import LONG, NONE, Citation, Doubt
from likewise.explanation.explainer import NEAREST, Claim, LabelExplainer, Reasons, distinct
from likewise.explanation.refusals import Grounds
from likewise.model.calibration import Signs
from likewise.model.parts import Scored
from likewise.sparse.likeness import likenesses
from likewise.sparse.payloads import Vote

NEAR = 0.8  # a lower confidence in a unanimous vote means that the voters are far away


class SparseExplainer(LabelExplainer[Vote]):
    def support(self, job: Scored[Vote]) -> float:
        return float(job.scores.probabilities.max() * job.scores.coverage[0])

    def signs(self, job: Scored[Vote], label: int) -> Signs:
        return job.scores.signs(self._model.label_matrix, label)

    def _grounds(self, job: Scored[Vote], label: int) -> Grounds:
        """The label's voters, and the words that match theirs."""
        found, words = job.scores.neighbours, defaultdict[int, float](float)
        votes = self._model.label_matrix[found.landmarks, label] * job.scores.shares
        if len(job.parse.text) > LONG and len(found.parts):  # whose pairs all lie in one sentence
            positions = {word.start: i for i, word in enumerate(job.parse.words)}
            for (k, start, _), part in zip(found.words.tolist(), found.parts, strict=True):
                words[positions.get(start, -1)] += votes[k] * part
        else:
            for vote, pairs, parts in zip(votes, found.pairs, found.contributions, strict=True):
                for (word, _), part in zip(pairs.tolist(), parts, strict=True):
                    words[word] += vote * part
        return Grounds(
            {i: vote for i, vote in zip(found.landmarks.tolist(), votes, strict=True) if vote}, words
        )

    def _objections(self, job: Scored[Vote], label: int) -> list[Doubt]:
        asked = {self._model.landmarks[i].label for i in job.scores.neighbours.requests} - {NONE}
        return super()._objections(job, label) or (["several_requests"] if len(asked) > 1 else [])

    def relevance(self, jobs: Sequence[Scored[Vote]]) -> Sequence[Floats]:
        return [self.signed_shares(job) for job in jobs]

    def signed_shares(self, job: Scored[Vote]) -> Floats:
        about = job.request.about if self._config.ranking == "analogy" else None
        favoured = self._model.labels.index(about) if about else self.ranked(job)[0][0]
        own = job.scores.shares
        # 0 − share, since −share would make a −0.
        return np.where(self._model.label_matrix[job.scores.neighbours.landmarks, favoured], own, 0 - own)

    def _reasons(self, job: Scored[Vote], relevance: Floats, claim: Claim) -> Reasons:
        by_nearness = self._citations(job, relevance)
        cited = sorted(by_nearness, key=lambda one: -(one.share or 0))
        evidence = [one for one in cited if one.share]
        request, wording = job.request, self._wording
        asked = [one for one in cited if one.label == claim.about]
        decided = [one for one in cited if one.label == claim.label]
        if claim.abstained:
            nearest = self._distinct(by_nearness, NEAREST)
            phrases = wording.abstention(request, claim.labels, nearest)
            if claim.label == NONE and not request.argument:
                nearest = self._distinct([one for one in decided if one.share], NEAREST)
                phrases = wording.nothing_fits(request, nearest)
            if not claim.accepted and claim.by_frame:
                phrases += [" ", *wording.by_frame(request, claim.about, accepted=False)]
            elif not claim.accepted:
                why_not = wording.voted_against(request, claim.about, claim.label, asked[:1], [], evidence)
                phrases += [" ", *why_not]
                nearest += [one for one in asked[:1] if one not in nearest]
            return Reasons(phrases, nearest=nearest, evidence=evidence)
        if claim.by_frame:
            return Reasons(wording.by_frame(request, claim.about, claim.accepted), evidence=evidence)
        # Only a landmark with a share is a reason for a label. One without can still show why not.
        reasons = [one for one in asked if one.share] or asked[:1]
        supporting = self._distinct(reasons, self._config.k1 if claim.style == "multiplicative" else 1)
        others = self._rivals(job, cited, claim.label) if claim.accepted else decided
        opposing = others[:1] if claim.style == "contrastive" else []
        if claim.accepted:
            phrases = wording.voted_for(request, supporting, opposing, evidence, claim.confidence >= NEAR)
        else:
            phrases = wording.voted_against(request, claim.about, claim.label, supporting, opposing, evidence)
        return Reasons(phrases, supporting, opposing, evidence=evidence)

    def _citations(self, job: Scored[Vote], relevance: Floats) -> list[Citation]:
        found = job.scores.neighbours
        alike = likenesses(job.parse, found, self._model.parses)
        rows = zip(
            found.landmarks.tolist(), found.similarities.tolist(), relevance.tolist(), alike, strict=True
        )
        citations = [self._cite(job, i, c, share, likeness, abs(share)) for i, c, share, likeness in rows]
        return sorted(citations, key=lambda one: -one.similarity)

    def _rivals(self, job: Scored[Vote], cited: list[Citation], label: str) -> list[Citation]:
        """The runner-up's landmarks first. Where no other label has a share, the nearest first."""
        classes = self._model.landmark_classes
        others = (one for one in cited if one.label != label)
        return sorted(others, key=lambda one: -job.scores.probabilities[classes[one.landmark]])

    def _distinct(self, cited: list[Citation], count: int) -> list[Citation]:
        by_number = {one.landmark: one for one in cited}
        return [by_number[i] for i in distinct(list(by_number), count, self._model.bare_texts, set())]
