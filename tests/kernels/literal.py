"""The tree kernels, slowly and as they are defined."""

import itertools
import math

import numpy as np


def kernel(a, b, config, space):
    """`space` maps "lemma::pos" to a unit vector."""
    delta = subtree_delta if config.kind in ("stk", "sstk") else partial_delta
    return sum(delta(a, x, b, y, config, space) for x in a.nodes for y in b.nodes)


def subtree_delta(a, x, b, y, config, space):
    xs, ys = [a.nodes[i] for i in x.children], [b.nodes[i] for i in y.children]
    if [n[:2] for n in (x, *xs)] != [n[:2] for n in (y, *ys)]:
        return 0
    if not xs:
        return config.lam if config.include_leaves else 0
    s = 1 if config.kind == "sstk" else 0
    return config.lam * math.prod(
        s + subtree_delta(a, p, b, q, config, space) if p.children or q.children else 1
        for p, q in zip(xs, ys, strict=True)
    )


def partial_delta(a, x, b, y, config, space):
    similarity = sigma(a, x, b, y, config, space)
    if similarity < config.threshold:
        return 0
    similarity **= config.sharpness
    if not x.children or not y.children:
        return config.mu * config.lam**2 * config.terminal_factor * similarity
    below = [
        [partial_delta(a, a.nodes[p], b, b.nodes[q], config, space) for q in y.children] for p in x.children
    ]
    total = 0
    for length in range(1, min(len(x.children), len(y.children)) + 1):
        for i in itertools.combinations(range(len(x.children)), length):
            for j in itertools.combinations(range(len(y.children)), length):
                gaps = (i[-1] - i[0] + 1 - length) + (j[-1] - j[0] + 1 - length)
                total += config.lam**gaps * math.prod(below[p][q] for p, q in zip(i, j, strict=True))
    return config.mu * similarity * (config.lam**2 + total)


def sigma(a, x, b, y, config, space):
    if config.kind == "ptk":
        return float(x.text == y.text)
    if x.type != y.type:
        return 0
    lexical = x.type == "LEX" and (config.kind == "sptk" or config.smooth_lexical)
    if not (lexical or (x.type == "COMP" and config.kind == "csptk")):
        return float(x.text == y.text)
    if x.text == y.text and config.vectors == "static":
        return 1
    if config.same_pos and [a.lexemes[i].pos for i in x.lexemes] != [b.lexemes[i].pos for i in y.lexemes]:
        return 0
    u, v = vector(a, x, config, space), vector(b, y, config, space)
    return 0 if u is None or v is None else float(u @ v)


def vector(tree, node, config, space):
    """`space` may instead be a function of a tree and a lexeme's position, for contextual vectors."""
    words = [space(tree, i) if callable(space) else space.get(str(tree.lexemes[i])) for i in node.lexemes]
    words = [word for word in words if word is not None]
    if not words or node.type == "LEX":
        return words[0] if words else None
    h, m = words[0], words[-1]
    composed = {"sum": h + m, "product": h * m, "dilation": (h @ h) * h + (h @ m) * m}[config.composition]
    return composed / np.linalg.norm(composed)
