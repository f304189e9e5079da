"""How each kind of model compares a text with its landmarks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import safetensors.numpy

from likewise.commands import candidates
from likewise.commands.vectors import CandidateVectors
from likewise.core.arrays import Floats
from likewise.core.errors import Refusal
from likewise.core.messages import Argument
from likewise.dense.kernel import LandmarkKernel, vectors_needed
from likewise.dense.matcher import compact_vectors, matching_kernel
from likewise.model.config import DenseConfig, SparseConfig
from likewise.model.folder import Model
from likewise.model.labels import is_none
from likewise.pipeline.jobs import Compared, Parsed
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.lexicon import LEXICON, Lexicon
from likewise.sparse.network import ENCODED, WORD_VECTORS, WordVectors
from likewise.sparse.payloads import KernelValues, Neighbours
from likewise.text.instance import Instance
from likewise.text.language import Language
from likewise.text.parse import Parse

Kernel: TypeAlias = LandmarkKernel | SparseKernel
MOST_COMMANDS = 10  # in one text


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


class CommandComparer(Comparer):
    """The vote comes later, so a word's phrases are compared for each frame that it could win."""

    kernel: SparseKernel

    def __init__(self, model: Model, language: Language, kernel: Kernel) -> None:
        super().__init__(kernel)
        self._model, self._language = model, language
        self.vectors, self._classes = CandidateVectors(model.read(WORD_VECTORS)), model.landmark_classes

    def __call__(self, jobs: Sequence[Parsed]) -> list[Compared]:
        return list(map(self._command, jobs, self.encode([job.parse for job in jobs])))

    def encode(self, parses: Sequence[Parse]) -> list[Instance]:
        return self._language.encode(parses, ENCODED)

    def _command(self, job: Parsed, sentence: Instance) -> Compared:
        parse, about = job.parse, job.request.about
        words = self._compare(sentence, candidates.predicates(parse), about)
        kept = [(word, found) for word, found in words if self._contenders(found)]
        if len(kept) > MOST_COMMANDS:
            raise Refusal("too_many_commands", f"The text seems to hold more than {MOST_COMMANDS} commands.")
        for word, found in list(kept):
            for frame in self._contenders(found):
                phrases = self._compare(sentence, candidates.arguments(parse, frame, word.predicate))
                kept += (pair for pair in phrases if self._contenders(pair[1]))
        kept = kept or [words[candidates.roots(parse, range(len(parse.words)))[0]]]  # to say why it has none
        parts = tuple(job.narrowed(one).compared(found, sentence.cut) for one, found in kept)
        return replace(job.compared(parts[0].values, sentence.cut), parts=parts)

    def _compare(
        self, sentence: Instance, asked: list[Argument], about: str | None = None
    ) -> list[tuple[Argument, Neighbours]]:
        if not (asked and (allowed := self._model.allowed(asked[0])).any()):
            return []
        wanted, count = self._model.labels.index(about) if about else None, len(asked)
        found = self.kernel.neighbours(self.vectors(sentence, asked), [allowed] * count, [wanted] * count)
        return list(zip(asked, found, strict=True))

    def _contenders(self, found: Neighbours) -> list[str]:
        """The labels of its active landmarks, other than none."""
        labels = {self._model.labels[i] for i in self._classes[found.landmarks[: len(found.gram)]]}
        return sorted(label for label in labels if not is_none(label))
