"""What the stages of a sparse model pass to each other."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints

ACTIVE = 5
UNSET = np.empty(0, np.float32)


class Neighbours(NamedTuple):
    """The active landmarks, the nearest first, and up to two more that have no say.

    Those are the nearest of another label, where the active ones agree, and of a label that was asked about.
    """

    landmarks: Ints  # int32 [k]
    similarities: Floats  # float32 [k]
    gram: Floats  # float32 [active, active]: the kernel values among the active ones
    pairs: Ints  # int32 [k, pairs, 2]: a word of the text, and one of the landmark
    contributions: Floats  # float32 [k, pairs]: each pair's part of the tree kernel, or 0 for no pair
    margins: Floats = UNSET  # [active]: how clearly the text's topic is that of each one's label
    closeness: Floats = UNSET  # [active]: the cosine of the text's topic with each one's
    requests: Ints = np.empty(0, np.int32)  # if the text asks for several things, a landmark for each
    belonging: Floats = UNSET  # [active]: below 0 if the text lies further outside the domain than each
    # The words of the text that carry the similarities, as in sparse/division.py. Commands have none.
    words: Ints = np.empty((0, 3), np.int32)  # [words, 3]: a position among the landmarks, a start, an end
    parts: Floats = UNSET  # [words]: of that landmark's similarity
    akin: Bools = np.empty((0, 0), bool)  # [k, pairs]: whether the pair's two words mean much the same
    field_parts: Floats = UNSET  # [k, features]: the fields' parts of the lexical term
    lack: Floats = UNSET  # [k]: how far each one's label relies on fields that the text lacks


class Vote(NamedTuple):
    neighbours: Neighbours
    probabilities: Floats  # float32 [labels]
    alpha: Floats  # float32 [ACTIVE]: the Nyström layer's output, a weight for each active landmark
    coverage: Floats  # float32 [1]: cᵀα, how much of the text they account for

    @property
    def nearest(self) -> float:
        """The similarity of the nearest landmark."""
        return float(self.neighbours.similarities.max())

    def signs(self, label_matrix: Bools, label: int) -> dict[str, float]:
        """What speaks for this label. `label_matrix` is that of all the landmarks."""
        found, shares = self.neighbours, self.shares
        carried = label_matrix[found.landmarks, label].tolist()
        votes = [share * has_label for share, has_label in zip(shares, carried, strict=True)]
        signs = {"coverage": math.log(max(self.coverage[0], 1e-9)), "share": sum(votes)}
        weightiest = votes.index(max(votes))
        if len(found.margins):
            signs["margin"] = found.margins.item(weightiest)
        if len(found.closeness):
            signs["closeness"] = max([0.0, *itertools.compress(found.closeness.tolist(), votes)])
        if len(found.belonging):
            signs["belonging"] = found.belonging.item(weightiest)
        if len(found.lack):
            signs["completeness"] = -float(found.lack @ votes) / max(signs["share"], 1e-9)
        return signs

    @property
    def shares(self) -> list[float]:
        """[neighbours]. Relevance propagation is exact here: a label's score is its landmarks' sum of α."""
        total = sum(alpha := self.alpha.tolist()[: len(self.neighbours.gram)])
        silent = [0.0] * (len(self.neighbours.landmarks) - len(alpha))
        return [round(one / total * 1e6) / 1e6 for one in alpha] + silent
