"""What the explanations of both networks share: from landmarks to citations, and on to words."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from likewise.core.arrays import Floats
from likewise.core.messages import Citation, Explanation, Phrases, Reason, Request, Span, Style
from likewise.dense.matcher import Matches
from likewise.explanation.citing import Json, quote
from likewise.explanation.rendering import render
from likewise.explanation.wording import Wording
from likewise.model.folder import Model
from likewise.model.quotes import Quotes
from likewise.model.templates import phrases
from likewise.sparse.network import Vote
from likewise.sparse.payloads import KernelValues, Neighbours
from likewise.text.parse import Parse, as_nodes

NEAREST = 3  # landmarks that an abstention cites


class Scored(Protocol):
    """A text that the network has seen."""

    @property
    def request(self) -> Request: ...
    @property
    def parse(self) -> Parse: ...
    @property
    def values(self) -> KernelValues | Neighbours: ...
    @property
    def c(self) -> Floats: ...
    @property
    def probabilities(self) -> Floats: ...
    @property
    def vote(self) -> Vote | None: ...


class Claim(NamedTuple):
    """What is to be explained: why the text is `about`, or why it is not."""

    label: str  # the decision's
    labels: list[str]
    about: str
    style: Style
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


class Explainer(ABC):
    def __init__(self, model: Model) -> None:
        self._model, self._config = model, model.explanation
        _ = model.references, model.landmarks  # read now, since a store may prune the folder
        self.quotes = Quotes(model, model.landmarks)
        self._wording = Wording(phrases(self._config.wording, self._config.templates), self._config.names)

    def warm_up(self) -> None:
        """Do whatever would otherwise be left to the first request."""
        self.quotes.text(0)

    def ranked(self, job: Scored) -> tuple[list[int], int]:
        """The labels' positions, the likeliest first, and how many of them apply."""
        return np.argsort(-job.probabilities, kind="stable").tolist(), 1

    @abstractmethod
    def support(self, job: Scored) -> float: ...

    @abstractmethod
    def relevance(self, jobs: Sequence[Scored]) -> Sequence[Floats]:
        """For each job, the relevance of the landmarks that it has kernel values for."""

    @abstractmethod
    def _reasons(self, job: Scored, relevance: Floats, claim: Claim) -> Reasons: ...

    def explain(
        self, job: Scored, relevance: Floats, label: str, labels: list[str], abstained: bool
    ) -> Explanation:
        """Why a text got its label, or why not the label that it asks about."""
        model, request = self._model, job.request
        allowed = model.allowed(request.argument)
        about, style = request.about or label, request.style or self._config.style
        by_frame = allowed.sum() == 1 or not allowed[model.labels.index(about)]
        reasons = self._reasons(job, relevance, Claim(label, labels, about, style, abstained, by_frame))
        cited = (*reasons.evidence, *reasons.supporting, *reasons.opposing, *reasons.nearest)
        return Explanation(
            **reasons._asdict(),
            text=render(reasons.phrases, request.text, cited),
            style=style,
            ranking=self._config.ranking,
            about=about,
            accepted=about in labels,
            contrast=reasons.opposing[0].label if reasons.opposing else None,
        )

    def _cite(
        self,
        job: Scored,
        i: int,
        c: float,
        relevance: float,
        matches: Matches,
        share: float | None = None,
        passages: tuple[Span, Span] | tuple[None, None] = (None, None),
    ) -> Citation:
        landmark = self._model.landmarks[i]
        fields: Json = {
            "landmark": i,
            "id": landmark.id,
            "argument": landmark.argument and landmark.argument.model_dump(),
            "label": landmark.label,
            "labels": landmark.every_label,
            "share": share,
            "relevance": significant(relevance),
            "similarity": round(float(c), 6),
            "usual_similarity": round(float(self._model.reference(job.request.argument)[i]), 6),
            "matches": matches,
            "passage": passages[0],
            "landmark_passage": passages[1],
            "tree": [node.model_dump() for node in as_nodes(landmark.words)] if job.request.trees else None,
        }
        quote(fields, self.quotes, i)
        return Citation(**fields)


def significant(number: float) -> float:
    return float(f"{number:.6g}")
