"""How a text is like each of its neighbours: the words that carry that, two passages, and pairs of words."""

import bisect
import functools
import itertools
import operator
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from likewise.core.messages import Span
from likewise.explanation.citing import Json
from likewise.explanation.explainer import REMEMBERED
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

Carrier: TypeAlias = tuple[int, int, float]  # a word's start, its end, and its part


class _Landmark(NamedTuple):
    """What citing a landmark needs of its parse, whatever the text."""

    parse: Parse
    passages: dict[range, Span]  # by each sentence's words
    stems: list[str]


class Likenesses:
    def __init__(self, landmarks: Sequence[Parse]) -> None:
        self._landmark = functools.lru_cache(REMEMBERED)(lambda number: _prepared(landmarks[number]))

    def __call__(self, parse: Parse, found: Neighbours) -> Iterator[Likeness]:
        words, passages, numbers = parse.words, _passages_of(parse), found.landmarks.tolist()
        carriers: list[list[Carrier]] = [[] for _ in numbers]
        for (k, start, end), part in zip(found.words.tolist(), found.parts.tolist(), strict=True):
            carriers[k].append((start, end, part))
        positions = {word.start: i for i, word in enumerate(words) if not is_function_word(word)}
        pairs, akin = found.pairs.tolist(), found.akin.tolist()
        for k, other in enumerate(map(self._landmark, numbers)):
            parts = {positions[start]: part for start, _, part in carriers[k] if start in positions}
            partners = _partners(parse, parts, other)
            for i, j in itertools.compress(pairs[k], akin[k] if akin else ()):
                if i in parts:
                    partners.setdefault(i, []).append(j)
            own, theirs = _best_pair([*passages], [*other.passages], parts, partners, pairs[k][0])
            if akin:
                paired = _paired(parse, parts, partners, own, theirs)
                matches = as_matches(paired, [parts[i] for i, _ in paired], parse, other.parse)
            else:  # of a command, whose topic is learned, and so is no sum over its words
                matches = as_matches(pairs[k], found.contributions[k].tolist(), parse, other.parse)
            yield Likeness(matches, _phrases(parse.text, carriers[k]), passages[own], other.passages[theirs])


def _passages_of(parse: Parse) -> dict[range, Span]:
    return {one: passage_of(parse, one) for one in sentences(parse)}


def _prepared(parse: Parse) -> _Landmark:
    return _Landmark(parse, _passages_of(parse), [sys.intern(word.lemma[:STEM]) for word in parse.words])


def _partners(parse: Parse, some: Iterable[int], other: _Landmark) -> dict[int, list[int]]:
    """For some of the text's words, the landmark's with their stem, as "deliver" has that of "delivery"."""
    partners: dict[int, list[int]] = {}
    for i in some:
        own, j = parse.words[i].lemma, -1
        for _ in range(other.stems.count(stem := own[:STEM])):
            theirs = other.parse.words[j := other.stems.index(stem, j + 1)].lemma
            if own.startswith(theirs) or theirs.startswith(own):
                partners.setdefault(i, []).append(j)
    return partners


def _best_pair(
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
    for i in parts:
        for j in partners.get(i, ()):
            answered[sentence_of(j)].add(i)
    carried = {one: sum(part for i, part in parts.items() if i in one) for one in own}

    def merit(pair: tuple[range, range]) -> tuple[float, int]:
        a, b = pair
        weight = OWN * carried[a] + sum(parts[i] * (SHARED if i in a else THEIRS) for i in answered[b])
        size = (len(a) + PADDING) * (len(b) + PADDING if answered[b] else 3 * PADDING)
        return weight / size**0.25, (closest[0] in a) + (closest[1] in b)

    return max(itertools.product(own, dict.fromkeys([*answered, sentence_of(closest[1])])), key=merit)


def _paired(
    parse: Parse, parts: Mapping[int, float], partners: Mapping[int, list[int]], own: range, theirs: range
) -> list[tuple[int, int]]:
    """Within the two sentences. Each of the text's lemmas, and of the landmark's words, is in one pair."""
    pairs: dict[str, tuple[int, int]] = {}
    taken = set()
    for _, i in sorted([(-parts[i], i) for i in partners if i in own]):
        for j in partners[i]:
            if j in theirs and j not in taken and parse.words[i].lemma not in pairs:
                pairs[parse.words[i].lemma] = i, j
                taken.add(j)
    return [*pairs.values()][:PAIRS]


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
