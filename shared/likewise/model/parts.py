"""The parts that each kind of model has, one for each stage after the parser.

A comparer gives a text's kernel values `V`, a network turns those into scores `S`, and an explainer turns
those into a verdict. `pipeline/kinds.py` says which parts a model gets.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from likewise.core.arrays import Arrays, Floats
from likewise.core.messages import Argument, Doubt, Explanation, Frame, Parent, Request
from likewise.model.folder import Model
from likewise.text.language import Language
from likewise.text.parse import Parse


class Kernel(Protocol):
    """A model's landmarks, compiled."""

    arrays: Arrays  # all that was compiled, for a cache to keep


K = TypeVar("K", bound=Kernel)
V = TypeVar("V")
S = TypeVar("S")


class Query(NamedTuple):
    """A request that has been parsed."""

    request: Request
    parse: Parse
    encoded: Arrays  # by a student, which does that as it parses


class Comparer(ABC, Generic[K, V]):
    def __init__(self, model: Model, language: Language, kernel: K) -> None:
        self._model, self._language, self.kernel = model, language, kernel

    @classmethod
    @abstractmethod
    def compile(cls, model: Model, threads: int, earlier: Iterable[Kernel] = ()) -> K:
        """Compile the landmarks. That may be quicker if another version is among the `earlier` ones."""

    @classmethod
    @abstractmethod
    def restore(cls, model: Model, arrays: Arrays, threads: int) -> K:
        """Make a kernel from the arrays of one that was compiled before."""

    @abstractmethod
    def __call__(self, queries: Sequence[Query]) -> list[tuple[V, bool]]:
        """For each, its kernel values, and whether the encoder saw only a part of its text."""


class Network(ABC, Generic[V, S]):
    @abstractmethod
    def __init__(self, model: Model, threads: int) -> None:
        """Read the files that it needs now, so that a damaged model is found before the first request."""

    @abstractmethod
    def __call__(self, values: Sequence[V], arguments: Sequence[Argument | None]) -> list[S]: ...


class Scored(NamedTuple, Generic[S]):
    """A text that the network has seen."""

    request: Request
    parse: Parse
    scores: S


class Verdict(NamedTuple):
    """The fields of a decision that a model gives."""

    label: str
    labels: list[str]
    confidence: float
    support: float
    abstained: bool
    doubts: Sequence[Doubt]
    scores: dict[str, float]
    explanation: Explanation
    frames: Sequence[Frame] = ()
    unsure: Sequence[Argument] = ()
    parent: Parent | None = None
    parents: Mapping[str, Parent] = {}


class HasProbabilities(Protocol):
    @property
    def probabilities(self) -> Floats:
        """float32 [labels]"""
