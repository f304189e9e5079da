"""From a parsed text to its neighbours among a sparse model's landmarks."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import safetensors.numpy

from likewise.core.arrays import Arrays
from likewise.model.files import LEXICON, WEIGHTS, WORD_VECTORS
from likewise.model.folder import Model
from likewise.model.parts import Comparer, Kernel, Query
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.lexicon import Lexicon
from likewise.sparse.network import ENCODED, WordVectors
from likewise.sparse.payloads import Neighbours
from likewise.sparse.requests import different_requests, requests_in
from likewise.text.instance import Instance
from likewise.text.language import Language
from likewise.text.parse import Parse

V = TypeVar("V")


class SparseSearch(Comparer[SparseKernel, V]):
    """A comparer that has the sparse kernel."""

    @classmethod
    def compile(cls, model: Model, threads: int, earlier: Iterable[Kernel] = ()) -> SparseKernel:
        weights, instances = safetensors.numpy.load(model.read(WEIGHTS)), model.read_instances()
        kin = [one for one in earlier if isinstance(one, SparseKernel)]
        given = weights["basis"], kin, weights.get("everyday")
        return SparseKernel.compile(model.sparse, model.frames, instances, model.label_matrix, *given)

    @classmethod
    def restore(cls, model: Model, arrays: Arrays, threads: int) -> SparseKernel:
        return SparseKernel(model.sparse, model.frames, arrays)


class SparseComparer(SparseSearch[Neighbours]):
    def __init__(self, model: Model, language: Language, kernel: SparseKernel) -> None:
        super().__init__(model, language, kernel)
        similarity = model.sparse.similarity
        self._word_vectors = WordVectors(model.read(WORD_VECTORS), similarity.function_words)
        self._lexicon = Lexicon(**safetensors.numpy.load(model.read(LEXICON))) if similarity.lexical else None

    def __call__(self, queries: Sequence[Query]) -> list[tuple[Neighbours, bool]]:
        fresh = iter(self.encode([one.parse for one in queries if not one.encoded]))
        given = (Instance(one.parse, one.encoded) for one in queries)
        instances = [self._profiled(one, one) if one.vectors else next(fresh) for one in given]
        requests = [one.request for one in queries]
        allowed = [self._model.allowed(request.argument) for request in requests]
        about = [self._model.labels.index(request.about) if request.about else None for request in requests]
        found = self.kernel.neighbours(instances, allowed, about)
        if self._model.task == "label":
            found = [self._with_requests(one.parse, own) for one, own in zip(queries, found, strict=True)]
        return [(neighbours, one.cut) for neighbours, one in zip(found, instances, strict=True)]

    def _with_requests(self, parse: Parse, whole: Neighbours) -> Neighbours:
        if not (parts := requests_in(parse)):
            return whole
        allowed = [self._model.allowed(None)] * len(parts)
        found = self.kernel.neighbours(self.encode(parts), allowed, [None] * len(parts))
        return whole._replace(requests=different_requests(whole, found, self.kernel.classes))

    def encode(self, parses: Sequence[Parse]) -> list[Instance]:
        encoded = self._language.encode(parses, ENCODED) if parses else []
        return [self._profiled(self._word_vectors(instance), instance) for instance in encoded]

    def _profiled(self, instance: Instance, encoded: Instance) -> Instance:
        return self._lexicon.profiled(instance, encoded) if self._lexicon else instance
