"""What the explanations of both networks share: from landmarks to citations, and on to words."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.messages import (
    NONE,
    Citation,
    Doubt,
    Explanation,
    FieldMatch,
    Parent,
    Phrases,
    Reason,
    Style,
)
from likewise.explanation.abstention import OBJECTED, rescaled
from likewise.explanation.citing import Json, landmark_fields, quote
from likewise.explanation.matches import Likeness
from likewise.explanation.refusals import Grounds, refuses
from likewise.explanation.rendering import render
from likewise.explanation.wording import Wording, joined_up
from likewise.model.calibration import EVEN, Signs, logit
from likewise.model.folder import Model
from likewise.model.parts import HasProbabilities, Scored, Verdict
from likewise.model.quotes import Quotes
from likewise.model.templates import phrases
from likewise.text.parse import as_nodes
from likewise.text.refusals import refused_words

NEAREST = 3  # landmarks that an abstention cites
REMEMBERED = 10_000  # landmarks
SCORES = 5  # labels whose probabilities a decision gives
UNITED = 0.8  # a label's share of the vote, above which the vote does not count as split
UNANIMOUS = {"share": 1.0, "probability": logit(0.99)}  # the signs of a vote that is not split at all


S = TypeVar("S")
Single = TypeVar("Single", bound=HasProbabilities)


class Claim(NamedTuple):
    """What is to be explained: why the text is `about`, or why it is not."""

    label: str  # the decision's
    labels: list[str]
    about: str
    style: Style
    confidence: float
    abstained: bool
    by_frame: bool  # the argument's frame settles it, so no landmark had a say

    @property
    def accepted(self) -> bool:
        return self.about in self.labels


class Reasons(NamedTuple):
    phrases: Phrases
    supporting: Sequence[Citation] = ()
    opposing: Sequence[Citation] = ()
    nearest: Sequence[Citation] = ()
    evidence: Sequence[Citation] = ()
    remainder: float = 0.0
    reasons: Sequence[Reason] = ()
    threshold: float | None = None


class Explainer(ABC, Generic[S]):
    """A model's part in the explainer stage."""

    def __init__(self, model: Model) -> None:
        self._model, self._config = model, model.explanation
        _ = model.references, model.parses  # read now, since a store may prune the folder
        self.quotes = Quotes(model)
        self._wording = Wording(phrases(self._config.wording, self._config.templates), self._config.names)

    def warm_up(self) -> None:
        """Do whatever would otherwise be left to the first request."""
        self.quotes.text(0)

    @abstractmethod
    def __call__(self, jobs: Sequence[Scored[S]]) -> list[Verdict]: ...


