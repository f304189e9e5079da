"""What the stages share: a bad request is rejected alone, and its batch mates go on."""

import logging
import traceback
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from likewise.errors import LikewiseError, Refusal
from likewise.messages import ModelRef, Rejection, StageName
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.stages.jobs import Parsed, Received

log = logging.getLogger(__name__)

In = TypeVar("In", bound=Received)
ParsedIn = TypeVar("ParsedIn", bound=Parsed)
Out = TypeVar("Out")


class Stage(ABC, Generic[In, Out]):
    name: ClassVar[StageName]

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue

    def __call__(self, batch: Sequence[In | Rejection]) -> list[Out | Rejection]:
        """One outcome for each job, in order. An earlier stage's rejection passes through."""
        jobs = [job for job in batch if not isinstance(job, Rejection)]
        outcomes = iter(self._isolated(jobs) if jobs else [])
        return [job if isinstance(job, Rejection) else next(outcomes) for job in batch]

    @abstractmethod
    def process(self, jobs: Sequence[In]) -> Sequence[Out | Rejection]: ...

    def _isolated(self, jobs: Sequence[In]) -> Sequence[Out | Rejection]:
        try:
            return self.process(jobs)
        except (LikewiseError, MemoryError, OSError):
            raise  # the machine's fault, not the request's: it must be tried again, not rejected
        except Exception as error:
            if len(jobs) > 1:
                return [outcome for job in jobs for outcome in self._isolated([job])]
            return [jobs[0].reject(self.name, error if isinstance(error, Refusal) else self._failure(error))]

    def _failure(self, error: Exception) -> Refusal:
        # Without the error's message, which may quote the user's text.
        kind, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        log.error("The %s stage raised %s:\n%s", self.name, kind, stack)
        return Refusal("internal_error", f"The {self.name} stage raised {kind} on this request. See its log.")


class ModelStage(Stage[ParsedIn, Out]):
    """A stage after the parser, which takes the jobs of each model together."""

    def process(self, jobs: Sequence[ParsedIn]) -> list[Out]:
        positions: dict[ModelRef, list[int]] = defaultdict(list)
        for i, job in enumerate(jobs):
            positions[job.model].append(i)
        outcomes: dict[int, Out] = {}
        for ref, own in positions.items():
            done = self.process_with(self.catalogue.exactly(ref), [jobs[i] for i in own])
            outcomes.update(zip(own, done, strict=True))
        return [outcomes[i] for i in range(len(jobs))]

    @abstractmethod
    def process_with(self, model: Model, jobs: Sequence[ParsedIn]) -> Sequence[Out]: ...
