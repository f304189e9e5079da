"""What the stages of a dense model pass to each other."""

from typing import NamedTuple

from likewise.core.arrays import Floats, Ints
from likewise.model.calibration import logit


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


def signs(probability: float, nearness: float) -> dict[str, float]:
    """What speaks for a label: the network's probability, and the nearness of that label's landmarks."""
    return {"probability": logit(probability), "nearness": float(nearness)}
