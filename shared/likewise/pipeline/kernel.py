"""Stage 2: word vectors, trees, and the kernel values against the landmarks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import safetensors.numpy

from likewise.core.arrays import Arrays
from likewise.core.messages import Request
from likewise.core.settings import Settings
from likewise.dense.kernel import LandmarkKernel
from likewise.model.catalogue import Catalogue
from likewise.model.config import DenseConfig
from likewise.model.files import WEIGHTS
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.pipeline.comparers import CommandComparer, Comparer, DenseComparer, Kernel, SparseComparer
from likewise.pipeline.jobs import Compared, Parsed
from likewise.pipeline.stage import ModelStage
from likewise.pipeline.table import KERNEL
from likewise.sparse.kernel import SparseKernel

KernelSource: TypeAlias = Callable[[Model, int], Kernel]  # from a model and a number of threads


def compile_landmarks(model: Model, threads: int, earlier: Iterable[Kernel] = ()) -> Kernel:
    """It is quicker if another version of the model is among the `earlier` ones."""
    if isinstance(config := model.config, DenseConfig):
        return LandmarkKernel.compile(config.kernels, model.read_instances(), threads)
    basis = safetensors.numpy.load(model.read(WEIGHTS))["basis"]
    return SparseKernel.compile(
        config.similarity,
        model.frames,
        model.read_instances(),
        model.landmark_classes,
        basis,
        config.nystrom.both,
        [one for one in earlier if isinstance(one, SparseKernel)],
    )


def from_compiled(model: Model, arrays: Arrays, threads: int) -> Kernel:
    if isinstance(config := model.config, DenseConfig):
        return LandmarkKernel(config.kernels, arrays, threads)
    return SparseKernel(config.similarity, model.frames, arrays)


class KernelStage(ModelStage[Parsed, Compared, Comparer]):
    spec = KERNEL

    def __init__(
        self, catalogue: Catalogue, source: KernelSource = compile_landmarks, settings: Settings | None = None
    ) -> None:
        self._source = source
        super().__init__(catalogue, settings)

    def load(self, model: Model) -> Comparer:
        language = language_of(model, self.settings)
        if model.manifest.encoder and not language.head:
            _ = language.encoder  # now, so that a missing one is no request's fault
        kernel = self._source(model, self.settings.cores)
        if isinstance(model.config, DenseConfig):
            return DenseComparer(model.config, language, kernel)
        if model.config.commands:
            return CommandComparer(model, language, kernel)
        return SparseComparer(model, model.config, language, kernel)

    def warm_up(self, model: Model, compare: Comparer) -> None:
        parse = model.landmarks[0].parse
        parse = replace(parse, argument=None) if model.config.commands else parse
        request = Request(text=parse.text, argument=parse.argument)
        encoded = model.read_instances()[0].vectors if model.config.student else {}  # as the parser sends it
        compare([Parsed("", None, None, request, False, model.ref, parse, encoded=encoded)])
        del model.landmarks  # tens of MB that this stage has no more use for; they would be read again

    def process(self, jobs: Sequence[Parsed]) -> list[Compared]:
        """A job for a version that has been erased goes to its successor, which parses alike."""
        if any(job.model not in self._loaded for job in jobs):
            self.catalogue.refresh()
        after = self.catalogue.successors
        return super().process(
            [replace(j, model=after[j.model].ref) if j.model in after else j for j in jobs]
        )

    def process_with(self, model: Model, compare: Comparer, jobs: Sequence[Parsed]) -> list[Compared]:
        return compare(jobs)
