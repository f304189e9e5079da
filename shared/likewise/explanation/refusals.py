"""Whether a text refuses the very thing that its label stands for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from likewise.text.parse import Parse
from likewise.text.refusals import refused_words

# The share of the grounds that must lie within the refusal of an action, and within that of a thing. The
# second often comes with its remedy: "I don't want it, so take it back".
REFUSED, UNWANTED = 0.5, 0.9
REFUSING_TOO = 0.25  # the share of the evidence that makes a refusal what the label is about
WISHES = frozenset({"want", "need", "wish", "like", "have", "do", "be", "wollen", "mögen", "brauchen"})


class Grounds(NamedTuple):
    """What a label rests on, each part with its weight."""

    landmarks: Mapping[int, float]
    words: Mapping[int, float]  # of the text


def refuses(parse: Parse, refused: set[int], grounds: Grounds, landmarks: Sequence[Parse]) -> bool:
    """`refused` are the text's words that stand in a refusal."""
    if _share(grounds.words, refused) < (REFUSED if _verbs(parse, refused) else UNWANTED):
        return False
    theirs = {i: refused_words(landmarks[i]) for i in grounds.landmarks}
    if _share(grounds.landmarks, {i for i, words in theirs.items() if words}) < REFUSING_TOO:
        return True
    # "I don't want to cancel" is no kin of "I don't want it, so cancel it".
    asked, turned_down = set[str](), set[str]()
    for i, words in theirs.items():
        asked |= _verbs(landmarks[i], set(range(len(landmarks[i].words))) - words)
        turned_down |= _verbs(landmarks[i], words)
    return bool(_verbs(parse, refused) & (asked - turned_down))


def _share(weights: Mapping[int, float], some: set[int]) -> float:
    return sum(weight for i, weight in weights.items() if i in some) / (sum(weights.values()) or 1)


def _verbs(parse: Parse, words: set[int]) -> set[str]:
    return {parse.words[i].lemma for i in words if parse.words[i].tag.startswith(("VB", "VV"))} - WISHES
