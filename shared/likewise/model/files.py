"""What every kind of network offers: kernel values in; scores and relevances out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from likewise.core.arrays import Floats

NETWORK, WEIGHTS = "network.onnx", "weights.safetensors"  # its files in a model folder

# From kernel values [batch, landmarks] to logits [batch, classes].
Scores: TypeAlias = Callable[[Floats], Floats]
# From kernel values and the weights of the logits to explain [batch, classes] to [batch, landmarks].
Relevance: TypeAlias = Callable[[Floats, Floats], Floats]
# The same, with the usual kernel values [batch, landmarks] as the second argument.
RelativeRelevance: TypeAlias = Callable[[Floats, Floats, Floats], Floats]


class Network(ABC):
    """A trained network.

    Each method reads the files that it needs at once, and returns a function that reads none. So a stage
    holds only its own part, and finds a damaged model before the first request.
    """

    def __init__(self, read: Callable[[str], bytes]) -> None:
        """`read` gives the checked content of a file in the model's folder."""
        self._read = read

    @abstractmethod
    def scores(self, threads: int) -> Scores: ...

    @abstractmethod
    def relevance(self) -> Relevance:
        """Each landmark's part of the logits."""

    @abstractmethod
    def relative_relevance(self) -> RelativeRelevance:
        """Each landmark's part of how far the logits lie from those of the usual kernel values."""
