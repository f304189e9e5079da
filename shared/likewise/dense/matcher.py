"""How two texts are alike: the pairs of words that their tree kernel is made of."""

from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Floats, Ints, unit
from likewise.dense.kernel import mean_vector, vectored_tree
from likewise.explanation.matches import Matches, as_matches
from likewise.kernels.config import KernelConfig, TreeKernelConfig
from likewise.kernels.trees import CompiledTree
from likewise.kernels.word_pairs import greatest_pairs
from likewise.model.folder import Model
from likewise.text.instance import Instance
from likewise.text.parse import Parse


def matching_kernel(kernels: list[KernelConfig]) -> TreeKernelConfig | None:
    """The tree kernel of the greatest weight."""
    return max((k for k in kernels if isinstance(k, TreeKernelConfig)), key=lambda k: k.weight, default=None)


def compact_vectors(instance: Instance, kernel: TreeKernelConfig | None) -> Ints:
    """The word vectors for matching, as int8 [words, d], so that the longest text's fit in a record."""
    if not (kernel and kernel.smoothed):
        return np.zeros((len(instance.parse.words), 0), np.int8)
    vectors = instance.vectors[kernel.vectors].astype(np.float32)
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    compact: Ints = np.rint(127 * vectors / np.where(largest > 0, largest, 1)).astype(np.int8)
    return compact


class Matcher:
    """For the dense network, whose kernel stage cannot know which landmarks will be cited."""

    def __init__(self, model: Model) -> None:
        self._kernel, self._landmarks = matching_kernel(model.dense.kernels), model.read_instances()
        self._cited: dict[int, CompiledTree] = {}
        if self._kernel:
            self._centre = mean_vector(self._kernel, self._landmarks)
            self._weight = self._kernel.weight / sum(kernel.weight for kernel in model.dense.kernels)

    def warm_up(self) -> None:
        """Load the compiled kernel, or compile it."""
        first = self._landmarks[0]
        self.matches(first.parse, compact_vectors(first, self._kernel), [0])

    def contributions(self, parse: Parse, vectors: Ints, landmarks: Sequence[int]) -> list[Floats]:
        """For each landmark, [the text's words, its words], which sums to the tree kernel's part of c.

        Each node belongs to a word, and a pair of words is credited with the Δ of their nodes: the weight
        of the common tree fragments that begin there.
        """
        shapes = [(len(parse.words), len(self._landmarks[i].parse.words)) for i in landmarks]
        if not (kernel := self._kernel):
            return [np.zeros(shape) for shape in shapes]
        a = self._tree(Instance(parse, {kernel.vectors: unit(vectors.astype(np.float32))}), kernel)
        shares: list[Floats] = []
        for i, (rows, columns) in zip(landmarks, shapes, strict=True):
            if i not in self._cited:
                self._cited[i] = self._tree(self._landmarks[i], kernel)
            pairs = np.add.outer(a.owners * columns, self._cited[i].owners)
            sums = np.bincount(pairs.ravel(), a.terms(self._cited[i]).ravel(), rows * columns)
            shares.append(self._weight * sums.reshape(rows, columns))
        return shares

    def matches(self, parse: Parse, vectors: Ints, landmarks: Sequence[int]) -> dict[int, Matches]:
        shares = zip(landmarks, self.contributions(parse, vectors, landmarks), strict=True)
        found = {i: [part.tolist() for part in greatest_pairs(own)] for i, own in shares}
        return {
            i: as_matches(pairs, parts, parse, self._landmarks[i].parse)
            for i, (pairs, parts) in found.items()
        }

    def _tree(self, one: Instance, kernel: TreeKernelConfig) -> CompiledTree:
        return CompiledTree(vectored_tree(one, kernel, self._centre), kernel)
