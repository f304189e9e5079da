"""Stage 2: word vectors, trees, and the kernel values against the landmarks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from likewise.core.messages import Request
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.model.parts import Comparer, Kernel, Query
from likewise.pipeline.jobs import Compared, Parsed
from likewise.pipeline.kinds import comparer_for
from likewise.pipeline.stage import ModelStage
from likewise.pipeline.table import KERNEL

KernelSource: TypeAlias = Callable[[Model, int], Kernel]  # from a model and a number of threads
AnyComparer: TypeAlias = Comparer[Any, Any]


def compile_landmarks(model: Model, threads: int, earlier: Iterable[Kernel] = ()) -> Kernel:
    kernel: Kernel = comparer_for(model.config).compile(model, threads, earlier)
    return kernel


class KernelStage(ModelStage[Parsed, Compared, AnyComparer]):
    spec = KERNEL

    def __init__(
        self, catalogue: Catalogue, settings: Settings, source: KernelSource = compile_landmarks
    ) -> None:
        self._source = source
        super().__init__(catalogue, settings)

    def load(self, model: Model) -> AnyComparer:
        # First, so that the encoder can have the memory that compiling takes for a while.
        kernel, language = self._source(model, self.settings.cores), language_of(model, self.settings)
        # A student runs in the parser stage, and here only on the clauses of a text with several requests.
        if model.manifest.encoder and (not language.head or model.task == "label"):
            _ = language.encoder  # now, so that a missing one is no request's fault
        return comparer_for(model.config)(model, language, kernel)

    def warm_up(self, model: Model, compare: AnyComparer) -> None:
        parse = model.parses[0] if model.task == "roles" else replace(model.parses[0], argument=None)
        encoded = model.read_instances()[0].vectors if model.config.student else {}  # as the parser sends it
        compare([Query(Request(text=parse.text, argument=parse.argument), parse, encoded)])
        del model.parses  # tens of MB that this stage has no more use for; they would be read again

    def process(self, jobs: Sequence[Parsed]) -> list[Compared]:
        """A job for a version that has been erased goes to its successor, which parses alike."""
        if any(job.model not in self._loaded for job in jobs):
            self.catalogue.refresh()
        after = self.catalogue.successors
        return super().process(
            [replace(j, model=after[j.model].ref) if j.model in after else j for j in jobs]
        )

    def process_with(self, model: Model, compare: AnyComparer, jobs: Sequence[Parsed]) -> list[Compared]:
        found = compare([job.query for job in jobs])
        return [job.compared(*own) for job, own in zip(jobs, found, strict=True)]
