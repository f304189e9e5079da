"""From a parsed text to its kernel values with all of a dense model's landmarks."""

from collections.abc import Iterable, Sequence

from likewise.core.arrays import Arrays
from likewise.dense.kernel import LandmarkKernel, vectors_needed
from likewise.dense.matcher import compact_vectors, matching_kernel
from likewise.dense.payloads import KernelValues
from likewise.model.folder import Model
from likewise.model.parts import Comparer, Kernel, Query


class DenseComparer(Comparer[LandmarkKernel, KernelValues]):
    @classmethod
    def compile(cls, model: Model, threads: int, earlier: Iterable[Kernel] = ()) -> LandmarkKernel:
        return LandmarkKernel.compile(model.dense.kernels, model.read_instances(), threads)

    @classmethod
    def restore(cls, model: Model, arrays: Arrays, threads: int) -> LandmarkKernel:
        return LandmarkKernel(model.dense.kernels, arrays, threads)

    def __call__(self, queries: Sequence[Query]) -> list[tuple[KernelValues, bool]]:
        kernels = self._model.dense.kernels
        instances = self._language.encode([one.parse for one in queries], vectors_needed(kernels))
        matching = matching_kernel(kernels)
        return [
            (KernelValues(c, compact_vectors(instance, matching)), instance.cut)
            for instance, c in zip(instances, self.kernel(instances), strict=True)
        ]
