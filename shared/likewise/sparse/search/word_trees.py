"""The SPTK on trees of words (the LOCT), between chosen pairs of trees.

A forest is made for meeting all its trees at once. A sparse model's text meets a few, and different ones for
each text, so here every tree stays a slice of flat arrays.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.core.errors import Refusal
from likewise.kernels.compiler import ONE, ZERO, Real, compiled, reordered
from likewise.kernels.delta import dot_products
from likewise.kernels.skeleton import skeleton
from likewise.text.parse import Parse


class WordTrees(NamedTuple):
    vectors: Floats  # float32 [nodes, d]
    words: Ints  # int32 [nodes]: each node's position among its text's words
    parents: Ints  # uint32 [nodes]: a later position within the tree or, for a root, the tree's size
    node_start: Ints  # int32 [trees + 1]
    lengths: Ints  # int32 [trees]: the words of each one's text, of which an argument's tree has only some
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
        _parents(children, child_start, node_start),
        node_start,
        np.array([len(parse.words) for parse in parses], np.int32),
        np.ones(len(parses), np.float32),
        np.array([lam], np.float32),
        np.array([mu], np.float32),
    )
    if not np.isfinite(norms := _norms(trees)).all():
        raise Refusal("kernel_overflow", "The sptk overflows on this tree: lower the kernel's lambda or mu.")
    return trees._replace(norms=norms)


def _parents(children: Ints, child_start: Ints, node_start: Ints) -> Ints:
    sizes = np.diff(node_start)
    parents, firsts = sizes.repeat(sizes).astype(np.uint32), node_start[:-1].repeat(sizes)
    inner = np.arange(len(parents)).repeat(np.diff(child_start))
    parents[firsts[inner] + children] = inner - firsts[inner]
    return parents


@compiled
def _norms(trees: WordTrees) -> Floats:
    norms = np.empty_like(trees.norms)
    for i in range(len(norms)):
        norms[i] = np.sqrt(total(tree_terms(trees, i, trees, i, ONE)))
    return norms


@reordered
def total(terms: Floats) -> Real:
    value, cells = np.float64(0), terms.ravel()
    for k in range(len(cells)):
        value += cells[k]
    return np.float32(value)


@compiled
def tree_terms(a: WordTrees, i: int, b: WordTrees, j: int, weight: Real) -> Floats:
    """The terms of two trees' normalised, weighted kernel, which are their nodes' Δ: [nodes, nodes].

    Δ(x, y) = μ σ (λ² + the sum over pairs of subsequences of their children of λ^gaps × the product of Δ).
    """
    first, lam, mu = a.node_start[i], a.lam[0], a.mu[0]
    p, q = a.vectors[first : a.node_start[i + 1]], b.vectors[b.node_start[j] : b.node_start[j + 1]]
    delta, parents = np.empty((len(p), len(q)), np.float32), b.parents[b.node_start[j] : b.node_start[j + 1]]
    dot_products(p, q, delta)
    # A node's children stand side by side, so one pass along a row meets those of every y, in order.
    # `ending` sums the pairs of subsequences that end in x and y, and `above` those that ended before both.
    scratch, sums = np.zeros((3, len(q) + 1), np.float32), np.zeros((len(p), len(q) + 1), np.float32)
    ending, above, follows = scratch[0], scratch[1], scratch[2]
    for y in range(1, len(q)):
        follows[y] = parents[y] == parents[y - 1]
    for x in range(len(p)):
        for y in range(len(q)):
            delta[x, y] = mu * delta[x, y] * delta[x, y] * (lam * lam + sums[x, y])
        parent = a.parents[first + x]
        if parent == len(p):
            continue
        for y in range(len(q)):
            ending[y] = delta[x, y] * (ONE + follows[y] * above[y])
        for y in range(len(q)):
            sums[parent, parents[y]] += ending[y]
        if x + 1 < len(p) and a.parents[first + x + 1] == parent:
            left = ZERO
            for y in range(len(q)):
                left = ending[y] + lam * follows[y] * left
                above[y + 1] = left + lam * above[y + 1]
        else:
            for y in range(len(above)):
                above[y] = ZERO
    norm = a.norms[i] * b.norms[j]
    scale = weight / (norm if norm else ONE)
    for x in range(len(p)):
        for y in range(len(q)):
            delta[x, y] *= scale
    return delta
