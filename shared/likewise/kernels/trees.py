"""A tree kernel against a fixed list of trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from likewise.arrays import Arrays, Floats
from likewise.errors import Refusal
from likewise.kernels.config import TreeKernelConfig
from likewise.kernels.delta import partial_tree_delta, subtree_delta, sum_by_tree
from likewise.kernels.forest import Forest, compile_forest
from likewise.syntax.tree import Tree

BLOCK_NODES = 20_000  # trees are taken in blocks, which bounds the Δ table of a long text
LARGEST_TABLE = 2**30  # cells, which is 4 GiB


@dataclass(frozen=True)
class CompiledTrees:
    kernel: TreeKernelConfig
    blocks: list[Forest]
    norms: Floats  # float32 [trees]: √K(B, B)

    @classmethod
    def compile(cls, trees: Sequence[Tree], vectors: Sequence[Floats], kernel: TreeKernelConfig) -> Self:
        block_of = np.cumsum([len(tree.nodes) for tree in trees]) // BLOCK_NODES
        edges = [0, *(np.flatnonzero(np.diff(block_of)) + 1), len(trees)]
        spans = map(slice, edges, edges[1:])
        blocks = [compile_forest(trees[span], vectors[span], kernel) for span in spans]
        return cls(kernel, blocks, _norms(_each_alone(trees, vectors, kernel), kernel))

    def values(self, trees: Sequence[Tree], vectors: Sequence[Floats], normalised: bool = True) -> Floats:
        """K(A, B) for each of `trees` A and each compiled tree B: float32 [trees, compiled trees]."""
        given = _each_alone(trees, vectors, self.kernel)
        # Block by block, so that one stays in the processor's cache while all the trees pass it.
        values = np.hstack([[_evaluate(a, block, self.kernel) for a in given] for block in self.blocks])
        if not normalised:
            return values
        norms = np.outer(_norms(given, self.kernel), self.norms)
        return np.where(norms > 0, values / np.where(norms > 0, norms, 1), 0)

    def to_arrays(self) -> Arrays:
        fields = (
            (f"{i}.{name}", array) for i, b in enumerate(self.blocks) for name, array in b._asdict().items()
        )
        return {"norms": self.norms, **dict(fields)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, kernel: TreeKernelConfig) -> Self:
        count = sum(name.endswith(".groups") for name in arrays)
        blocks = [Forest(*(arrays[f"{i}.{name}"] for name in Forest._fields)) for i in range(count)]
        return cls(kernel, blocks, arrays["norms"])


def normalised_delta(pair: Sequence[Tree], vectors: Sequence[Floats], kernel: TreeKernelConfig) -> Floats:
    """The terms of two trees' normalised kernel: [nodes of the first, nodes of the second]."""
    a, b = _each_alone(pair, vectors, kernel)
    terms: Floats = _delta(a, b, kernel)[np.ix_(a.members, b.members)] / (_norms([a, b], kernel).prod() or 1)
    return terms


def _each_alone(trees: Sequence[Tree], vectors: Sequence[Floats], kernel: TreeKernelConfig) -> list[Forest]:
    return [compile_forest([tree], [own], kernel) for tree, own in zip(trees, vectors, strict=True)]


def _norms(trees: Sequence[Forest], kernel: TreeKernelConfig) -> Floats:
    norms: Floats = np.sqrt(np.concatenate([_evaluate(a, a, kernel) for a in trees]))
    return norms


def _evaluate(a: Forest, b: Forest, kernel: TreeKernelConfig) -> Floats:
    values: Floats = sum_by_tree(a, b, _delta(a, b, kernel))
    if not np.isfinite(values).all():
        raise Refusal(
            "kernel_overflow", f"The {kernel.kind} overflows on this tree: lower the kernel's lambda or mu."
        )
    return values


def _delta(a: Forest, b: Forest, kernel: TreeKernelConfig) -> Floats:
    if len(a.labels) * len(b.labels) > LARGEST_TABLE:
        raise Refusal(
            "kernel_overflow", f"Trees of {len(a.labels):,} and {len(b.labels):,} nodes are too large."
        )
    lam, mu, tau, theta = map(np.float32, (kernel.lam, kernel.mu, kernel.terminal_factor, kernel.threshold))
    if kernel.kind in ("stk", "sstk"):
        return subtree_delta(a, b, lam, np.float32(kernel.kind == "sstk"), kernel.include_leaves)
    return partial_tree_delta(a, b, lam, mu, tau, theta, kernel.sharpness, kernel.vectors == "static")
