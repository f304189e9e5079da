"""What the stages share: a bad request is rejected alone, and its batch mates go on."""

import logging
import time
import traceback
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar, Generic, TypeVar

from likewise.errors import LikewiseError, Refusal
from likewise.messages import ModelRef, Rejection, StageName
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.stages.jobs import Parsed, Received

log = logging.getLogger(__name__)

RETRY_SECONDS = 10

In = TypeVar("In", bound=Received)
ParsedIn = TypeVar("ParsedIn", bound=Parsed)
Out = TypeVar("Out")


class Stage(ABC, Generic[In, Out]):
    name: ClassVar[StageName]

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self._loaded: dict[ModelRef, Any] = {}
        self._failed: dict[ModelRef, float] = {}
        errors = []
        for ref in catalogue.current:  # now, so that a damaged model is refused at once
            try:
                self._loaded[ref] = self.load(catalogue.open(ref))
            except LikewiseError as error:
                errors.append(error)
                # A store's other models must go on, as they would have without a restart.
                if not catalogue.is_stored(ref) or len(errors) == len(catalogue.current):
                    raise

    @abstractmethod
    def load(self, model: Model) -> Any:
        """What this stage needs of a model."""

    def loaded(self, ref: ModelRef) -> tuple[Model, Any]:
        """One version that cannot be loaded must not stop the others' requests."""
        if time.monotonic() > self._failed.get(ref, 0):
            try:
                model = self.catalogue.open(ref)
                if ref not in self._loaded:
                    self._loaded[ref] = self.load(model)
                    log.info("Loaded %s %s", ref.name, ref.id)
                return model, self._loaded[ref]
            except LikewiseError as error:
                log.error("%s", error)
                self._failed[ref] = time.monotonic() + RETRY_SECONDS
        raise Refusal("model_unavailable", f"The {self.name} stage cannot load {ref.name!r}. See its log.")

    def tidy(self) -> None:
        """Between batches: load what has been promoted, and unload what is idle."""
        self.catalogue.refresh()
        for ref in set(self.catalogue.current) - set(self._loaded):
            with suppress(Refusal):
                self.loaded(ref)
        for ref in self.catalogue.close_idle():
            self._loaded.pop(ref, None)
            log.info("Unloaded %s %s", ref.name, ref.id)

    def identified(self, job: In) -> In:
        """With the id that its request gives, for a job that is rejected without being processed."""
        return job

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
            done = self.process_with(*self.loaded(ref), [jobs[i] for i in own])
            outcomes.update(zip(own, done, strict=True))
        return [outcomes[i] for i in range(len(jobs))]

    @abstractmethod
    def process_with(self, model: Model, loaded: Any, jobs: Sequence[ParsedIn]) -> Sequence[Out]: ...
