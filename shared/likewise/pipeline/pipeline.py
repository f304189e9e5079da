"""The four stages chained in one process."""

import itertools
from collections.abc import Iterable, Iterator

from likewise.core.messages import Rejection, Result
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.pipeline.explainer import ExplainerStage
from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Classified, Received
from likewise.pipeline.kernel import KernelSource, KernelStage, compile_landmarks
from likewise.pipeline.parser import ParserStage
from likewise.privacy.marks import Private


class Pipeline:
    def __init__(
        self,
        model: Model,
        settings: Settings,
        intake: Intake | None = None,
        source: KernelSource = compile_landmarks,
        marks: Private | None = None,
    ) -> None:
        catalogue = Catalogue([model])
        catalogue.marks = marks or Private()
        # The quick ones first, so that a damaged model is refused at once.
        self.inference, self.explainer = (
            InferenceStage(catalogue, settings),
            ExplainerStage(catalogue, settings),
        )
        self._parser = ParserStage(catalogue, settings, intake)
        self.kernel = KernelStage(catalogue, settings, source)
        self.stages = self._parser, self.kernel, self.inference, self.explainer

    def classify(
        self, batches: Iterable[Iterable[bytes]], first: int = 1
    ) -> Iterator[list[Classified | Rejection]]:
        """Batch by batch, what `explainer` takes. A request's default id is its position, from `first`."""
        numbers = itertools.count(first)
        for batch in batches:
            jobs = [Received(str(next(numbers)), payload, None) for payload in batch]
            yield self.inference(self.kernel(self._parser(jobs)))

    def explain(self, batches: Iterable[Iterable[bytes]], first: int = 1) -> Iterator[Result]:
        for batch in self.classify(batches, first):
            yield from self.explainer(batch)
