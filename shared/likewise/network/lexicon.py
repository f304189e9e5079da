"""The kernel's lexical term: a text's words and their spelling, weighed by what they say of each label.

A linear map takes a text's TF-IDF features and its topic to its profile, which has an entry for each label.
The term is the cosine of two profiles. Unlike the trees, it sees all that the sender wrote.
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
from likewise.language.cleaning.excerpt import plain
from likewise.language.instance import Instance
from likewise.language.parse import Parse

LEXICON = "lexicon.safetensors"  # its file in a model folder
UNSPACED = "\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: a character is a word
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963]){{1,30}}|[?$€£%]")
SPELLING = (3, 4, 5)  # the lengths of character n-grams


class Counts(NamedTuple):
    """Of one text."""

    keys: Ints  # uint32 [features], sorted: hashes, which are even for words and odd for spellings
    counts: Ints


def count_features(parse: Parse) -> Counts:
    own = plain(parse.excerpt.own) if parse.excerpt else parse.text
    words = WORD.findall(normalize("NFKC", own).casefold())
    pairs = (_key(f"{a} {b}") & ~1 for a, b in itertools.pairwise(words))
    keys = np.fromiter(itertools.chain(pairs, *map(_word_keys, words)), np.uint32)
    distinct, counts = np.unique(keys, return_counts=True)
    return Counts(distinct, counts.astype(np.int32))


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


class Lexicon(NamedTuple):
    keys: Ints  # uint32 [features], sorted
    idf: Floats  # float32 [features]
    weights: Floats  # float16 [features, labels]
    topic_weights: Floats  # float32 [the topic's size, labels]
    bias: Floats  # float32 [labels]
    ceiling: Floats  # float32 [1]: of an entry

    def profiled(self, instance: Instance) -> Instance:
        """With its "profile", whose last entry stands for having no label."""
        places, values = tf_idf(count_features(instance.parse), self.keys, self.idf)
        topic = instance.vectors["sentence"][0].astype(np.float32)
        entries = np.einsum("f,fl->l", values, self.weights[places].astype(np.float32)) + self.bias
        entries = (entries + np.einsum("d,dl->l", topic, self.topic_weights)).clip(0, self.ceiling)
        profile = unit(np.append(entries, max(0, 1 - entries.sum())))[None].astype(np.float16)
        return Instance(instance.parse, instance.vectors | {"profile": profile}, instance.cut)
