"""The dependency trees of some parses, as flat arrays. Every form of tree is built on them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Ints
from likewise.kernels.compiler import compiled
from likewise.text.parse import Parse


class Skeleton(NamedTuple):
    """A node for each word in focus."""

    words: Ints  # int32 [nodes]: each one's position among its text's words
    rows: Ints  # int32 [nodes]: and among all the texts' words
    children: Ints  # int32 [edges]: positions within the tree, where each node stands after its children
    child_start: Ints  # int32 [nodes + 1]
    node_start: Ints  # int32 [trees + 1]


def skeleton(parses: Sequence[Parse]) -> Skeleton:
    focus = [parse.focus() for parse in parses]
    heads = np.array([word.head for parse in parses for word in parse.words], np.int32)
    word_start = np.cumsum([0, *(len(parse.words) for parse in parses)], dtype=np.int32)
    node_start = np.cumsum([0, *map(len, focus)], dtype=np.int32)
    words = np.concatenate(focus, dtype=np.int32)
    children, child_start = _bottom_up(words, node_start, heads, word_start)
    rows = words + np.repeat(word_start[:-1], np.diff(node_start))
    return Skeleton(words, rows, children, child_start, node_start)


@compiled
def _bottom_up(words: Ints, node_start: Ints, heads: Ints, word_start: Ints) -> tuple[Ints, Ints]:
    """Reorder each tree's `words` so that children come first. Returns `children` and `child_start`."""
    children, child_start = np.empty(len(words), np.int32), np.zeros(len(words) + 1, np.int32)
    for tree in range(len(node_start) - 1):
        first, own = node_start[tree], words[node_start[tree] : node_start[tree + 1]]
        order, below = _top_down(own, heads[word_start[tree] : word_start[tree + 1]])
        last = len(own) - 1
        for x in range(len(own)):
            own[x], end = order[last - x], child_start[first + x]
            for child in range(below[last - x], below[last - x + 1]):
                children[end], end = last - child, end + 1
            child_start[first + x + 1] = end
    return children[: child_start[-1]], child_start


@compiled
def _top_down(focus: Ints, heads: Ints) -> tuple[Ints, Ints]:
    """The words in `focus` level by level, and where each one's children start among them [focus + 1].

    An argument's span may match no subtree: a word whose governor lies outside it becomes a root.
    """
    order, below, size = np.empty_like(focus), np.empty(len(focus) + 1, np.int32), 0
    for word in focus[::-1]:
        if not focus[0] <= heads[word] <= focus[-1]:
            order[size], size = word, size + 1
    for k in range(len(focus)):
        if k == size:
            raise ValueError("The words' heads form a cycle.")
        below[k] = size
        for word in focus:
            if heads[word] == order[k]:
                order[size], size = word, size + 1
    below[-1] = size
    return order, below
