"""What the stages of a dense model pass to each other."""

from typing import NamedTuple

from likewise.core.arrays import Floats, Ints


class KernelValues(NamedTuple):
    similarities: Floats  # float32 [landmarks]: the paper's c
    vectors: Ints  # int8 [words, d]: for the explainer to match words with


class Scores(NamedTuple):
    values: KernelValues
    probabilities: Floats  # float32 [labels]

    @property
    def nearest(self) -> float:
        """The similarity of the nearest landmark."""
        return float(self.values.similarities.max())
