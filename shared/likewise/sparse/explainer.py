"""Explaining the sparse network: the landmarks that voted are the evidence, and there is nothing else."""

import functools
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.messages import LONG, NONE, Citation, Doubt, FieldMatch, Parent
from likewise.data.fields import values_of
from likewise.explanation.abstention import BY_CONFIDENCE
from likewise.explanation.explainer import NEAREST, Claim, LabelExplainer, Reasons, distinct
from likewise.explanation.refusals import Grounds
from likewise.model.calibration import Signs, group_confidence
from likewise.model.folder import Model
from likewise.model.parts import Scored
from likewise.sparse.fields import features, field_matches
from likewise.sparse.likeness import Likenesses
from likewise.sparse.parents import Parents
from likewise.sparse.payloads import Vote

NEAR = 0.8  # a lower confidence in a unanimous vote means that the voters are far away


class SparseExplainer(LabelExplainer[Vote]):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._likenesses = Likenesses(model.parses)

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

    @functools.cached_property
    def _groups(self) -> Parents:
        return Parents([one.parents for one in self._model.landmarks])

    def _parents(
        self, job: Scored[Vote], scores: Mapping[str, float], labels: list[str], doubts: Sequence[Doubt]
    ) -> dict[str, Parent]:
        manifest, found, first = self._model.manifest, dict[str, Parent](), next(iter(scores))
        if not (manifest.calibration and (calibration := manifest.calibration.parent)):
            return found
        for label in dict.fromkeys((first, *labels)):
            if not (group := self._groups.of(job.scores, label)):
                continue
            is_open = BY_CONFIDENCE.issuperset(doubts)  # or the wording speaks against the group as well
            otherwise = calibration.confidence(group.signs) if group.signs and is_open else 0
            confidence = group_confidence(min(scores[first], scores[label]), group.of_label, otherwise)
            if label in labels and not doubts:
                is_sure = group.of_label == 1 or confidence >= manifest.calibration.threshold_for(label)
            else:
                is_sure = is_open and confidence >= calibration.threshold_for(group.name)
            found[label] = Parent(label=group.name, confidence=confidence, abstained=not is_sure)
        return found

    def relevance(self, jobs: Sequence[Scored[Vote]]) -> Sequence[Floats]:
        return [self.signed_shares(job) for job in jobs]

    def signed_shares(self, job: Scored[Vote]) -> Floats:
        about = job.request.about if self._config.ranking == "analogy" else None
        favoured = self._model.labels.index(about) if about else self.ranked(job)[0][0]
        own = np.array(job.scores.shares)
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
        alike = self._likenesses(job.parse, found)
        rows = zip(
            found.landmarks.tolist(),
            found.similarities.tolist(),
            relevance.tolist(),
            alike,
            self._fields(job),
            strict=True,
        )
        citations = [
            self._cite(job, i, c, share, own, abs(share), fields) for i, c, share, own, fields in rows
        ]
        return sorted(citations, key=lambda one: -one.similarity)

    def _fields(self, job: Scored[Vote]) -> list[list[FieldMatch]]:
        found, config = job.scores.neighbours, self._model.sparse.similarity
        if (
            not job.request.fields
            or not (own := features(values_of(job.request.fields, config.fields), config)).any()
        ):
            return [[] for _ in found.landmarks]
        lexical = found.field_parts if found.field_parts.size else np.zeros((len(found.landmarks), len(own)))
        return [
            field_matches(own, self._model.landmarks[i].fields, self.quotes.fields(i), parts, config)
            for i, parts in zip(found.landmarks.tolist(), lexical, strict=True)
        ]

    def _rivals(self, job: Scored[Vote], cited: list[Citation], label: str) -> list[Citation]:
        """The runner-up's landmarks first. Where no other label has a share, the nearest first."""
        classes = self._model.landmark_classes
        others = (one for one in cited if one.label != label)
        return sorted(others, key=lambda one: -job.scores.probabilities[classes[one.landmark]])

    def _distinct(self, cited: list[Citation], count: int) -> list[Citation]:
        by_number = {one.landmark: one for one in cited}
        return [by_number[i] for i in distinct(list(by_number), count, self._model.bare_texts, set())]
