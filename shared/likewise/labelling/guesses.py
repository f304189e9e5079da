"""Guessing the labels of many texts from those of a few, and from the labels' names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Bools, Floats, Ints, unit
from likewise.labelling.graph import Graph, centred, nearest
from likewise.sparse.centres import Centres

SHARPNESS = 20  # of a softmax over cosines
REACH, ROUNDS = 0.9, 10
PASSES = 3
FEW = 10  # names, whose own mean would be no fair centre
TRUST = 0.6  # of the labelled texts, beside the nearness of every text to the labels' centres
VAGUENESS = 0.2  # the variance of the labels' log sizes that is put down to some names being vaguer
FAR = 0.35  # a cosine. A text that is no nearer to its label's name or examples probably fits no label
ODD = 0.1  # the share of a label's own examples that would be taken for such texts


class Known(NamedTuple):
    """Labelled texts."""

    vectors: Floats  # [texts, size]
    classes: Ints
    is_example: Bools  # and not a label's name or description

    def without(self, positions: Sequence[int]) -> "Known":
        kept = np.setdiff1d(np.arange(len(self.classes)), positions)
        return Known(self.vectors[kept], self.classes[kept], self.is_example[kept])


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
        sizes = _sizes(np.exp(SHARPNESS * points @ unit(centres).T))
        for _ in range(PASSES):
            seeds = (1 - TRUST) * _scaled(np.exp(SHARPNESS * points @ unit(centres).T), sizes)
            seeds[:count] += TRUST * len(seeds) / max(given.sum(), 1) * given
            guesses = _scaled(self._graph.spread(seeds, REACH, ROUNDS) ** 2, sizes)
            # The guesses show what varies within a label, and so what the next pass can disregard.
            members = guesses == guesses.max(axis=1, keepdims=True)
            space = Centres.of(self._points, members)
            points = unit((self._points - space.mean) @ space.whitening.T)
            centres = unit(guesses.T @ points) + unit(names @ space.whitening.T)
        return guesses[count:]


def are_near(known: Known, pile: Floats, classes: Ints) -> Bools:
    """Which texts are about as near to the label guessed for them as its examples are to each other."""
    cosines, usual = np.zeros(len(pile)), list[float]()
    for label in np.unique(known.classes):
        own, guessed = known.vectors[members := known.classes == label], classes == label
        if guessed.any():
            cosines[guessed] = nearest(pile[guessed], own, 1)[1][:, 0]
        if len(own) > 1:
            usual += nearest(own, own, 2)[1][known.is_example[members], 1].tolist()
    return cosines >= max(FAR, np.quantile(usual or [0], ODD))


def _sizes(scores: Floats) -> Floats:
    """The labels' relative sizes. A vague name takes too many texts, so only great differences count."""
    logarithms = np.log(_shares(scores).sum(axis=0) + 1)
    sizes: Floats = np.exp(logarithms * (1 - VAGUENESS / max(logarithms.var(), VAGUENESS)))
    return sizes


def _scaled(scores: Floats, sizes: Floats) -> Floats:
    """As probabilities, under which the labels have about these sizes."""
    shares = _shares(scores)
    return _shares(shares * sizes / (shares.sum(axis=0) + 1))


def _shares(scores: Floats) -> Floats:
    shares: Floats = scores / scores.sum(axis=1, keepdims=True)
    return shares
