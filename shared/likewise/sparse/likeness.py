"""How a text is like each of its neighbours: the words that carry that, two passages, and pairs of words."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from likewise.core.messages import Span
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


class Carrier(NamedTuple):
    start: int
    end: int
    part: float


def likenesses(parse: Parse, found: Neighbours, landmarks: Sequence[Parse]) -> Iterator[Likeness]:
    carriers, own_sentences = defaultdict[int, list[Carrier]](list), sentences(parse)
    for (k, start, end), part in zip(found.words.tolist(), found.parts.tolist(), strict=True):
        carriers[k].append(Carrier(start, end, part))
    positions = {word.start: i for i, word in enumerate(parse.words) if not is_function_word(word)}
    for k, (number, pairs) in enumerate(zip(found.landmarks.tolist(), found.pairs.tolist(), strict=True)):
        other = landmarks[number]
        parts = {positions[one.start]: one.part for one in carriers[k] if one.start in positions}
        partners = _partners(parse, other, parts)
        for i, j in itertools.compress(pairs, found.akin[k].tolist() if found.akin.size else ()):
            partners.get(i, []).append(j)
        own, theirs = _passages(own_sentences, sentences(other), parts, partners, pairs[0])
        if found.akin.size:
            ranked = sorted(parts.keys() & own, key=lambda i: (-parts[i], i))
            paired = _paired({i: parse.words[i].lemma for i in ranked}, partners, theirs)
            matches = as_matches(paired, [parts[i] for i, _ in paired], parse, other)
        else:  # of a command, whose topic is learned, and so is no sum over its words
            matches = as_matches(pairs, found.contributions[k].tolist(), parse, other)
        phrases = _phrases(parse.text, carriers[k])
        yield Likeness(matches, phrases, passage_of(parse, own), passage_of(other, theirs))


def _partners(parse: Parse, other: Parse, parts: Mapping[int, float]) -> dict[int, list[int]]:
    """For each of these words, the landmark's with its stem, as "deliver" has that of "delivery"."""
    by_stem = defaultdict[str, list[tuple[int, str]]](list)
    for j, word in enumerate(other.words):
        by_stem[word.lemma[:STEM]].append((j, word.lemma))
    lemmas = {i: parse.words[i].lemma for i in parts}
    return {
        i: [j for j, theirs in by_stem[own[:STEM]] if own.startswith(theirs) or theirs.startswith(own)]
        for i, own in lemmas.items()
    }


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
    sentence_of = {j: one for one in theirs for j in one}
    answered = defaultdict[range, set[int]](set)  # the text's words that have a partner in each
    for i, others in partners.items():
        for j in others:
            answered[sentence_of[j]].add(i)
    carried = {one: sum(parts[i] for i in parts.keys() & one) for one in own}

    def merit(pair: tuple[range, range]) -> tuple[float, int]:
        a, b = pair
        weight = OWN * carried[a] + sum(parts[i] * (SHARED if i in a else THEIRS) for i in answered[b])
        size = (len(a) + PADDING) * (len(b) + PADDING if answered[b] else 3 * PADDING)
        return weight / size**0.25, (closest[0] in a) + (closest[1] in b)

    return max(itertools.product(own, dict.fromkeys([*answered, sentence_of[closest[1]]])), key=merit)


def _paired(
    lemmas: Mapping[int, str], partners: Mapping[int, list[int]], sentence: range
) -> list[tuple[int, int]]:
    """Each of the text's lemmas, and each word of the landmark's sentence, is in one pair at most."""
    taken, seen = dict[int, int](), set[str]()
    for i, lemma in lemmas.items():
        if lemma not in seen and (free := [j for j in partners[i] if j in sentence and j not in taken]):
            taken[free[0]] = i
            seen.add(lemma)
    return [(i, j) for j, i in taken.items()][:PAIRS]


def _phrases(text: str, carriers: Sequence[Carrier]) -> list[Json]:
    """Neighbouring words make a phrase, except in a short text, where that would be all of it."""
    runs, joints = list[list[Carrier]](), ("", " ", "-") if len(text) > SHORT else ("", "-")
    for one in carriers:
        if not runs or text[runs[-1][-1].end : one.start] not in joints:
            runs.append([])
        runs[-1].append(one)
    spans, parts = defaultdict[str, list[Span]](list), defaultdict[str, float](float)
    for run in runs:
        spans[key := text[run[0].start : run[-1].end].casefold()].append((run[0].start, run[-1].end))
        parts[key] += sum(one.part for one in run)
    return [
        {
            "text": readable(text[slice(*spans[key][0])]),
            "spans": spans[key],
            "contribution": round(parts[key] * 1e4) / 1e4,
        }
        for key in sorted(parts, key=lambda key: -parts[key])[:MOST_PHRASES]
        if parts[key] > 0
    ]
