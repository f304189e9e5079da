"""What a model's labels lack, and which of them should be one."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from spacy.util import get_lang_class

from likewise.core.arrays import Floats, Ints
from likewise.core.messages import NONE
from likewise.labelling.clusters import SMALLEST, new_clusters
from likewise.labelling.graph import nearest
from likewise.labelling.guesses import Known
from likewise.labelling.vectors import known_to, prose_of
from likewise.model.folder import Model
from likewise.privacy.origins import text_key
from likewise.sparse.lexicon import UNSPACED

WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W\d_{UNSPACED}]{{3,30}}+(?!['\u2019]t)")
NAME_WORDS, COPIES = 3, SMALLEST  # the second: the repeats of a text that count towards a group
STEM = 4  # characters
CLEAR = 2  # standard errors
MIXED, PEERS = 0.7, 5  # the share of the mixing that two halves of one label would show; and neighbours


class Group(BaseModel):
    name: str = Field(description="Its most telling words")
    size: int = Field(description="Its texts, with their repeats")
    trend: Literal["rising", "steady", "falling"] = Field(description="From the first half of the traffic")
    nearest: str = Field(description="The label that is most like it")
    texts: list[str] = Field(description="Its different texts, the most typical first")
    positions: list[int] = Field(exclude=True)  # of the last occurrence of each


class Overlap(BaseModel):
    labels: tuple[str, str]
    mixing: float = Field(description="About 1 if nothing tells their examples apart")


class Discovery(BaseModel):
    groups: list[Group] = Field(description="The likeliest new label first")
    overlaps: list[Overlap]


def discover(texts: Sequence[str], vectors: Floats, model: Model) -> Discovery:
    """`texts` are in the order of their arrival, and `vectors` are their sentence vectors."""
    known, labels, repeats = known_to(model), [*model.labels, NONE], defaultdict[str, list[int]](list)
    keys, stop_words = [*map(text_key, texts)], _stop_words(model.config.language)
    for i, key in enumerate(keys):
        repeats[key].append(i)
    counted = np.array([i for own in repeats.values() for i in own[:COPIES]], int)
    words = {key: set(WORD.findall(prose_of(texts[own[0]]).casefold())) for key, own in repeats.items()}
    everywhere, groups = Counter(word for own in words.values() for word in own), []
    for cluster in new_clusters(vectors[counted], known) if texts else ():
        members = [*dict.fromkeys(keys[i] for i in counted[cluster.members])]
        arrivals = np.concatenate([repeats[key] for key in members])
        groups.append(
            Group(
                name=_name([words[key] for key in members], everywhere, len(words), stop_words)
                or texts[arrivals[0]][:40],
                size=len(arrivals),
                trend=_trend(arrivals, len(texts)),
                nearest=labels[cluster.nearest],
                texts=[texts[repeats[key][-1]] for key in members],
                positions=[repeats[key][-1] for key in members],
            )
        )
    return Discovery(groups=groups, overlaps=overlaps(known, labels))


def _stop_words(language: str) -> set[str]:
    try:
        return set(get_lang_class(language).Defaults.stop_words)
    except ImportError:  # a mix, or a language that spaCy lacks
        return _stop_words("en")


def _name(own: Sequence[set[str]], everywhere: Counter[str], count: int, stop_words: set[str]) -> str:
    """The words that many of its texts have, and few others."""
    shares = {word: n / len(own) for word, n in Counter(word for one in own for word in one).items()}
    merits = {
        word: share * math.log(share * (count + 1) / everywhere[word]) for word, share in shares.items()
    }
    by_stem = dict[str, str]()  # one of "refund" and "refunds"
    for word in sorted(merits.keys() - stop_words, key=lambda word: (-merits[word], word)):
        by_stem.setdefault(word[:STEM], word)
    best = [*by_stem.values()][:NAME_WORDS]
    return " ".join(word for word in best if merits[word] >= merits[best[0]] / 2)


def _trend(arrivals: Ints, count: int) -> Literal["rising", "steady", "falling"]:
    surplus = np.sign(arrivals - (count - 1) / 2).sum() / len(arrivals) ** 0.5
    return "rising" if surplus >= CLEAR else "falling" if surplus <= -CLEAR else "steady"


def overlaps(known: Known, labels: Sequence[str]) -> list[Overlap]:
    """The pairs of labels whose examples have each other as neighbours about as often as their own."""
    vectors, classes = known.vectors[known.is_example], known.classes[known.is_example]
    if len(vectors) <= PEERS:
        return []
    met = np.zeros((len(labels), len(labels)))
    np.add.at(met, (classes[:, None], classes[nearest(vectors, vectors, PEERS + 1)[0][:, 1:]]), 1)
    sizes = np.bincount(classes, minlength=len(labels))
    # Of the neighbours that lie in either label, the other would have its share of the two.
    expected = (met + met.diagonal()[:, None]) * sizes / (sizes + sizes[:, None] - 1).clip(min=1)
    ratios = met / expected.clip(min=2 * PEERS)
    mixing = np.triu(np.minimum(ratios, ratios.T), 1)
    pairs = sorted(np.argwhere(mixing >= MIXED).tolist(), key=lambda pair: -mixing[*pair])
    return [Overlap(labels=(labels[a], labels[b]), mixing=round(mixing[a, b], 2)) for a, b in pairs]
