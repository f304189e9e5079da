"""Stage 2: word vectors, trees, and the kernel values against the landmarks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

import safetensors.numpy

from likewise.core.arrays import Arrays, Floats
from likewise.core.messages import Request
from likewise.core.settings import Settings
from likewise.explanation.matches import compact_vectors, matching_kernel
from likewise.kernels.landmarks import LandmarkKernel, vectors_needed
from likewise.kernels.sparse import SparseKernel
from likewise.kernels.values import KernelValues
from likewise.language.instance import Instance
from likewise.language.language import Language
from likewise.language.parse import Parse
from likewise.model.catalogue import Catalogue
from likewise.model.config import DenseConfig, SparseConfig
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.network.interface import WEIGHTS
from likewise.network.lexicon import LEXICON, Lexicon
from likewise.network.sparse import ENCODED, WORD_VECTORS, WordVectors
from likewise.stages.jobs import Compared, Parsed
from likewise.stages.stage import ModelStage
from likewise.stages.table import KERNEL

Kernel: TypeAlias = LandmarkKernel | SparseKernel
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


class Comparer(ABC):
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    @abstractmethod
    def __call__(self, jobs: Sequence[Parsed]) -> list[Compared]: ...

    @abstractmethod
    def encode(self, parses: Sequence[Parse]) -> list[Instance]: ...

    def with_every_landmark(self, parse: Parse) -> Floats:
        row: Floats = self.kernel(self.encode([parse]))[0]
        return row


class DenseComparer(Comparer):
    def __init__(self, config: DenseConfig, language: Language, kernel: Kernel) -> None:
        super().__init__(kernel)
        self._kernels, self._language = config.kernels, language

    def __call__(self, jobs: Sequence[Parsed]) -> list[Compared]:
        instances, matching = self.encode([job.parse for job in jobs]), matching_kernel(self._kernels)
        return [
            job.compared(KernelValues(c, compact_vectors(instance, matching)), instance.cut)
            for job, instance, c in zip(jobs, instances, self.kernel(instances), strict=True)
        ]

    def encode(self, parses: Sequence[Parse]) -> list[Instance]:
        return self._language.encode(parses, vectors_needed(self._kernels))


class SparseComparer(Comparer):
    def __init__(self, model: Model, config: SparseConfig, language: Language, kernel: Kernel) -> None:
        super().__init__(kernel)
        self._model, self._language = model, language
        self._word_vectors = WordVectors(model.read(WORD_VECTORS), config.similarity.function_words)
        self._lexicon = (
            Lexicon(**safetensors.numpy.load(model.read(LEXICON))) if config.similarity.lexical else None
        )

    def __call__(self, jobs: Sequence[Parsed]) -> list[Compared]:
        assert isinstance(self.kernel, SparseKernel)
        fresh = iter(self.encode([job.parse for job in jobs if not job.encoded]))
        given = (Instance(job.parse, job.encoded) for job in jobs)
        instances = [self._profiled(one, one) if one.vectors else next(fresh) for one in given]
        requests = [job.request for job in jobs]
        allowed = [self._model.allowed(request.argument) for request in requests]
        about = [self._model.labels.index(request.about) if request.about else None for request in requests]
        found = zip(jobs, instances, self.kernel.neighbours(instances, allowed, about), strict=True)
        return [job.compared(neighbours, instance.cut) for job, instance, neighbours in found]

    def encode(self, parses: Sequence[Parse]) -> list[Instance]:
        encoded = self._language.encode(parses, ENCODED) if parses else []
        return [self._profiled(self._word_vectors(instance), instance) for instance in encoded]

    def _profiled(self, instance: Instance, encoded: Instance) -> Instance:
        return self._lexicon.profiled(instance, encoded) if self._lexicon else instance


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
        return SparseComparer(model, model.config, language, kernel)

    def warm_up(self, model: Model, compare: Comparer) -> None:
        parse = model.landmarks[0].parse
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
