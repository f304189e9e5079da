"""The SPTK on trees of words (the LOCT), between chosen pairs of trees.

A forest is made for meeting all its trees at once. A sparse model's text meets a few, and different ones for
each text, so here every tree stays a slice of flat arrays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.core.errors import Refusal
from likewise.kernels.compiler import ONE, ZERO, Real, compiled
from likewise.kernels.delta import dot_products
from likewise.kernels.skeleton import skeleton
from likewise.text.parse import Parse


class WordTrees(NamedTuple):
    vectors: Floats  # float32 [nodes, d]
    words: Ints  # int32 [nodes]: each node's position among its text's words
    children: Ints  # int32 [edges]: positions within the tree, where each node stands after its children
    child_start: Ints  # int32 [nodes + 1]
    node_start: Ints  # int32 [trees + 1]
    norms: Floats  # float32 [trees]: √K(A, A)
    lam: Floats  # float32 [1]
    mu: Floats  # float32 [1]


def compile_word_trees(
    parses: Sequence[Parse], vectors: Sequence[Floats], lam: float, mu: float
) -> WordTrees:
    """`vectors` holds each parse's [words, d]. σ is the square of their dot product."""
    words, rows, children, child_start, node_start = skeleton(parses)
    trees = WordTrees(
        np.concatenate(vectors)[rows].astype(np.float32),
        words,
        children,
        child_start,
        node_start,
        np.ones(len(parses), np.float32),
        np.array([lam], np.float32),
        np.array([mu], np.float32),
    )
    if not np.isfinite(norms := _norms(trees)).all():
        raise Refusal("kernel_overflow", "The sptk overflows on this tree: lower the kernel's lambda or mu.")
    return trees._replace(norms=norms)


@compiled
def _norms(trees: WordTrees) -> Floats:
    norms = np.empty_like(trees.norms)
    for i in range(len(norms)):
        norms[i] = np.sqrt(total(tree_terms(trees, i, trees, i, ONE)))
    return norms


@compiled
def total(terms: Floats) -> Real:
    value = np.float64(0)
    for term in terms.ravel():
        value += term
    return np.float32(value)


@compiled
def tree_terms(a: WordTrees, i: int, b: WordTrees, j: int, weight: Real) -> Floats:
    """The terms of two trees' normalised, weighted kernel, which are their nodes' Δ: [nodes, nodes]."""
    first_x, first_y, lam, mu = a.node_start[i], b.node_start[j], a.lam[0], a.mu[0]
    p, q = a.vectors[first_x : a.node_start[i + 1]], b.vectors[first_y : b.node_start[j + 1]]
    delta, above = np.empty((len(p), len(q)), np.float32), np.empty(len(q), np.float32)
    dot_products(p, q, delta)
    for x in range(len(p)):
        own = a.children[a.child_start[first_x + x] : a.child_start[first_x + x + 1]]
        for y in range(len(q)):
            below, start, end = ZERO, b.child_start[first_y + y], b.child_start[first_y + y + 1]
            if len(own) and start < end:
                below = _subsequences(delta, own, b.children[start:end], lam, above)
            delta[x, y] = mu * delta[x, y] * delta[x, y] * (lam * lam + below)
    norm = a.norms[i] * b.norms[j]
    delta *= weight / (norm if norm else ONE)
    return delta


@compiled
def _subsequences(delta: Floats, xs: Ints, ys: Ints, lam: Real, above: Floats) -> Real:
    """The sum over pairs of subsequences of two nodes' children, of λ^gaps × the product of their Δ."""
    total = ZERO
    above[: len(ys)] = ZERO
    for x in xs:
        before = left = ZERO
        for k in range(len(ys)):
            ending_here = delta[x, ys[k]] * (ONE + before)
            total, left, before = total + ending_here, ending_here + lam * left, above[k]
            above[k] = left + lam * before
    return total
