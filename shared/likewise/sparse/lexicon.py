"""The kernel's lexical term: a text's words and their spelling, weighed by what they say of each label.

A linear map takes a text's TF-IDF features and its topic to its profile, which has an entry for each label.
The term is the cosine of two profiles. Unlike the trees, it sees all that the sender wrote.

A topic blurs the several things that a text may ask for. So with several labels the map also takes how near
the text's words come to each of some anchors, which are typical words' vectors.
"""

import functools
import itertools
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from likewise.core.arrays import Floats, Ints, unit
from likewise.text.cleaning.excerpt import plain
from likewise.text.instance import Instance
from likewise.text.parse import Parse

UNSPACED = "\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: a character is a word
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963]){{1,30}}|[?$€£%]")
SPELLING = (3, 4, 5)  # the lengths of character n-grams
LONGEST_SUBJECT = 120  # characters


class Counts(NamedTuple):
    """Of one text."""

    keys: Ints  # uint32 [features], sorted: hashes, which are even for words and odd for spellings
    counts: Ints


def count_features(parse: Parse, subject: int = 1) -> Counts:
    """A short first line of several is taken for a subject, and counted `subject` times."""
    own = plain(parse.excerpt.own) if parse.excerpt else parse.text
    first, _, rest = own.strip().partition("\n")
    repeated = _keys(first if rest and len(first) <= LONGEST_SUBJECT else "").repeat(subject - 1)
    distinct, counts = np.unique(np.concatenate([_keys(own), repeated]), return_counts=True)
    return Counts(distinct, counts.astype(np.int32))


def _keys(text: str) -> Ints:
    words = WORD.findall(normalize("NFKC", text).casefold())
    pairs = (_key(f"{a} {b}") & ~1 for a, b in itertools.pairwise(words))
    return np.fromiter(itertools.chain(pairs, *map(_word_keys, words)), np.uint32)


@functools.lru_cache(maxsize=10_000)
def _word_keys(word: str) -> Iterable[int]:
    padded = f"<{word}>"
    grams = (padded[i : i + n] for n in SPELLING for i in range(len(padded) - n + 1))
    return _key(word) & ~1, *(_key(gram) | 1 for gram in grams)


def _key(feature: str) -> int:
    return zlib.crc32(feature.encode(errors="surrogatepass"))


def tf_idf(text: Counts, keys: Ints, idf: Floats) -> tuple[Ints, Floats]:
    """The positions of its features among `keys`, and their values. Words and spellings weigh the same."""
    places = keys.searchsorted(text.keys).clip(max=len(keys) - 1)
    known = keys[places] == text.keys
    values, kinds = (1 + np.log(text.counts[known])) * idf[places[known]], text.keys[known] & 1
    return places[known], (values / np.sqrt(np.bincount(kinds, values**2))[kinds]).astype(np.float32)


def nearness(encoded: Instance, anchors: Floats) -> Floats:
    """[anchors]: the squared cosine of each with the word that is most like it."""
    from likewise.kernels.vectors import linear_kernel  # only now: most users of a model need no compiler

    if not len(anchors):
        return np.empty(0, np.float32)
    found: Floats = linear_kernel(encoded.vectors["contextual"], anchors).max(axis=0, initial=0) ** 2
    return found


class Lexicon(NamedTuple):
    keys: Ints  # uint32 [features], sorted
    idf: Floats  # float32 [features]
    weights: Floats  # float16 [features, labels]
    topic_weights: Floats  # float32 [the topic's size + anchors, labels]
    bias: Floats  # float32 [labels]
    ceiling: Floats  # float32 [1]: of an entry
    subject: Ints = np.ones(1, np.int32)  # [1]: how many times a subject counts
    anchors: Floats = np.empty((0, 0), np.float32)  # [anchors, the encoder's size]

    def without(self, unwanted: Ints) -> "Lexicon":
        kept = ~np.isin(self.keys, unwanted) | (self.keys == 0)  # 0 stays, so that there always is a key
        return self._replace(keys=self.keys[kept], idf=self.idf[kept], weights=self.weights[kept])

    def profiled(self, instance: Instance, encoded: Instance) -> Instance:
        """With its "profile", whose last entry stands for having no label. `encoded` is the encoder's."""
        places, values = tf_idf(count_features(instance.parse, self.subject[0]), self.keys, self.idf)
        topic = np.append(instance.vectors["sentence"], nearness(encoded, self.anchors))
        entries = np.einsum("f,fl->l", values, self.weights[places].astype(np.float32)) + self.bias
        entries = (entries + np.einsum("d,dl->l", topic, self.topic_weights)).clip(0, self.ceiling)
        profile = unit(np.append(entries, max(0, 1 - entries.sum())))[None].astype(np.float16)
        return Instance(instance.parse, instance.vectors | {"profile": profile}, instance.cut)
