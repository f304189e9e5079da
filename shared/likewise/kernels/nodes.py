"""Labelled trees as flat arrays: those that are given, and the five forms of a dependency parse."""

import functools
import hashlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Ints
from likewise.kernels.compiler import compiled
from likewise.kernels.config import Form
from likewise.kernels.skeleton import Skeleton, skeleton
from likewise.text.parse import ROOT, Parse
from likewise.text.tree import NO_HEAD, Lexeme, Tree

NONE = -1

# The nodes that stand for a word. The last has the word's dependents as children. If the first is LEX, each
# of the others is the child of the next, and the chain stands where the word does among its dependents.
# Otherwise they are all leaves of the last, after the dependents.
FORMS: dict[Form, tuple[str, ...]] = {
    "grct": ("LEX", "POS", "SYNT"),
    "lct": ("POS", "SYNT", "LEX"),
    "loct": ("LEX",),
    "cgrct": ("LEX", "POS", "COMP"),
    "clct": ("POS", "SYNT", "LEX", "COMP"),
}


class Nodes(NamedTuple):
    """Of some trees, each node after its children. Strings are replaced by their uint64 hashes."""

    types: Ints  # [nodes]
    texts: Ints  # [nodes]
    pos: Ints  # [nodes]: of the node's lexemes
    heads: Ints  # int64 [nodes]: the row of a COMP node's head among all the trees' lexemes, or NONE
    words: Ints  # int64 [nodes]: the row of a COMP node's modifier or a LEX node's word
    children: Ints  # int64 [edges]
    child_start: Ints  # int64 [nodes + 1]
    node_start: Ints  # int64 [trees + 1]


def of_trees(trees: Sequence[Tree]) -> Nodes:
    node_start = starts([len(tree.nodes) for tree in trees])
    hashes, lexemes, children, first_lexeme = [], [], [], 0
    for tree, first in zip(trees, node_start.tolist(), strict=False):
        for node in tree.nodes:
            pos = ascii([tree.lexemes[i].pos for i in node.lexemes])
            hashes.append((hashed(node.type), hashed(node.text), hashed(pos)))
            lexemes.append([NONE, NONE, *(first_lexeme + i for i in node.lexemes)][-2:])
            children.append([first + child for child in node.children])
        first_lexeme += len(tree.lexemes)
    types, texts, tags = np.array(hashes, np.uint64).T.copy()
    heads, words = np.array(lexemes, np.int64).T.copy()
    edges = np.fromiter(itertools.chain.from_iterable(children), np.int64)
    return Nodes(types, texts, tags, heads, words, edges, starts([*map(len, children)]), node_start)


def of_parses(parses: Sequence[Parse], form: Form) -> Nodes:
    """The trees of the words in focus. Each one's lexemes are its parse's words, and then NO_HEAD."""
    bones, types = skeleton(parses), FORMS[form]
    first_lexeme = starts([len(parse.words) + 1 for parse in parses]).tolist()
    labels, heads = [], []
    for parse, first in zip(parses, first_lexeme, strict=False):
        labels += [*(_labels(*word[:3]) for word in parse.words), _labels(*NO_HEAD, "")]
        heads += [first + (len(parse.words) if w.head == ROOT else w.head) for w in parse.words] + [NONE]
    rows = bones.rows + np.repeat(np.arange(len(parses)), np.diff(bones.node_start))
    columns = np.array([*map(_COLUMNS.index, types)])
    return Nodes(
        np.tile(np.array([*map(hashed, types)], np.uint64), len(rows)),
        *_labelled(rows, np.array(heads), np.array(labels, np.uint64), columns),
        *_joined(bones, len(types), types[0] == "LEX"),
        len(types) * bones.node_start.astype(np.int64),
    )


def starts(sizes: Sequence[int] | Ints) -> Ints:
    """Where each of these runs begins, and then the end."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


@functools.lru_cache(maxsize=50_000)
def hashed(text: str) -> int:
    # Python's own hash differs between processes, and compiled landmarks travel through Redis.
    return int.from_bytes(hashlib.blake2b(ascii(text).encode(), digest_size=8).digest())


@compiled
def mixed(a: np.uint64, b: np.uint64) -> np.uint64:
    """The hash of a pair of hashes."""
    x = a * np.uint64(0x9E3779B97F4A7C15) + b
    x = (x ^ (x >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return x ^ (x >> np.uint64(32))


_COLUMNS = ("LEX", "POS", "SYNT", "COMP")  # of `_labels`, where the last holds the lexeme's part of speech
_LEX, _SYNT, _COMP = map(_COLUMNS.index, ("LEX", "SYNT", "COMP"))


@functools.lru_cache(maxsize=50_000)
def _labels(lemma: str, tag: str, relation: str) -> tuple[int, ...]:
    lexeme = Lexeme(lemma, tag[:1].lower())
    return tuple(map(hashed, (str(lexeme), tag, relation, lexeme.pos)))


@compiled
def _labelled(rows: Ints, governors: Ints, labels: Ints, columns: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The nodes' `texts`, `pos`, `heads` and `words`."""
    size = len(rows) * len(columns)
    texts, pos = np.empty(size, np.uint64), np.empty(size, np.uint64)
    heads, words = np.full(size, NONE), np.empty(size, np.int64)
    for x in range(size):
        w, column = rows[x // len(columns)], columns[x % len(columns)]
        texts[x], pos[x], words[x] = labels[w, column], labels[w, _COMP], w
        if column == _COMP:
            h = heads[x] = governors[w]
            texts[x] = mixed(mixed(labels[w, _SYNT], labels[h, _LEX]), labels[w, _LEX])
            pos[x] = mixed(labels[h, _COMP], pos[x])
    return texts, pos, heads, words


@compiled
def _joined(bones: Skeleton, each: int, chain: bool) -> tuple[Ints, Ints]:
    """The nodes' `children` and `child_start`, with `each` nodes for a word."""
    children, child_start = [0][:0], [0]
    for tree in range(len(bones.node_start) - 1):
        first = bones.node_start[tree]
        for w in range(first, bones.node_start[tree + 1]):
            last = each * (w + 1) - 1
            for x in range(each * w, last):
                if chain and x > each * w:
                    children.append(x - 1)
                child_start.append(len(children))
            dependents = first + bones.children[bones.child_start[w] : bones.child_start[w + 1]]
            waiting = max(each * w, last - 1) if chain else each * w  # the first own node that is a child
            for d in dependents:
                if chain and waiting < last and bones.words[d] > bones.words[w]:
                    children.append(waiting)
                    waiting = last
                children.append(each * (d + 1) - 1)
            for x in range(waiting, last):
                children.append(x)
            child_start.append(len(children))
    return np.array(children, np.int64), np.array(child_start, np.int64)
