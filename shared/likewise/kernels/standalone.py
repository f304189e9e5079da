"""The tree kernels on trees in bracket notation, through the code that the service runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from likewise.core.arrays import Floats
from likewise.core.errors import LikewiseError, Refusal, describe
from likewise.kernels.brackets import parse_tree
from likewise.kernels.config import TreeKernelConfig
from likewise.kernels.trees import CompiledTrees, Overflow, wide_sstk
from likewise.kernels.word_space import WordSpace
from likewise.text.tree import Tree


class TreeKernel:
    """A similarity between trees, which counts the fragments that they share.

    For example, `TreeKernel("ptk")("(S (NP dogs) (VP bark))", "(S (NP cats) (VP bark))")`. The computation is
    the one that models use.
    """

    def __init__(
        self,
        kind: str,
        word_space: WordSpace | str | Path | None = None,
        *,
        normalised: bool = True,
        **parameters: Any,
    ) -> None:
        """Choose the kernel and its parameters.

        Args:
            kind: "stk" (subtrees), "sstk" (subset trees), "ptk" (partial trees), "sptk" (partial trees in
                which different words match by their vectors) or "csptk" (in which head–modifier pairs do
                too).
            word_space: The word vectors for "sptk" and "csptk", or the path of a file of them.
            normalised: Whether to divide K(a, b) by √(K(a, a) K(b, b)), so that a tree has similarity 1 with
                itself.
            **parameters: The decay factors `lam` (λ) and `mu` (μ), which both default to 0.4, and
                `terminal_factor`, `threshold`, `sharpness`, `include_leaves`, `same_pos`, `composition` and
                `smooth_lexical`. docs/paper/kernels.md describes each.

        Raises:
            LikewiseError: If the kind or a parameter is invalid, or the file of vectors cannot be read.
        """
        if foreign := {"tree", "vectors", "weight"} & set(parameters):
            raise LikewiseError(f"{', '.join(sorted(foreign))}: only for a training configuration.")
        try:
            self._config = TreeKernelConfig.model_validate({"kind": kind, **parameters})
        except ValidationError as error:
            raise LikewiseError(f"The kernel's parameters are wrong. {describe(error)}.") from None
        if isinstance(word_space, str | Path):
            word_space = WordSpace.read(word_space)
        self._space, self._normalised = word_space or WordSpace({}), normalised

    def __call__(self, a: str | Tree, b: str | Tree) -> float:
        """Compute the kernel of two trees.

        Args:
            a: A tree, in bracket notation or from `parse_tree`.
            b: The other tree.

        Returns:
            The kernel's value.

        Raises:
            LikewiseError: For the same reasons as `gram`.
        """
        return float(self.gram([a], [b])[0, 0])

    def gram(self, rows: Sequence[str | Tree], columns: Sequence[str | Tree] | None = None) -> Floats:
        """Compute the kernel for every pair of a row tree and a column tree.

        Args:
            rows: Trees, in bracket notation or from `parse_tree`.
            columns: The trees to compare them with. The default is `rows` again.

        Returns:
            The Gram matrix, as float32 [rows, columns].

        Raises:
            LikewiseError: If a tree is malformed, a value overflows float32 (a normalised SSTK never does),
                or a pair of trees could need more than 4 GiB of memory.
        """
        a = _trees(rows)
        b = a if columns is None else _trees(columns)
        if not (a and b):
            return np.zeros((len(a), len(b)), np.float32)
        lookup = self._space._lookup  # noqa: SLF001 (private only to users)
        first, second = ([(tree, lookup(tree.lexemes)) for tree in side] for side in (a, b))
        try:
            values = CompiledTrees.compile(second, self._config).values(first, self._normalised)
        except Refusal as refusal:
            if not (self._normalised and self._config.kind == "sstk" and isinstance(refusal, Overflow)):
                raise LikewiseError(str(refusal)) from None
            values = wide_sstk(first, second, self._config)
        return np.minimum(values, 1) if self._normalised else values


def _trees(trees: Sequence[str | Tree]) -> list[Tree]:
    return [parse_tree(tree) if isinstance(tree, str) else tree for tree in trees]
