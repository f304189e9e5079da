"""A tree kernel against a fixed list of trees."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from likewise.core.arrays import Arrays, Floats
from likewise.core.errors import Refusal
from likewise.kernels import nodes
from likewise.kernels.config import TreeKernelConfig
from likewise.kernels.delta import Table, cells, partial_tree_delta, subtree_delta, sum_by_tree
from likewise.kernels.forest import Forest, compile_forest
from likewise.kernels.logarithms import log_sstk
from likewise.kernels.skeleton import skeleton
from likewise.text.parse import Parse
from likewise.text.tree import Tree

# Trees meet in blocks, which bounds the Δ table. Texts that share a block share one pass over the landmarks'
# vectors, and that pass is limited by memory, not by arithmetic.
BLOCK_NODES, TEXT_BLOCK_NODES = 20_000, 1_000
LARGEST_TABLE = 2**30  # cells, which is 4 GiB

Vectored: TypeAlias = tuple[Tree | Parse, Floats]  # a tree, or a parse for one, and its lexemes' vectors


class Overflow(Refusal):
    """A kernel value exceeds float32."""


@dataclass(frozen=True)
class CompiledTrees:
    kernel: TreeKernelConfig
    blocks: list[Forest]
    norms: Floats  # float32 [trees]: √K(B, B)

    @classmethod
    def compile(cls, trees: Iterable[Vectored], kernel: TreeKernelConfig) -> Self:
        blocks, norms = [], []
        # With contextual vectors trees share no words, so a large block would only cost memory.
        most = BLOCK_NODES // 4 if kernel.smoothed and kernel.vectors == "contextual" else BLOCK_NODES
        for block in _blocks(trees, most, kernel):
            blocks.append(_forest(block, kernel))
            norms += [
                _norms(_forest(part, kernel), kernel) for part in _blocks(block, TEXT_BLOCK_NODES, kernel)
            ]
        return cls(kernel, blocks, np.concatenate(norms))

    def values(self, trees: Iterable[Vectored], normalised: bool = True) -> Floats:
        """K(A, B) for each of `trees` A and each compiled tree B: float32 [trees, compiled trees]."""
        given = [_forest(block, self.kernel) for block in _blocks(trees, TEXT_BLOCK_NODES, self.kernel)]
        values = np.hstack([np.vstack([_evaluate(a, b, self.kernel) for a in given]) for b in self.blocks])
        if not normalised:
            return values
        norms = np.outer(np.concatenate([_norms(a, self.kernel) for a in given]), self.norms)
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


def wide_sstk(rows: Sequence[Vectored], columns: Sequence[Vectored], kernel: TreeKernelConfig) -> Floats:
    """Normalised, of trees on which it would overflow."""
    a, b = (
        [(own := _forest([tree], kernel), log_sstk(own, own, kernel)) for tree in side]
        for side in (rows, columns)
    )
    with np.errstate(invalid="ignore"):  # a lone leaf may have no fragment
        logs = np.array([[log_sstk(x, y, kernel) - (xx + yy) / 2 for y, yy in b] for x, xx in a])
    values: Floats = np.nan_to_num(np.exp(logs)).astype(np.float32)
    return values


class CompiledTree:
    """One parse's tree, for looking into its kernel with another."""

    def __init__(self, tree: tuple[Parse, Floats], kernel: TreeKernelConfig) -> None:
        self._forest, self._kernel = _forest([tree], kernel), kernel
        self._norm = float(_norms(self._forest, kernel)[0])
        self.owners = np.repeat(skeleton([tree[0]]).words, len(nodes.FORMS[kernel.tree]))  # each node's word

    def terms(self, other: Self) -> Floats:
        """The terms of the two trees' normalised kernel: [nodes of this one, nodes of the other]."""
        a, b = self._forest, other._forest
        return cells(_delta(a, b, self._kernel), a.members, b.members) / (self._norm * other._norm or 1)


def _blocks(trees: Iterable[Vectored], most: int, kernel: TreeKernelConfig) -> Iterator[list[Vectored]]:
    """Runs of up to so many nodes, or of one larger tree."""
    block: list[Vectored] = []
    size = 0
    for tree, vectors in trees:
        own = len(tree.nodes) if isinstance(tree, Tree) else len(tree.focus()) * len(nodes.FORMS[kernel.tree])
        if block and size + own > most:
            yield block
            block, size = [], 0
        block.append((tree, vectors))
        size += own
    yield block


def _forest(block: list[Vectored], kernel: TreeKernelConfig) -> Forest:
    trees, vectors = zip(*block, strict=True)
    flat = nodes.of_trees(trees) if isinstance(trees[0], Tree) else nodes.of_parses(trees, kernel.tree)
    return compile_forest(flat, np.concatenate(vectors), kernel)


def _norms(forest: Forest, kernel: TreeKernelConfig) -> Floats:
    norms: Floats = np.sqrt(_evaluate(forest, forest, kernel).diagonal())
    return norms


def _evaluate(a: Forest, b: Forest, kernel: TreeKernelConfig) -> Floats:
    values: Floats = sum_by_tree(a, b, _delta(a, b, kernel))
    if not np.isfinite(values).all():
        raise Overflow(
            "kernel_overflow", f"The {kernel.kind} overflows on this tree: lower the kernel's lambda or mu."
        )
    return values


def _delta(a: Forest, b: Forest, kernel: TreeKernelConfig) -> Table:
    if len(a.labels) * len(b.labels) > LARGEST_TABLE:
        raise Refusal(
            "kernel_overflow", f"Trees of {len(a.labels):,} and {len(b.labels):,} nodes are too large."
        )
    lam, mu, tau, theta = map(np.float32, (kernel.lam, kernel.mu, kernel.terminal_factor, kernel.threshold))
    if kernel.kind in ("stk", "sstk"):
        return subtree_delta(a, b, lam, np.float32(kernel.kind == "sstk"), kernel.include_leaves)
    return partial_tree_delta(a, b, lam, mu, tau, theta, kernel.sharpness, kernel.vectors == "static")