class LabelExplainer(Explainer[Single]):
    """Explains one set of probabilities: those of a whole text, or of one phrase."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._landmark_fields = functools.lru_cache(REMEMBERED)(
            functools.partial(landmark_fields, self.quotes)
        )

    def __call__(self, jobs: Sequence[Scored[Single]]) -> list[Verdict]:
        return list(map(self.verdict, jobs, self.relevance(jobs)))

    def verdict(self, job: Scored[Single], relevance: Floats) -> Verdict:
        model, (best, applying) = self._model, self.ranked(job)
        shown = best[: max(SCORES, applying)]
        scores = {model.labels[i]: round(job.scores.probabilities.item(i), 6) for i in shown}
        label, labels, support = model.labels[best[0]], list(scores)[:applying], self.support(job)
        confidence, doubts = self._judged(job, best[0], support, applies=bool(labels))
        if model.task != "labels":  # whose scores are shares of the evidence
            scores = rescaled(scores, confidence)
        parents = self._parents(job, {**scores, label: confidence}, labels, doubts)
        parent = parents.get(label)
        explanation = self.explain(job, relevance, label, labels, confidence, doubts, parent)
        if names := self._config.names:
            used = (
                *scores,
                *(one.label for one in parents.values()),
                explanation.about,
                *(one for cited in explanation.citations for one in cited.labels),
            )
            explanation = explanation.model_copy(
                update={"names": {one: names[one] for one in used if one in names}}
            )
        several = {one: parents[one] for one in labels if one in parents and model.task == "labels"}
        judged = label, labels, confidence, round(support, 6), bool(doubts), doubts, scores
        return Verdict(*judged, explanation, parent=parent, parents=several)

    def _parents(
        self, job: Scored[Single], scores: Mapping[str, float], labels: list[str], doubts: Sequence[Doubt]
    ) -> dict[str, Parent]:
        """The groups of the first of the `scores`, and of the `labels` that apply."""
        return {}

    def _judged(
        self, job: Scored[Single], label: int, support: float, applies: bool
    ) -> tuple[float, list[Doubt]]:
        """The confidence in a label, and the reasons to abstain."""
        manifest, name = self._model.manifest, self._model.labels[label]
        calibration, confidence = manifest.calibration, round(float(job.scores.probabilities[label]), 6)
        if calibration:
            confidence = round(calibration.confidence(self._all_signs(job, label, support)), 6)
        if name == NONE and manifest.task in ("label", "roles"):
            return confidence, ["fits_no_label"]
        may_abstain = manifest.config.abstain != 0 or (calibration and calibration.threshold > 0)
        if applies and may_abstain and not job.request.argument and (doubts := self._objections(job, label)):
            return min(confidence, OBJECTED), doubts
        if support >= manifest.threshold:
            if not (applies and calibration and confidence < calibration.threshold_for(name)):
                return confidence, []
            if confidence >= EVEN:
                return confidence, ["below_precision"]
        return confidence, ["unlike_examples" if self._is_far(job, label, support) else "split_vote"]

    def _all_signs(self, job: Scored[Single], label: int, support: float) -> dict[str, float]:
        probability = float(job.scores.probabilities[label])
        return {**self.signs(job, label), "support": logit(support), "confidence": logit(probability)}

    def _is_far(self, job: Scored[Single], label: int, support: float) -> bool:
        """Whether it abstains for the text's distance from the landmarks, and not for their discord."""
        probability = float(job.scores.probabilities[label])
        if not (calibration := self._model.manifest.calibration):
            return probability >= UNITED
        signs = self._all_signs(job, label, support)
        if self._model.task == "labels" and calibration.confidence(signs) >= EVEN:
            return False  # the doubt is about its other labels
        return signs.get("share", probability) >= UNITED or calibration.confidence(signs | UNANIMOUS) < EVEN

    def _objections(self, job: Scored[Single], label: int) -> list[Doubt]:
        """What the text's wording has against the label, however alike its examples are."""
        refused = refused_words(job.parse)
        is_refusal = refused and refuses(job.parse, refused, self._grounds(job, label), self._model.parses)
        return ["refusal"] if is_refusal else []

    def ranked(self, job: Scored[Single]) -> tuple[list[int], int]:
        """The labels' positions, the likeliest first, and how many of them apply."""
        return (-job.scores.probabilities).argsort(kind="stable").tolist(), 1

    @abstractmethod
    def support(self, job: Scored[Single]) -> float: ...

    @abstractmethod
    def signs(self, job: Scored[Single], label: int) -> Signs: ...

    @abstractmethod
    def _grounds(self, job: Scored[Single], label: int) -> Grounds: ...

    @abstractmethod
    def relevance(self, jobs: Sequence[Scored[Single]]) -> Sequence[Floats]:
        """For each job, the relevance of the landmarks that it has kernel values for."""

    @abstractmethod
    def _reasons(self, job: Scored[Single], relevance: Floats, claim: Claim) -> Reasons: ...

    def explain(
        self,
        job: Scored[Single],
        relevance: Floats,
        label: str,
        labels: list[str],
        confidence: float,
        doubts: Sequence[Doubt],
        parent: Parent | None = None,
    ) -> Explanation:
        """Why a text got its label, or why not the label that it asks about."""
        model, request = self._model, job.request
        allowed = model.allowed(request.argument)
        about, style = request.about or label, request.style or self._config.style
        by_frame = np.count_nonzero(allowed) == 1 or not allowed[model.labels.index(about)]
        reasons = self._reasons(
            job, relevance, Claim(label, labels, about, style, confidence, bool(doubts), by_frame)
        )
        closing = self._wording.doubts(doubts)
        if parent and parent.abstained != (bool(doubts) or not labels):
            closing += self._wording.parent(parent)
        said = joined_up([*reasons.phrases, *closing])
        cited = (*reasons.evidence, *reasons.supporting, *reasons.opposing, *reasons.nearest)
        return Explanation(
            **reasons._asdict() | {"phrases": said},
            text=render(said, request.text, cited),
            style=style,
            ranking=self._config.ranking,
            about=about,
            accepted=about in labels,
            contrast=reasons.opposing[0].label if reasons.opposing else None,
            names={},
        )

    def _cite(
        self,
        job: Scored[Single],
        i: int,
        c: float,
        relevance: float,
        likeness: Likeness,
        share: float | None = None,
        shared: Sequence[FieldMatch] = (),
    ) -> Citation:
        fields: Json = {
            **self._landmark_fields(i),
            "fields": shared,
            "share": share,
            "relevance": significant(relevance),
            "similarity": round(float(c) * 1e6) / 1e6,
            "usual_similarity": round(self._model.reference(job.request.argument).item(i) * 1e6) / 1e6,
            "matches": likeness.matches,
            "words": likeness.words,
            "passage": likeness.passage,
            "landmark_passage": likeness.landmark_passage,
        }
        if job.request.trees:
            fields["tree"] = [node.model_dump() for node in as_nodes(self._model.parses[i].words)]
        if "text" not in fields:
            quote(fields, self.quotes, i)
        return Citation.model_validate(fields)


def significant(number: float) -> float:
    return float(f"{number:.6g}")


def distinct(landmarks: list[int], count: int, texts: Sequence[str], cited: set[str]) -> list[int]:
    """The first `count` landmarks whose texts are not yet `cited`. It adds theirs."""
    chosen: list[int] = []
    for i in landmarks:
        if len(chosen) == count:
            break
        if texts[i] not in cited:
            cited.add(texts[i])
            chosen.append(i)
    return chosen
