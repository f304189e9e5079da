"""The kernel's lexical term: a text's words and their spelling, weighed by what they say of each label.

A linear map takes a text's TF-IDF features, its topic and its fields to its profile, which has an entry for
each label and each parent. The term is the cosine of two profiles. Unlike the trees, it sees all that
the sender wrote.

A topic blurs the several things that a text may ask for. So with several labels the map also takes how near
the text's words come to each of some anchors, which are typical words' vectors.
"""

import functools
import itertools
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from likewise.core.arrays import Floats, Ints, unit
from likewise.core.messages import Span
from likewise.sparse.fields import features_of
from likewise.text.cleaning.excerpt import ENTITY, TAG, plain
from likewise.text.instance import Instance
from likewise.text.parse import Parse

UNSPACED = "\u0e00-\u0e7f\u3041-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese: a character is a word
EMOJI = "\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff"
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963]){{1,30}}|[?$€£%{EMOJI}]")
SPELLING = (3, 4, 5)  # the lengths of character n-grams
LONGEST_SUBJECT = 120  # characters


class Counts(NamedTuple):
    """Of one text."""

    keys: Ints  # uint32 [features], sorted: hashes, which are even for words and odd for spellings
    counts: Ints


def count_features(parse: Parse, subject: int = 1) -> Counts:
    """A short first line of several is taken for a subject, and counted `subject` times."""
    own = plain(_own(parse))
    repeated = _keys(_subject(own)).repeat(subject - 1)
    distinct, counts = np.unique(np.concatenate([_keys(own), repeated]), return_counts=True)
    return Counts(distinct, counts.astype(np.int32))


def _own(parse: Parse) -> str:
    return parse.excerpt.own if parse.excerpt else parse.text


def _subject(text: str) -> str:
    first, _, rest = text.strip().partition("\n")
    return first if rest and len(first) <= LONGEST_SUBJECT else ""


def _folded(text: str) -> str:
    return normalize("NFKC", text).casefold()


def _keys(text: str) -> Ints:
    return _keys_of(WORD.findall(_folded(text)))


def _keys_of(words: list[str]) -> Ints:
    """Those of the pairs, and then of each word."""
    pairs = (_key(f"{a} {b}") & ~1 for a, b in itertools.pairwise(words))
    return np.fromiter(itertools.chain(pairs, *map(_word_keys, words)), np.uint32)


def _placed_words(own: str) -> Iterator[tuple[str, Span]]:
    for run in re.finditer(r"\S+", own):
        folded = _folded(plain(run[0]))
        # Where each of its characters stood. Folding seldom changes a length, and the ends are then guesses.
        places = [i for i in range(*run.span()) if own[i] not in (TAG, ENTITY)]
        for word in WORD.finditer(folded):
            first, last = (places[min(i, len(places) - 1)] for i in (word.start(), word.end() - 1))
            yield word[0], (first, last + 1)


@functools.lru_cache(maxsize=10_000)
def _word_keys(word: str) -> tuple[int, ...]:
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
    field_keys: Ints = np.empty(0, np.uint32)  # the features of sparse/fields.py, sorted
    field_weights: Floats = np.empty((0, 0), np.float32)  # [those, labels]

    def with_only(self, field_keys: Ints) -> "Lexicon":
        kept = np.isin(self.field_keys, field_keys)
        return self._replace(field_keys=self.field_keys[kept], field_weights=self.field_weights[kept])

    def without(self, unwanted: Ints) -> "Lexicon":
        kept = ~np.isin(self.keys, unwanted) | (self.keys == 0)  # 0 stays, so that there always is a key
        return self._replace(keys=self.keys[kept], idf=self.idf[kept], weights=self.weights[kept])

    def profiled(self, instance: Instance, encoded: Instance) -> Instance:
        """With its "profile", whose last entry stands for having no label. `encoded` is the encoder's."""
        profile = unit(self._profile(self._entries(instance, encoded)))[None].astype(np.float16)
        return Instance(instance.parse, instance.vectors | {"profile": profile}, instance.cut)

    def divided(
        self, instance: Instance, encoded: Instance, profiles: Floats
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """The dot product of the text's profile with other `profiles`, divided among what gave it.

        Returns the spans [words, 2] of the text's words, their parts [profiles, words], and the fields' parts
        [profiles, features]. The rest is the dot product of its topic with the last result [profiles, size],
        and what the bias and anchors give.
        """
        entries = self._entries(instance, encoded)
        profile = self._profile(entries)
        # An entry that was clipped is shared in proportion.
        scales = profile[:-1] / np.maximum(entries, 1e-9) / np.linalg.norm(profile)
        worth = (profiles[:, :-1] * scales).astype(np.float32)  # of a unit of each entry
        placed = [*_placed_words(_own(instance.parse))]
        words, spans = (
            [word for word, _ in placed],
            np.array([span for _, span in placed], int).reshape(-1, 2),
        )
        in_subject = len(WORD.findall(_folded(_subject(plain(_own(instance.parse))))))
        parts = self._parts(words, in_subject, worth)
        size = instance.vectors["sentence"].shape[1]
        return (
            spans,
            parts,
            np.einsum("pl,fl->pf", worth, self._of_fields(instance)),
            np.einsum("pl,dl->pd", worth, self.topic_weights[:size]),
        )

    def _parts(self, words: list[str], in_subject: int, worth: Floats) -> Floats:
        """A feature's value is shared among its occurrences, and a pair's between its two words."""
        keys, pairs = _keys_of(words), np.arange(max(len(words) - 1, 0))
        owners = np.arange(len(words)).repeat([len(_word_keys(word)) for word in words])
        firsts, lasts = np.append(pairs, owners), np.append(pairs + 1, owners)
        counts = np.where(lasts < in_subject, self.subject[0], 1)
        distinct, which = np.unique(keys, return_inverse=True)
        totals = np.bincount(which, counts)
        places, values = tf_idf(Counts(distinct, totals), self.keys, self.idf)
        by_key = np.zeros((len(worth), len(distinct)))
        weights = self.weights[places].astype(np.float32)
        by_key[:, distinct.searchsorted(self.keys[places])] = values * np.einsum("pl,fl->pf", worth, weights)
        halves = by_key[:, which] * counts / totals[which] / 2
        return np.array(
            [np.bincount(firsts, own, len(words)) + np.bincount(lasts, own, len(words)) for own in halves]
        )

    def _entries(self, instance: Instance, encoded: Instance) -> Floats:
        places, values = tf_idf(count_features(instance.parse, self.subject[0]), self.keys, self.idf)
        topic = np.append(instance.vectors["sentence"], nearness(encoded, self.anchors))
        of_words = np.einsum("f,fl->l", values, self.weights[places].astype(np.float32))
        entries: Floats = of_words + self.bias + np.einsum("d,dl->l", topic, self.topic_weights)
        return entries + self._of_fields(instance).sum(axis=0) if len(self.field_keys) else entries

    def _of_fields(self, instance: Instance) -> Floats:
        """[features, labels]. A value that is missing, rare or unseen says nothing."""
        (own,) = features_of([instance])
        found = np.zeros((len(own), len(self.bias)), np.float32)
        if len(self.field_keys):
            known = np.isin(own, self.field_keys)
            found[known] = self.field_weights[self.field_keys.searchsorted(own[known])]
        return found

    def _profile(self, entries: Floats) -> Floats:
        clipped = entries.clip(0, self.ceiling)
        return np.append(clipped, max(0, 1 - clipped.sum()))
