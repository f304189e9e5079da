"""The one worker loop of all services."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from faust import Event
from faust.types import Message

from likewise.errors import LikewiseError, Refusal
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
STUCK_SECONDS = 30
TIDY_SECONDS = 2
TAKE_SECONDS = 0.1  # in a rebalance, Faust drops records that it has fetched
BATCH_BYTES = 200_000  # so that a batch of very long texts does not look like a stall, or delay a stop
MOST_TRIES = 3


class Worker:
    """Runs a stage as a Faust agent. A record is acknowledged only once Kafka holds its answer."""

    def __init__(self, stage: Stage[Any, Any], settings: Settings, scratch: Path) -> None:
        self._stage, self._settings, self._topics = stage, settings, Topics.of(settings)
        start_from = settings.start_from if stage.name == "parser" else "earliest"
        self._app = faust_app(group_of(stage.name, settings), settings, scratch, start_from)
        source = self._app.topic(*self._topics.read_by(stage.name), allow_empty=True)  # tombstones too
        self._app.agent(source, name=stage.name)(self._agent)
        self._app.on_rebalance_complete.connect(self._on_joined)
        self._consumer = cast(Consumer, self._app.consumer)
        self._sender, self._monitor = (
            Sender(stage.name, settings),
            Monitor(stage.name, settings, self._consumer),
        )
        self._joined, self._batches = False, 0
        self._begun: float | None = None  # of the batch in hand
        self._failure: Exception | None = None
        self._busy = asyncio.Lock()
        self._arrived = asyncio.Queue[Event](1)

    @property
    def ready(self) -> bool:
        stuck = self._begun is not None and time.monotonic() - self._begun > STUCK_SECONDS
        return self._in_group and not (stuck or self._failure)

    @property
    def _in_group(self) -> bool:
        return self._joined and not self._app.rebalancing and self._monitor.in_touch

    async def _agent(self, stream: Any) -> None:
        async for event in stream.noack().events():
            await self._arrived.put(event)

    async def _work(self) -> None:
        """Outside the agent, which Faust would restart after an error, skipping the batch. Instead nothing
        more is taken, and the process exits, so that its successor starts from the last commit."""
        try:
            while True:
                for batch in _by_size(await self._take()):
                    careful = any(self._consumer.ledgers[event.message.tp].careful > 0 for event in batch)
                    for part in ([event] for event in batch) if careful else [batch]:
                        async with self._busy:
                            await self._handle(part, careful)
        except Exception as error:
            self._failure = error

    async def _take(self) -> list[Event]:
        """What has been fetched, up to a batch. Faust's `take` polls, which costs idle time and latency."""
        events = [await self._arrived.get()]
        fetched = sum(len(self._consumer.ledgers[tp].unanswered) for tp in self._consumer.assignment())
        with suppress(TimeoutError):
            async with asyncio.timeout(TAKE_SECONDS):
                while len(events) < min(fetched, self._settings.batch_size):
                    events.append(await self._arrived.get())
        return events

    async def _handle(self, batch: Sequence[Event], alone: bool) -> None:
        self._begun = start = time.monotonic()
        records, ledgers = [event.message for event in batch], self._consumer.ledgers
        refusal = await self._count_try(records[0]) if alone else None
        # 1. Off the event loop, which must go on answering health checks.
        answers = await asyncio.to_thread(answer, self._stage, records, refusal)
        if alone and not refusal:  # from here on, a death or a stall is not the record's doing
            ledgers[records[0].tp].tries = None
            await self._consumer.commit()
        # 2. Every delivery confirmed first, or a crash would lose the answers still in the buffer.
        answers = await self._sender.deliver(answers)
        # 3. Only now may the offsets be committed.
        for record in records:
            ledgers[record.tp].answered(record.offset)
        # 4. At once, so that a record which kills the process is in the first batch after the last commit.
        await self._consumer.commit()
        jobs, outcomes = [one.job for one in answers], [one.outcome for one in answers]
        metrics.observe(self._stage.name, jobs, outcomes, time.monotonic() - start)
        self._begun, self._batches = None, self._batches + 1

    async def _count_try(self, record: Message) -> Refusal | None:
        """A partition's first batch is taken record by record, each noted in a commit beforehand."""
        tries = self._consumer.ledgers[record.tp].begin(record.offset)
        await self._consumer.commit()
        if tries < MOST_TRIES:
            return None
        log.error("Rejecting %s:%d:%d, on which the process died", *record.tp, record.offset)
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
        self._working = asyncio.create_task(self._work())  # never cancelled: `stop` lets its batch finish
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
            if isinstance(self._failure, LikewiseError | OSError):  # the set-up's fault, not the record's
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
        waiting_since: dict[tuple[object, float], float] = {}
        while True:
            await asyncio.sleep(0.25)
            if self._failure:
                raise self._failure
            if self._app.crashed:
                raise RuntimeError("Faust crashed.") from self._app.crash_reason
            now = time.monotonic()
            waiting_since = {wait: waiting_since.get(wait, now) for wait in self._waits()}
            for (_, limit), since in waiting_since.items():
                if now - since > limit:
                    raise RuntimeError(f"No progress for {limit:g} s.")

    def _waits(self) -> list[tuple[object, float]]:
        """What the worker is waiting for, each with the seconds that it may take."""
        limit = self._settings.stall_seconds
        if not self._in_group:
            return [("Kafka", limit)]
        ledgers = ((tp, self._consumer.ledgers[tp]) for tp in self._consumer.assignment())
        # One record may stand in line behind some batches of others. But then those must be getting done.
        oldest = [((tp, min(ledger.unanswered)), 10 * limit) for tp, ledger in ledgers if ledger.unanswered]
        return [*oldest, (self._batches, limit)] if oldest else []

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
