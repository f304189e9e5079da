"""What the stages share: a bad request is rejected alone, and its batch mates go on."""

import logging
import time
import traceback
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, TypeVar

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Decision, ModelRef, Rejection
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.pipeline.jobs import Parsed, Received
from likewise.pipeline.table import StageSpec

log = logging.getLogger(__name__)

WAIT_SECONDS = 20  # for a version whose files may still be being copied
LISTING_SECONDS = 65  # a mounted object store may show an old index for a minute
RETRY_SECONDS = 10  # even if its files look as they did
MACHINE_FAULTS = LikewiseError, MemoryError, OSError  # after these, a request is tried again and not rejected

In = TypeVar("In", bound=Received)
ParsedIn = TypeVar("ParsedIn", bound=Parsed)
Out = TypeVar("Out", bound=Parsed | Decision)
Loaded = TypeVar("Loaded")  # what a stage needs of a model


class Outage(LikewiseError):
    """A service that a record needs does not answer. The record is tried again once it does."""


class _Failure(NamedTuple):
    """A version that could not be loaded."""

    first: float
    last: float
    files: object  # as they were at the last attempt


class Stage(ABC, Generic[In, Out, Loaded]):
    spec: StageSpec[In]

    def __init__(self, catalogue: Catalogue, settings: Settings) -> None:
        self.catalogue, self.settings, self.name = catalogue, settings, self.spec.name
        self._loaded: dict[ModelRef, Loaded] = {}
        self._failed: dict[ModelRef, _Failure] = {}
        self._warming = False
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
    def load(self, model: Model) -> Loaded:
        """Read all that this stage needs of a model."""

    def warm_up(self, model: Model, loaded: Loaded) -> None:
        """Do on an example of the model's own whatever would otherwise be left to the first request."""

    @property
    def ready_versions(self) -> list[ModelRef]:
        return list(self._loaded)

    def keep_warm(self) -> None:
        """Warm up each version, now and whenever one is loaded."""
        self._warming = True
        for ref, loaded in self._loaded.items():
            self.warm_up(self.catalogue.open(ref), loaded)

    def loaded(self, ref: ModelRef) -> tuple[Model, Loaded]:
        """A version that cannot be loaded is waited for, but must not stop the others' requests for long."""
        while not self._try_loading(ref):
            if time.monotonic() > self._failed[ref].first + WAIT_SECONDS:
                cause = f"The {self.name} stage cannot load {ref.name!r}. See its log."
                raise Refusal("model_unavailable", cause)
            time.sleep(0.2)
        return self.catalogue.open(ref), self._loaded[ref]

    def _try_loading(self, ref: ModelRef) -> bool:
        if ref in self._loaded:
            return True
        failure, files, now = self._failed.get(ref), self.catalogue.file_states(ref), time.monotonic()
        if failure and failure.files == files and now < failure.last + RETRY_SECONDS:
            return False
        try:
            loaded = self.load(model := self.catalogue.open(ref))
            if self._warming:
                self.warm_up(model, loaded)
        except LikewiseError as error:
            log.error("%s", error)
            self._failed[ref] = _Failure(failure.first if failure else now, now, files)
            return False
        self._loaded[ref] = loaded
        self._failed.pop(ref, None)
        log.info("Loaded %s %s", ref.name, ref.id)
        return True

    def wait_until_listed(self, ref: ModelRef, chosen: float) -> None:
        """Wait for a stored version that an earlier stage knew at the time `chosen`, if it may be new."""
        catalogue, until = self.catalogue, min(chosen, time.time()) + LISTING_SECONDS
        if ref in self._loaded:
            return
        names_in_folders = {one.name for one in catalogue.current if not catalogue.is_stored(one)}
        if ref.name in names_in_folders or len(names_in_folders) == len(catalogue.current):
            return
        while not (catalogue.is_stored(ref) or ref in catalogue.successors) and time.time() < until:
            time.sleep(0.2)
            catalogue.refresh()

    def wait_for_services(self) -> None:
        """Wait until every service answers whose absence would raise an `Outage`."""

    def tidy(self) -> None:
        """Between batches: load what has been promoted, and unload what is idle."""
        self.catalogue.refresh()
        for ref in self.catalogue.current:
            with suppress(Refusal):
                self._try_loading(ref)
        for ref in self.catalogue.close_idle():
            self._loaded.pop(ref, None)
            log.info("Unloaded %s %s", ref.name, ref.id)

    def identified(self, job: In) -> In | Rejection:
        """With the id that its request gives, and with no more of its record than may be published."""
        return job

    def __call__(self, batch: Sequence[In | Rejection]) -> list[Out | Rejection]:
        """One outcome for each job, in order. An earlier stage's rejection passes through."""
        batch = [job if isinstance(job, Rejection) else self.identified(job) for job in batch]
        jobs = [job for job in batch if not isinstance(job, Rejection)]
        outcomes = iter(self._isolated(jobs) if jobs else [])
        return [job if isinstance(job, Rejection) else next(outcomes) for job in batch]

    @abstractmethod
    def process(self, jobs: Sequence[In]) -> Sequence[Out | Rejection]: ...

    def _isolated(self, jobs: Sequence[In]) -> Sequence[Out | Rejection]:
        try:
            return self.process(jobs)
        except MACHINE_FAULTS:
            raise
        except Exception as error:
            if len(jobs) > 1:
                return [outcome for job in jobs for outcome in self._isolated([job])]
            return [jobs[0].reject(self.name, error if isinstance(error, Refusal) else self._failure(error))]

    def _failure(self, error: Exception) -> Refusal:
        # Without the error's message, which may quote the user's text.
        kind, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        log.error("The %s stage raised %s:\n%s", self.name, kind, stack)
        return Refusal("internal_error", f"The {self.name} stage raised {kind} on this request. See its log.")


class ModelStage(Stage[ParsedIn, Out, Loaded]):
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
    def process_with(self, model: Model, loaded: Loaded, jobs: Sequence[ParsedIn]) -> Sequence[Out]: ...
