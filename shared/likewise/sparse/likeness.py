"""How a text is like each of its neighbours: the words that carry that, two passages, and pairs of words."""

import bisect
import functools
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from likewise.explanation.citing import Json
from likewise.explanation.matches import Likeness, as_matches
from likewise.explanation.passages import passage_of, readable, sentences
from likewise.kernels.word_pairs import PAIRS
from likewise.sparse.function_words import is_function_word
from likewise.sparse.payloads import Neighbours
from likewise.text.parse import Parse

MOST_PHRASES, SHORT = 10, 120  # the second in characters
STEM = 6  # characters
PADDING = 12  # words that each sentence is taken to have besides, or a bare name would be the best passage
# What a word counts for in choosing two passages: in both, only in the text's, or only in the landmark's.
SHARED, OWN, THEIRS = 1.0, 0.3, 0.1
REMEMBERED = 20_000  # landmarks

Carrier: TypeAlias = tuple[int, int, float]  # a word's start, its end, and its part


class _Landmark(NamedTuple):
    """What citing a landmark needs of its parse, whatever the text."""

    parse: Parse
    sentences: list[range]
    stems: list[str]


class Likenesses:
    def __init__(self, landmarks: Sequence[Parse]) -> None:
        self._landmark = functools.lru_cache(REMEMBERED)(lambda number: _prepared(landmarks[number]))

    def __call__(self, parse: Parse, found: Neighbours, wanted: Iterable[int]) -> Iterator[Likeness]:
        """With the landmarks at the `wanted` positions among the neighbours."""
        words, own_sentences, numbers = parse.words, sentences(parse), found.landmarks.tolist()
        carriers: list[list[Carrier]] = [[] for _ in numbers]
        for (k, start, end), part in zip(found.words.tolist(), found.parts.tolist(), strict=True):
            carriers[k].append((start, end, part))
        positions = {word.start: i for i, word in enumerate(words) if not is_function_word(word)}
        pairs, akin = found.pairs.tolist(), found.akin.tolist()
        for k in wanted:
            other = self._landmark(numbers[k])
            parts = {positions[start]: part for start, _, part in carriers[k] if start in positions}
            partners = {i: _partners(words[i].lemma, other) for i in parts}
            for i, j in itertools.compress(pairs[k], akin[k] if akin else ()):
                partners.get(i, []).append(j)
            own, theirs = _passages(own_sentences, other.sentences, parts, partners, pairs[k][0])
            if akin:
                ranked = sorted([(-parts[i], i) for i in parts if partners[i] and i in own])
                paired = _paired({i: words[i].lemma for _, i in ranked}, partners, theirs)
                matches = as_matches(paired, [parts[i] for i, _ in paired], parse, other.parse)
            else:  # of a command, whose topic is learned, and so is no sum over its words
                matches = as_matches(pairs[k], found.contributions[k].tolist(), parse, other.parse)
            phrases = _phrases(parse.text, carriers[k])
            yield Likeness(matches, phrases, passage_of(parse, own), passage_of(other.parse, theirs))


def _prepared(parse: Parse) -> _Landmark:
    return _Landmark(parse, sentences(parse), [sys.intern(word.lemma[:STEM]) for word in parse.words])


def _partners(lemma: str, other: _Landmark) -> list[int]:
    """The landmark's words that have this one's stem, as "deliver" has that of "delivery"."""
    if (stem := lemma[:STEM]) not in other.stems:
        return []
    words = other.parse.words
    return [
        j
        for j, theirs in enumerate(other.stems)
        if theirs == stem and (lemma.startswith(words[j].lemma) or words[j].lemma.startswith(lemma))
    ]


def _passages(
    own: Sequence[range],
    theirs: Sequence[range],
    parts: Mapping[int, float],
    partners: Mapping[int, list[int]],
    closest: Sequence[int],
) -> tuple[range, range]:
    """The sentences whose words carry most for their length. The tree kernel's `closest` pair breaks ties."""
    if len(own) == len(theirs) == 1:
        return own[0], theirs[0]

    def sentence_of(word: int) -> range:
        return theirs[bisect.bisect(theirs, word, key=lambda one: one.start) - 1]

    answered: dict[range, set[int]] = defaultdict(set)  # the text's words that have a partner in each
    for i, others in partners.items():
        for j in others:
            answered[sentence_of(j)].add(i)
    carried = {one: sum(part for i, part in parts.items() if i in one) for one in own}

    def merit(pair: tuple[range, range]) -> tuple[float, int]:
        a, b = pair
        weight = OWN * carried[a] + sum(parts[i] * (SHARED if i in a else THEIRS) for i in answered[b])
        size = (len(a) + PADDING) * (len(b) + PADDING if answered[b] else 3 * PADDING)
        return weight / size**0.25, (closest[0] in a) + (closest[1] in b)

    return max(itertools.product(own, dict.fromkeys([*answered, sentence_of(closest[1])])), key=merit)


def _paired(
    lemmas: Mapping[int, str], partners: Mapping[int, list[int]], sentence: range
) -> list[tuple[int, int]]:
    """Each of the text's lemmas, and each word of the landmark's sentence, is in one pair at most."""
    taken: dict[int, int] = {}
    seen = set()
    for i, lemma in lemmas.items():
        if lemma not in seen and (free := [j for j in partners[i] if j in sentence and j not in taken]):
            taken[free[0]] = i
            seen.add(lemma)
    return [(i, j) for j, i in taken.items()][:PAIRS]


def _phrases(text: str, carriers: Sequence[Carrier]) -> list[Json]:
    """Neighbouring words make a phrase, except in a short text, where that would be all of it."""
    joints = ("", " ", "-") if len(text) > SHORT else ("", "-")
    runs: list[Carrier] = []
    for start, end, part in carriers:
        if runs and text[runs[-1][1] : start] in joints:
            start, _, before = runs.pop()
            part += before
        runs.append((start, end, part))
    phrases: dict[str, Json] = {}
    for start, end, part in runs:
        if phrase := phrases.get(key := (own := text[start:end]).casefold()):
            phrase["spans"].append((start, end))
            phrase["contribution"] += part
        else:
            phrases[key] = {"text": readable(own), "spans": [(start, end)], "contribution": part}
    ranked = sorted(phrases.values(), key=operator.itemgetter("contribution"), reverse=True)
    shown = [one for one in ranked[:MOST_PHRASES] if one["contribution"] > 0]
    for one in shown:
        one["contribution"] = round(one["contribution"] * 1e4) / 1e4
    return shown
