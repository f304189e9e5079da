"""The landmarks that their own neighbours outvote."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Floats
from likewise.kernels.values import ACTIVE
from likewise.model.folder import Model
from likewise.teaching.jury import Jury


class Suspect(NamedTuple):
    landmark: int
    voted: str  # the label that its neighbours give it
    nearest: int  # the landmark among them that is most like it
    doubt: float


def suspects(model: Model, among: Sequence[int] | None = None) -> list[Suspect]:
    """The likeliest mislabels first."""
    jury, records, found = Jury(model), model.landmarks, []
    sizes = Counter(label for one in records for label in one.every_label)
    among = range(len(records)) if among is None else among
    for i, (scores, peers) in zip(among, jury.vote_on(np.array(among)), strict=True):
        voted, own = jury.label_of(scores), records[i]
        # A label's only landmark is bound to be outvoted, which says nothing.
        if voted != own.label and all(sizes[label] > 1 for label in own.every_label):
            voters = peers.landmarks.tolist()
            nearest = next((j for j in voters if records[j].label == voted), voters[0])
            found.append(Suspect(i, voted, nearest, round(_doubt(jury, i, scores), 4)))
    return sorted(found, key=lambda one: -one.doubt)


def _doubt(jury: Jury, i: int, scores: Floats) -> float:
    """How much nearer its neighbours are than its own label's nearest landmarks.

    The vote alone would not do: it is unanimous against a wrong label, but also against many a hard example.
    With several labels it is the greatest gap between a label's score and whether the landmark has it.
    """
    classes = jury.model.landmark_classes
    if classes.ndim == 2:
        return float(np.abs(scores - classes[i]).max())
    nearness = np.delete(jury.keys @ jury.keys[i], i)
    own = np.sort(nearness[np.delete(classes, i) == classes[i]])[-ACTIVE:]
    return float(np.sort(nearness)[-len(own) :].mean() - own.mean())
