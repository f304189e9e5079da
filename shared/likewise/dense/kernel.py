"""The weighted sum of kernels between an instance and every landmark: the network's input vector c."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import numpy as np

from likewise.core.arrays import Arrays, Floats, unit
from likewise.kernels.config import KernelConfig, TreeKernelConfig, VectorKernelConfig
from likewise.kernels.trees import CompiledTrees
from likewise.kernels.vectors import linear_kernel, rbf_kernel
from likewise.text.instance import Instance
from likewise.text.parse import Parse

CHUNK = 32  # instances that a thread holds compiled at once


class LandmarkKernel:
    """Each kernel is normalised and the weights are scaled to sum to 1, so a text is 1 against itself."""

    def __init__(self, kernels: Sequence[KernelConfig], arrays: Arrays, threads: int) -> None:
        self.arrays = arrays  # all that was compiled, for a cache to keep
        self._terms: list[_TreeTerm | _VectorTerm] = []
        for i, kernel in enumerate(kernels):
            own = {name.partition("/")[2]: a for name, a in arrays.items() if name.startswith(f"{i}/")}
            self._terms.append(
                _TreeTerm(kernel, own) if isinstance(kernel, TreeKernelConfig) else _VectorTerm(kernel, own)
            )
        total = sum(kernel.weight for kernel in kernels)
        self._weights = [kernel.weight / total for kernel in kernels]
        self.threads = threads

    @classmethod
    def compile(
        cls, kernels: Sequence[KernelConfig], landmarks: Sequence[Instance], threads: int = 1
    ) -> Self:
        arrays: Arrays = {}
        for i, kernel in enumerate(kernels):
            if isinstance(kernel, TreeKernelConfig):
                own = _TreeTerm.compile(kernel, landmarks)
            else:
                own = _VectorTerm.compile(kernel, landmarks)
            arrays |= {f"{i}/{name}": array for name, array in own.items()}
        return cls(kernels, arrays, threads)

    def __call__(self, instances: Sequence[Instance]) -> Floats:
        """float32 [instances, landmarks]"""
        size = min(CHUNK, -(-len(instances) // self.threads))
        chunks = (instances[start : start + size] for start in range(0, len(instances), size))
        with ThreadPoolExecutor(self.threads) as pool:
            return np.concatenate(list(pool.map(self._rows, chunks)))

    def _rows(self, instances: Sequence[Instance]) -> Floats:
        terms = [weight * term(instances) for weight, term in zip(self._weights, self._terms, strict=True)]
        return sum(terms[1:], terms[0])


def vectors_needed(kernels: Sequence[KernelConfig]) -> set[str]:
    kinds: set[str] = set()
    for kernel in kernels:
        if isinstance(kernel, TreeKernelConfig):
            kinds |= {kernel.vectors} if kernel.smoothed else set()
        elif kernel.on != "frame":
            kinds.add("sentence" if kernel.on == "sentence" else "contextual")
    return kinds


def mean_vector(kernel: TreeKernelConfig, landmarks: Sequence[Instance]) -> Floats:
    """What is taken out of each word's vector: lemmas encoded alone all point much the same way."""
    if not (kernel.smoothed and kernel.vectors == "static"):
        return np.zeros(1, np.float32)
    lemmas = {
        word.lemma: vector
        for landmark in landmarks
        for word, vector in zip(landmark.parse.words, landmark.vectors["static"], strict=True)
    }
    mean: Floats = np.mean(list(lemmas.values()), axis=0, dtype=np.float32)
    return mean


def vectored_tree(instance: Instance, kernel: TreeKernelConfig, centre: Floats) -> tuple[Parse, Floats]:
    """The instance's parse, and the vectors of its tree's lexemes: float32 [words + 1, d]."""
    if not kernel.smoothed:
        return instance.parse, np.zeros((len(instance.parse.words) + 1, 1), np.float32)
    words = unit(instance.vectors[kernel.vectors] - centre)
    return instance.parse, np.concatenate([words, np.zeros_like(words[:1])])  # the root's head has no vector


class _TreeTerm:
    def __init__(self, kernel: TreeKernelConfig, arrays: Arrays) -> None:
        self._trees, self._centre = CompiledTrees.from_arrays(arrays, kernel), arrays["centre"]

    @classmethod
    def compile(cls, kernel: TreeKernelConfig, landmarks: Sequence[Instance]) -> Arrays:
        centre = mean_vector(kernel, landmarks)
        trees = (vectored_tree(landmark, kernel, centre) for landmark in landmarks)
        return {"centre": centre, **CompiledTrees.compile(trees, kernel).to_arrays()}

    def __call__(self, instances: Sequence[Instance]) -> Floats:
        return self._trees.values(vectored_tree(one, self._trees.kernel, self._centre) for one in instances)


class _VectorTerm:
    def __init__(self, kernel: VectorKernelConfig, arrays: Arrays) -> None:
        self._kernel, self._landmarks = kernel, arrays["vectors"]
        self._frames = arrays["frames"].tobytes().decode().split("\0")

    @classmethod
    def compile(cls, kernel: VectorKernelConfig, landmarks: Sequence[Instance]) -> Arrays:
        frames = sorted({landmark.parse.argument.frame for landmark in landmarks if landmark.parse.argument})
        return {
            "frames": np.frombuffer("\0".join(frames).encode(), np.uint8),
            "vectors": np.stack([cls._vector(landmark, kernel, frames) for landmark in landmarks]),
        }

    def __call__(self, instances: Sequence[Instance]) -> Floats:
        vectors = np.stack([self._vector(instance, self._kernel, self._frames) for instance in instances])
        if self._kernel.kind == "rbf":
            return rbf_kernel(vectors, self._landmarks, self._kernel.gamma)
        return linear_kernel(vectors, self._landmarks)

    @staticmethod
    def _vector(instance: Instance, kernel: VectorKernelConfig, frames: list[str]) -> Floats:
        parse = instance.parse
        if kernel.on == "sentence":
            return unit(instance.vectors["sentence"][0])
        assert parse.argument is not None, "only role models have these kernels"
        if kernel.on == "frame":
            return np.array([frame == parse.argument.frame for frame in frames], np.float32)
        words = parse.within(parse.argument.span if kernel.on == "span" else parse.argument.predicate)
        return unit(instance.vectors["contextual"][words].sum(axis=0, dtype=np.float32))
