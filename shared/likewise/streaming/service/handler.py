"""What a worker does with its records. The worker itself sees to it that none is lost."""

import asyncio
import logging
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from aiokafka import ConsumerRecord

from likewise.core.errors import Refusal
from likewise.core.settings import Settings
from likewise.pipeline.stage import Stage
from likewise.pipeline.table import WorkerSpec
from likewise.privacy.marks import Private
from likewise.streaming.kafka.topics import group_of
from likewise.streaming.service import metrics
from likewise.streaming.service.outbox import Outbox
from likewise.streaming.service.records import Answer, answer, read_jobs
from likewise.streaming.service.sender import Sender, writer_options

if TYPE_CHECKING:
    from likewise.streaming.service.tracing import Tracing

log = logging.getLogger(__name__)


class Handler(ABC):
    def __init__(self, spec: WorkerSpec, settings: Settings) -> None:
        self.spec, self.outbox = spec, None
        if settings.delivery == "exactly-once":
            self.outbox = Outbox(group_of(spec.name, settings), writer_options(spec, settings))
        self._sender = Sender(spec, settings, self.outbox)

    async def start(self) -> None:
        """Kafka answers now, and Likewise's topics exist."""
        await self._sender.start()

    @abstractmethod
    async def answer(
        self, records: Sequence[ConsumerRecord], poison: Refusal | None, unread: bool
    ) -> list[Answer]:
        """With `poison`, the one record has killed the process before. If `unread`, even reading it has."""

    async def deliver(self, answers: Sequence[Answer]) -> list[Answer]:
        """Return what was sent, once Kafka has confirmed it all, or the outbox holds it."""
        return await self._sender.deliver(answers)

    @abstractmethod
    def observe(self, records: int, sent: Sequence[Answer], seconds: float) -> None:
        """Count a batch of so many `records` in the metrics."""

    @abstractmethod
    def take_marks(self, private: Private) -> None:
        """Called with all the marks of privacy, again and again, if its `spec` says that it quotes."""

    def traced(
        self, records: Sequence[ConsumerRecord], answers: list[Answer], began_ns: int
    ) -> AbstractContextManager[list[Answer]]:
        """The answers to deliver, within their spans."""
        return nullcontext(answers)

    def wait_for_services(self) -> None:  # noqa: B027
        """Wait until every service answers whose absence would raise an `Outage`."""

    def tidy(self) -> None:  # noqa: B027
        """Called between batches."""

    async def close(self) -> None:  # noqa: B027
        """The worker has stopped."""


class StageHandler(Handler):
    """Answers each record with the result of one of the four stages, or with a rejection."""

    def __init__(self, stage: Stage[Any, Any, Any]) -> None:
        super().__init__(stage.spec, stage.settings)
        self.stage, self._tracing = stage, _tracing(stage.name)
        stage.keep_warm()

    async def answer(
        self, records: Sequence[ConsumerRecord], poison: Refusal | None, unread: bool
    ) -> list[Answer]:
        resolved, refusals = await self.resolve(records, follow=not unread)
        if poison and unread:
            refusals = {0: poison}
        # Off the event loop, which must go on answering health checks.
        return await asyncio.to_thread(
            lambda: answer(self.stage, resolved, read_jobs(self.stage, resolved, refusals), poison)
        )

    async def resolve(
        self, records: Sequence[ConsumerRecord], follow: bool
    ) -> tuple[Sequence[ConsumerRecord], Mapping[int, Refusal]]:
        """The records as the stage is to read them, and by position the refusals of those that it cannot."""
        return records, {}

    def observe(self, records: int, sent: Sequence[Answer], seconds: float) -> None:
        metrics.observe(self.stage.name, [one.job for one in sent], [one.outcome for one in sent], seconds)

    def take_marks(self, private: Private) -> None:
        self.stage.catalogue.marks = private

    def traced(
        self, records: Sequence[ConsumerRecord], answers: list[Answer], began_ns: int
    ) -> AbstractContextManager[list[Answer]]:
        return self._tracing.spans(records, answers, began_ns) if self._tracing else nullcontext(answers)

    def wait_for_services(self) -> None:
        self.stage.wait_for_services()

    def tidy(self) -> None:
        self.stage.tidy()

    async def close(self) -> None:
        if self._tracing:
            await asyncio.to_thread(self._tracing.flush)


def _tracing(stage: str) -> "Tracing | None":
    """If OpenTelemetry's variables name a place for traces. Otherwise nothing of it is even imported."""
    named = {name.strip().lower() for name in os.environ.get("OTEL_TRACES_EXPORTER", "").split(",")} - {""}
    endpoint = any(os.environ.get(f"OTEL_EXPORTER_OTLP_{part}ENDPOINT") for part in ("TRACES_", ""))
    exporters = (named or ({"otlp"} if endpoint else set())) - {"none"}
    if not exporters or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None
    try:
        from likewise.streaming.service.tracing import Tracing

        return Tracing(stage, exporters)
    except ImportError:  # a cluster may set the variables for all its programs
        log.warning(
            "Tracing is off, since it needs an extra. In Likewise's checkout: pip install '.[tracing]'"
        )
        return None
