"""The active landmarks of a text with several labels, compiled.

The five nearest would often share a label that the text lacks, and lack one that it has. So after the
nearest, each is the one most like what those before it leave unaccounted for (orthogonal matching pursuit).
"""

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints
from likewise.kernels.compiler import compiled
from likewise.sparse.payloads import ACTIVE
from likewise.sparse.search.neighbours import (
    NOT_ASKED,
    Found,
    Met,
    Texts,
    add_nearest,
    described,
    highest,
    kernel,
    meet,
)

SWEEPS = 20  # of coordinate descent. It only guides the choice: the network solves for α exactly


@compiled
def find_cover(
    texts: Texts,
    which: Ints,
    scores: Floats,
    about: Ints,
    landmarks: Texts,
    carried: Bools,
    shortlist: int,
    nystrom: Floats,
) -> list[Found]:
    """As `find_neighbours`. `carried` is [landmarks, labels], and `nystrom` holds the layer's β and ridge."""
    found, labelled = [], np.zeros(len(carried), np.bool_)
    for j in range(len(carried)):
        labelled[j] = carried[j].any()
    for n, i in enumerate(which):
        met = meet(texts, i, landmarks, highest(scores[n], shortlist))
        kept = _pursue(landmarks, met, nystrom[0], nystrom[1])
        active = len(kept)
        add_nearest(texts, i, landmarks, scores[n], labelled, kept, met)  # for a best guess
        if about[n] != NOT_ASKED:
            add_nearest(texts, i, landmarks, scores[n], carried[:, about[n]].copy(), kept, met)
        found.append(described(texts.trees, i, landmarks, kept, active))
    return found


@compiled
def _pursue(landmarks: Texts, met: list[Met], beta: float, ridge: float) -> list[Met]:
    listed = [j for j, _, _ in met]
    residual, w = np.empty(len(listed)), np.empty((ACTIVE, len(listed)))
    for m, (_, value, _) in enumerate(met):
        residual[m] = np.exp(beta * (value - 1))
    chosen, alpha = [0], np.zeros(ACTIVE)
    while len(chosen) < min(ACTIVE, len(listed)):
        for m, j in enumerate(listed):
            w[len(chosen) - 1, m] = np.exp(
                beta * (kernel(landmarks, listed[chosen[-1]], landmarks, j)[0] - 1)
            )
        w[len(chosen) - 1, chosen[-1]] += ridge
        for _ in range(SWEEPS):
            for k, own in enumerate(chosen):
                step = max(residual[own] / w[k, own], -alpha[k])
                alpha[k] += step
                for m in range(len(listed)):
                    residual[m] -= step * w[k, m]
        best = -1
        for m in range(len(listed)):
            if m not in chosen and (best < 0 or residual[m] > residual[best]):
                best = m
        chosen.append(best)
    return [met[m] for m in chosen]
