"""The one worker loop of all services."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from faust import Event

from likewise.errors import Refusal
from likewise.settings import Settings
from likewise.stages.stage import Stage
from likewise.streaming import metrics
from likewise.streaming.connection import wait_for_kafka
from likewise.streaming.consumer import Consumer, faust_app
from likewise.streaming.monitor import Monitor
from likewise.streaming.records import answer
from likewise.streaming.sender import Sender
from likewise.streaming.topics import Topics, create_topics, group_of

log = logging.getLogger(__name__)

STOP_SECONDS = 8
TIDY_SECONDS = 2
BATCH_BYTES = 200_000  # so that a batch of very long texts does not look like a stall, or delay a stop
MOST_TRIES = 3


class Worker:
    """Runs a stage as a Faust agent. A record is acknowledged only once Kafka holds its answer."""

    def __init__(self, stage: Stage[Any, Any], settings: Settings, scratch: Path) -> None:
        self._stage, self._settings, self._topics = stage, settings, Topics.of(settings)
        self._app = faust_app(group_of(stage.name, settings), settings, scratch)
        source = self._app.topic(*self._topics.read_by(stage.name), allow_empty=True)  # tombstones too
        self._app.agent(source, name=stage.name)(self._agent)
        self._app.on_rebalance_complete.connect(self._on_joined)
        self._consumer = cast(Consumer, self._app.consumer)
        self._sender, self._monitor = Sender(settings), Monitor(stage.name, settings, self._consumer)
        self._joined = False
        self._failure: Exception | None = None
        self._busy = asyncio.Lock()

    @property
    def ready(self) -> bool:
        return self._joined and not (self._app.rebalancing or self._failure) and self._monitor.in_touch

    async def _agent(self, stream: Any) -> None:
        async for events in stream.noack_take(self._settings.batch_size, within=0.005):
            try:
                for batch in _by_size(events):
                    careful = any(self._consumer.ledgers[event.message.tp].careful > 0 for event in batch)
                    for part in ([event] for event in batch) if careful else [batch]:
                        async with self._busy:
                            await self._handle(part, await self._count_try(part[0]) if careful else None)
            except Exception as error:
                # Faust would restart the agent and skip the batch. Instead nothing more is taken, and the
                # process exits, so that its successor starts from the last commit.
                self._failure = error
                await asyncio.Future()

    async def _handle(self, batch: Sequence[Event], refusal: Refusal | None) -> None:
        start = time.monotonic()
        # 1. Off the event loop, which must go on answering health checks.
        answers = await asyncio.to_thread(answer, self._stage, [event.message for event in batch], refusal)
        # 2. Every delivery confirmed first, or a crash would lose the answers still in the buffer.
        answers = await self._sender.deliver(answers)
        # 3. Only now may the offsets be committed.
        for event in batch:
            self._consumer.ack(event.message)
        # 4. At once, so that a record which kills the process is in the first batch after the last commit.
        await self._consumer.commit()
        jobs, outcomes = [one.job for one in answers], [one.outcome for one in answers]
        metrics.observe(self._stage.name, jobs, outcomes, time.monotonic() - start)

    async def _count_try(self, event: Event) -> Refusal | None:
        """A partition's first batch is taken record by record, each noted in a commit beforehand."""
        tries = self._consumer.ledgers[event.message.tp].begin(event.message.offset)
        await self._consumer.commit()
        if tries < MOST_TRIES:
            return None
        log.error("Rejecting %s:%d:%d, on which the process died", *event.message.tp, event.message.offset)
        return Refusal(
            "crashed", f"The {self._stage.name} service died or hung on this request {tries} times."
        )

    async def run(self) -> None:
        """Work until something fails, and raise that."""
        name, topics = self._stage.name, self._topics
        await wait_for_kafka(self._settings)
        await create_topics(self._settings, [*topics.read_by(name), topics.written_by(name), topics.rejected])
        tasks = [
            asyncio.create_task(work) for work in (self._monitor.run(), self._watch(), self._start_and_tidy())
        ]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def stop(self) -> None:
        """Finish the batch in hand, commit, and leave the group, within a deadline: Faust can hang."""

        async def drain() -> None:
            await self._busy.acquire()
            if not isinstance(self._failure, MemoryError):  # any other failure is not the record's doing
                for ledger in self._consumer.ledgers.values():
                    ledger.tries = None
            await self._consumer.commit()
            await self._app.stop()

        if self._joined:
            await asyncio.wait([asyncio.create_task(drain())], timeout=STOP_SECONDS)

    async def _start_and_tidy(self) -> None:
        await self._sender.start()
        await self._app.start()
        while True:
            await asyncio.sleep(TIDY_SECONDS)
            async with self._busy:
                await asyncio.to_thread(self._stage.tidy)

    async def _watch(self) -> None:
        """Faust can crash or stall and yet live on, silently."""
        waiting_since: dict[object, float] = {}
        while True:
            await asyncio.sleep(0.25)
            if self._failure:
                raise self._failure
            if self._app.crashed:
                raise RuntimeError("Faust crashed.") from self._app.crash_reason
            now, waits = time.monotonic(), self._oldest_unanswered() if self.ready else ["Kafka"]
            waiting_since = {wait: waiting_since.get(wait, now) for wait in waits}
            if now - min(waiting_since.values(), default=now) > self._settings.stall_seconds:
                raise RuntimeError(f"No progress for {self._settings.stall_seconds:g} s.")

    def _oldest_unanswered(self) -> list[object]:
        ledgers = ((tp, self._consumer.ledgers[tp]) for tp in self._consumer.assignment())
        return [(tp, min(ledger.unanswered)) for tp, ledger in ledgers if ledger.unanswered]

    async def _on_joined(self, *_: Any, **__: Any) -> None:
        self._joined = True
        log.info("Reading %d partitions", len(self._consumer.assignment()))


def _by_size(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    start = size = 0
    for end, event in enumerate(events, start=1):
        size += len(event.message.value or b"")
        if size >= BATCH_BYTES or end == len(events):
            yield events[start:end]
            start, size = end, 0
