"""Guessing the labels of many texts from those of a few, and from the labels' names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints, unit
from likewise.labelling.graph import Graph, centred
from likewise.sparse.centres import Centres

SHARPNESS = 20  # of a softmax over cosines
REACH, ROUNDS = 0.9, 10
PASSES = 3
FEW = 10  # names, whose own mean would be no fair centre
TRUST = 0.6  # of the labelled texts, beside the nearness of every text to the labels' centres


class Known(NamedTuple):
    """Labelled texts."""

    vectors: Floats  # [texts, size]
    classes: Ints
    is_example: Bools  # and not a label's name or description


class Guesser:
    def __init__(self, known: Known, pile: Floats) -> None:
        """The examples are among the graph's points. Names are not, since no text is written like one."""
        self._known, self._width = known, int(known.classes.max()) + 1
        self._points, self._mean = (
            centred(np.vstack([known.vectors[known.is_example], pile])),
            pile.mean(axis=0),
        )
        self._graph = Graph(self._points)

    def __call__(self, without: Sequence[int] = ()) -> Floats:
        """The pile's probabilities [texts, labels], as if these known texts had no label."""
        known = self._known
        labels = np.eye(self._width, dtype=np.float32)[known.classes]
        labels[list(without)] = 0
        given, count = labels[known.is_example], int(known.is_example.sum())
        points, names = self._points, np.zeros((self._width, self._points.shape[1]), np.float32)
        if count < len(labels):
            own = known.vectors[~known.is_example]
            names = unit(
                labels[~known.is_example].T @ (own - (own.mean(axis=0) if len(own) > FEW else self._mean))
            )
        centres = given.T @ points[:count] + names
        for _ in range(PASSES):
            seeds = (1 - TRUST) * _balanced(np.exp(SHARPNESS * points @ unit(centres).T))
            seeds[:count] += TRUST * len(seeds) / max(given.sum(), 1) * given
            guesses = _balanced(self._graph.spread(seeds, REACH, ROUNDS) ** 2)
            # The guesses show what varies within a label, and so what the next pass can disregard.
            members = guesses == guesses.max(axis=1, keepdims=True)
            space = Centres.of(self._points, members)
            points = unit((self._points - space.mean) @ space.whitening.T)
            centres = unit(guesses.T @ points) + unit(names @ space.whitening.T)
        return guesses[count:]


def _balanced(scores: Floats) -> Floats:
    """As probabilities, and most of the way to labels of one size. A vague name would otherwise take all."""
    probabilities = scores / scores.sum(axis=1, keepdims=True)
    probabilities /= (probabilities.sum(axis=0) + 1) ** 0.7
    shares: Floats = probabilities / probabilities.sum(axis=1, keepdims=True)
    return shares
