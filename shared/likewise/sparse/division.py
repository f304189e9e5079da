"""A similarity, divided among the words of the text.

The tree kernel is a sum over the text's words. So is the topic, before it is scaled to unit length, and so is
the profile, but for its bias. Each word therefore has an exact part of all three. What is left over belongs
to the fields, the punctuation, the encoder's two markers and that bias.
"""

import re
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints
from likewise.kernels.compiler import compiled
from likewise.sparse.function_words import is_function_word
from likewise.sparse.kernel import Terms
from likewise.sparse.lexicon import Lexicon
from likewise.sparse.payloads import UNSET
from likewise.text.instance import Instance
from likewise.text.masks import MASK
from likewise.text.parse import Word

MOST, MOST_OF_LONG, LONG_WORDS = 5, 10, 45  # different words that are shown; and those of a long text
SMALLEST = 0.1  # of the first one's part
PLACEHOLDER = re.compile(rf"{MASK.pattern}|xx[x\d/.-]*|[!-/:-@\[-`{{-~]+|[a-z]")  # and what is no word


class Division(NamedTuple):
    spans: Ints  # [words, 2], in order
    parts: Floats  # [landmarks, words]
    is_slight: Bools  # [words]: a function word or a mask, whose part says nothing to a reader
    fields: Floats = UNSET  # [landmarks, features]


def divide(instance: Instance, encoded: Instance, terms: Terms, lexicon: Lexicon | None) -> Division:
    """`instance` has the kernel's vectors, and `encoded` the encoder's."""
    parse, addends = instance.parse, _addends(instance, encoded)
    spans = np.array([(word.start, word.end) for word in parse.words])
    is_slight = np.array([_is_slight(word, len(parse.words) > LONG_WORDS) for word in parse.words])
    if joined := [
        i for i, word in enumerate(parse.words) if i and word.lemma == "not" and word.start == spans[i - 1, 1]
    ]:
        before = np.array(joined) - 1  # "can't" is shown as one word
        spans[joined, 0], is_slight[before] = spans[before, 0], False
    if not lexicon:
        whole = Division(spans, terms.trees + np.einsum("ld,wd->lw", terms.topics, addends), is_slight)
        return _merged(whole) if joined else whole
    others, lexical, fields, topics = lexicon.divided(instance, encoded, terms.profiles)
    parts = np.hstack([terms.trees + np.einsum("ld,wd->lw", terms.topics + topics, addends), lexical])
    # The lexicon also has the words that were not parsed. Such a one is slight if it is so elsewhere.
    slight = {parse.text[start:end].casefold() for start, end in spans[is_slight].tolist()}
    unparsed = np.array([parse.text[start:end].casefold() in slight for start, end in others.tolist()], bool)
    unparsed &= ~np.isin(others[:, 0], spans[:, 0])
    whole = _merged(Division(np.vstack([spans, others]), parts, np.append(is_slight, unparsed)))
    return whole._replace(fields=fields) if fields.size else whole


def _is_slight(word: Word, in_long_text: bool) -> bool:
    """In a long text, "which" and "who" begin clauses, and ask nothing."""
    is_relative = in_long_text and word.tag in ("WDT", "WP")
    return is_function_word(word) or is_relative or bool(PLACEHOLDER.fullmatch(word.lemma))


def _addends(instance: Instance, encoded: Instance) -> Floats:
    """[words, size]: what each word adds to the topic."""
    if "contextual" not in encoded.vectors:  # a student's stay in the parser stage, so these are estimates
        weights = (instance.vectors["words"].astype(np.float32) ** 2).sum(axis=1, keepdims=True)
        estimates: Floats = weights / (weights.sum() or 1) * instance.vectors["sentence"]
        return estimates
    contextual = encoded.vectors["contextual"].astype(np.float32)
    if not instance.parse.argument:
        return contextual * encoded.vectors["sizes"]
    contextual[np.isin(np.arange(len(contextual)), instance.parse.focus(), invert=True)] = 0
    return contextual / (np.linalg.norm(contextual.sum(axis=0)) or 1)


def _merged(division: Division) -> Division:
    """The parser and the lexicon divide a text differently. Words that overlap become one."""
    order = np.argsort(division.spans[:, 0], kind="stable")
    starts, ends = division.spans[order, 0], np.maximum.accumulate(division.spans[order, 1])
    firsts = np.flatnonzero(np.append(True, starts[1:] >= ends[:-1]))
    return Division(
        np.column_stack([starts[firsts], np.maximum.reduceat(ends, firsts)]),
        np.add.reduceat(division.parts[:, order], firsts, axis=1),
        np.logical_or.reduceat(division.is_slight[order], firsts),
    )


def carrying(division: Division, text: str) -> tuple[Ints, Floats]:
    """The `words` and `parts` of `Neighbours`. A word is ranked by the sum over its occurrences."""
    numbers: dict[str, int] = {}
    kinds = [
        numbers.setdefault(text[start:end].casefold(), len(numbers)) for start, end in division.spans.tolist()
    ]
    parts, most = (
        division.parts.astype(np.float32, copy=False),
        MOST_OF_LONG if len(kinds) > LONG_WORDS else MOST,
    )
    return _carrying(parts, np.array(kinds), division.is_slight, division.spans, most)


@compiled
def _carrying(parts: Floats, kinds: Ints, is_slight: Bools, spans: Ints, most: int) -> tuple[Ints, Floats]:
    landmarks, places = _shown(parts, kinds, is_slight & (not is_slight.all()), spans, most).nonzero()
    words, own = np.empty((len(places), 3), np.int32), np.empty(len(places), np.float32)
    for n, i in enumerate(places):
        words[n, 0], words[n, 1], words[n, 2], own[n] = (
            landmarks[n],
            spans[i, 0],
            spans[i, 1],
            parts[landmarks[n], i],
        )
    return words, own


@compiled
def _shown(parts: Floats, kinds: Ints, is_slight: Bools, spans: Ints, most: int) -> Bools:
    shown = np.zeros(parts.shape, np.bool_)
    for k in range(len(parts)):
        sums = np.zeros(len(kinds))
        for i, kind in enumerate(kinds):
            sums[kind] += 0 if is_slight[i] else parts[k, i]
        chosen, floor = np.zeros(len(kinds), np.bool_), max(SMALLEST * sums.max(), 1e-4)
        for _ in range(most):
            best = sums.argmax()
            chosen[best] |= sums[best] >= floor
            sums[best] = 0
        for i, kind in enumerate(kinds):
            shown[k, i] = chosen[kind] and not is_slight[i]
        for i in range(1, len(kinds) - 1 if most > MOST else 0):  # as in "pay by card"
            is_between = spans[i + 1, 0] - spans[i - 1, 1] <= spans[i, 1] - spans[i, 0] + 2
            shown[k, i] |= is_slight[i] and is_between and shown[k, i - 1] and shown[k, i + 1]
    return shown
