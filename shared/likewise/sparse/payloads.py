"""What each network, and its explanation, sees of a text."""

from typing import NamedTuple

from likewise.core.arrays import Floats, Ints

ACTIVE = 5


class KernelValues(NamedTuple):
    """For the dense network."""

    similarities: Floats  # float32 [landmarks]: the paper's c
    vectors: Ints  # int8 [words, d]: for the explainer to match words with


class Neighbours(NamedTuple):
    """For the sparse network: the active landmarks, the nearest first, and up to two more that have no say.

    Those are the nearest of another label, where the active ones agree, and of a label that was asked about.
    """

    landmarks: Ints  # int32 [k]
    similarities: Floats  # float32 [k]
    gram: Floats  # float32 [active, active]: the kernel values among the active ones
    pairs: Ints  # int32 [k, pairs, 2]: a word of the text, and one of the landmark
    contributions: Floats  # float32 [k, pairs]: each pair's part of the similarity, or 0 for no pair
