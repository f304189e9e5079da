"""The four stages chained in one process."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import numpy as np

from likewise.arrays import Floats
from likewise.errors import LikewiseError
from likewise.messages import Decision, Rejection, Result, Style
from likewise.model.catalogue import Catalogue
from likewise.model.folder import STARTER, Landmark, Model
from likewise.stages.explainer import ExplainerStage
from likewise.stages.inference import InferenceStage
from likewise.stages.intake import RequestLike, as_many, is_single, to_payload
from likewise.stages.jobs import Classified, Received
from likewise.stages.kernel import KernelStage
from likewise.stages.parser import ParserStage

BATCH = 256


@dataclass(frozen=True)
class Inspection:
    """A decision with the whole vectors behind it."""

    decision: Decision
    kernel: Floats  # [landmarks]
    relevance: Floats  # [landmarks]
    probabilities: Floats  # [labels]


class Classifier:
    """A loaded model. `likewise.load` makes one."""

    def __init__(self, model: Model) -> None:
        self._model, catalogue = model, Catalogue([model])
        self._inference, self._explainer = InferenceStage(catalogue), ExplainerStage(catalogue)
        self._parser, self._kernel = ParserStage(catalogue), KernelStage(catalogue)

    @property
    def labels(self) -> list[str]:
        return list(self._model.labels)

    @property
    def landmarks(self) -> list[Landmark]:
        """The landmarks, each with `text`, `argument` and `label`, in the order of their numbers."""
        return list(self._model.landmarks)

    @overload
    def explain(  # type: ignore[overload-overlap]
        self, texts: RequestLike, *, style: Style | None = None, about: str | None = None
    ) -> Result: ...
    @overload
    def explain(
        self, texts: Iterable[RequestLike | bytes], *, style: Style | None = None, about: str | None = None
    ) -> list[Result]: ...
    def explain(self, texts: Any, *, style: Style | None = None, about: str | None = None) -> Any:
        """A decision or a rejection for each text or request, in order; for a single one, just that."""
        results = list(self.stream(texts, style=style, about=about))
        return results[0] if is_single(texts) else results

    def stream(
        self, texts: Iterable[RequestLike | bytes], *, style: Style | None = None, about: str | None = None
    ) -> Iterator[Result]:
        """As `explain`, batch by batch, in constant memory."""
        jobs = (
            Received(str(number), to_payload(text, style=style, about=about), None)
            for number, text in enumerate(as_many(texts), start=1)
        )
        while batch := list(itertools.islice(jobs, BATCH)):
            yield from self._explainer(self._classify(batch))

    def inspect(self, text: RequestLike) -> Inspection:
        (job,) = self._classify([Received("1", to_payload(text), None)])
        (decision,) = self._explainer([job])
        if isinstance(decision, Rejection):
            raise LikewiseError(decision.message)
        assert isinstance(job, Classified)
        predicted = np.array([job.probabilities.argmax()])
        relevance = self._explainer.explainers[job.model].relevance(job.c[None], predicted)
        return Inspection(decision, job.c, relevance[0], job.probabilities)

    def _classify(self, batch: Sequence[Received]) -> list[Classified | Rejection]:
        return self._inference(self._kernel(self._parser(batch)))


def load(folder: str | Path | None = None, *, explanation: Mapping[str, Any] | None = None) -> Classifier:
    """Load the model in `folder`, or the starter model.

    `explanation` overrides the model's settings of that name, such as {"wording": "paper"}.
    """
    return Classifier(Model(STARTER if folder is None else Path(folder), explanation))
