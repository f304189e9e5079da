"""The one worker loop of the four stages and the shadow."""

import asyncio
import logging
import time
from collections.abc import Sequence
from pathlib import Path

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.settings import Settings
from likewise.pipeline.stage import Outage
from likewise.streaming.kafka.connection import wait_for_kafka
from likewise.streaming.kafka.marks import MarkReader
from likewise.streaming.kafka.offsets import open_offsets
from likewise.streaming.kafka.originals import source_of
from likewise.streaming.kafka.topics import Topics, create_topics, group_of
from likewise.streaming.service.checkpoint import Claim
from likewise.streaming.service.consumer import faust_app
from likewise.streaming.service.handler import Handler
from likewise.streaming.service.monitor import Monitor
from likewise.streaming.service.records import Answer

log = logging.getLogger(__name__)

STOP_SECONDS = 8
STUCK_SECONDS = 30
TIDY_SECONDS = 2
PAUSE_SECONDS = 1
MOST_TRIES = 3


class Worker:
    """Runs a handler in a Faust app. A record is acknowledged only once Kafka holds its answer."""

    def __init__(self, handler: Handler, settings: Settings, scratch: Path) -> None:
        self._handler, self._settings, self._topics = handler, settings, Topics.of(settings)
        self._spec, self._group = handler.spec, group_of(handler.spec.name, settings)
        self._app, self._consumer = faust_app(
            self._group, self._topics.read_by(self._spec), settings, scratch, handler.deliver, handler.outbox
        )
        self._app.on_rebalance_complete.connect(self._on_joined)
        self._checkpoint = self._consumer.checkpoint
        self._monitor = Monitor(self._spec, settings, self._consumer)
        self._joined, self._batches = False, 0
        self._begun: float | None = None  # of the batch in hand
        self._failure: BaseException | None = None
        self._busy = asyncio.Lock()

    @property
    def ready(self) -> bool:
        stuck = self._begun is not None and time.monotonic() - self._begun > STUCK_SECONDS
        return self._in_group and not (stuck or self._failure)

    @property
    def _in_group(self) -> bool:
        is_cut_off = not self._monitor.in_touch or (self._handler.outbox and self._handler.outbox.failing)
        return self._joined and not (self._app.rebalancing or is_cut_off)

    async def _work(self) -> None:
        """Not an agent, which Faust would restart after an error, skipping the batch. Instead nothing
        more is taken, and the process exits, so that its successor starts from the last commit."""
        try:
            while True:
                await self._consumer.inbox.wait()
                async with self._busy:
                    if self._consumer.inbox:  # a rebalance empties it
                        await self._handle_next()
        except (Exception, asyncio.CancelledError) as error:  # the second leaks from aiokafka
            self._failure = error

    async def _handle_next(self) -> None:
        records = self._consumer.inbox.take(self._settings.batch_size, self._spec.batch_bytes)
        claims = list(map(self._checkpoint.claim, records))
        alone = any(claim.partition.careful > 0 for claim in claims)
        for batch in ([claim] for claim in claims) if alone else [claims]:
            if not self._checkpoint.is_void(batch[0]):
                await self._handle(batch, alone)

    async def _handle(self, claims: Sequence[Claim], alone: bool) -> None:
        self._begun = start = time.monotonic()
        began, records = time.time_ns(), [claim.record for claim in claims]
        suspect = claims[0] if alone else None
        tries, answers = await self._answer_patiently(records, suspect)
        with self._handler.traced(records, answers, began) as traced:
            # What remains is to wait for Kafka, which is no record's doing.
            if suspect and tries < MOST_TRIES:
                await self._checkpoint.forgive_tries([suspect.partition])
            elif suspect:
                await self._checkpoint.withdraw_try(suspect)
            sent = await self._checkpoint.finish(claims, traced)
        if sent is not None:
            self._handler.observe(len(records), sent, time.monotonic() - start)
        self._begun, self._batches = None, self._batches + 1

    async def _answer_patiently(
        self, records: Sequence[ConsumerRecord], suspect: Claim | None
    ) -> tuple[int, list[Answer]]:
        """Answer the records through any outage. Also return how often the `suspect` was tried before.

        A partition's first batch is taken record by record, to find one that kills the process. Its try is
        counted before any work on it. Only the wait for a service, which looks at no record, is not counted.
        """
        if suspect and suspect.partition.tries_of(suspect.record.offset):
            await self._wait_for_services()  # the last process may have ended while it asked one in vain
        while True:
            tries = await self._checkpoint.count_try(suspect) if suspect else 0
            try:
                return tries, await self._answer(records, tries)
            except Outage as outage:
                log.warning("%s", outage)
            if suspect:
                await self._checkpoint.withdraw_try(suspect)
            await asyncio.sleep(PAUSE_SECONDS)
            await self._wait_for_services()

    async def _answer(self, records: Sequence[ConsumerRecord], tries: int) -> list[Answer]:
        """A poison record is read for its id and payload. If even that kills, it is rejected unread."""
        poison = self._crashed(records[0], tries) if tries >= MOST_TRIES else None
        return await self._handler.answer(records, poison, unread=tries > MOST_TRIES)

    async def _wait_for_services(self) -> None:
        while not self._monitor.in_touch:
            await asyncio.sleep(PAUSE_SECONDS)
        await asyncio.to_thread(self._handler.wait_for_services)

    def _crashed(self, record: ConsumerRecord, tries: int) -> Refusal:
        log.error(
            "Rejecting the poison record %s, on which the process died or hung repeatedly",
            source_of(record).id,
        )
        return Refusal(
            "crashed", f"The {self._spec.name} service died or hung on this request {tries} times."
        )

    async def run(self) -> None:
        """Work until something fails, and raise that."""
        spec, topics = self._spec, self._topics
        await wait_for_kafka(self._settings)
        own = [topic for topic in topics.read_by(spec) if topic != topics.input]  # that one may come later
        own += [topics.marks] if spec.quotes else []
        await create_topics(self._settings, [*own, topics.written_by(spec), getattr(topics, spec.rejects)])
        await self._handler.start()
        if spec.is_first and self._settings.start_from == "latest":
            await self._skip_unread_topics()
        tasks = []
        if spec.quotes:
            await (marks := MarkReader(self._settings)).start()
            self._handler.take_marks(marks.private)
            tasks.append(asyncio.create_task(marks.follow(self._handler.take_marks)))
        tasks += map(asyncio.create_task, (self._monitor.run(), self._watch(), self._start_and_tidy()))
        self._working = asyncio.create_task(self._work())  # never cancelled: `stop` lets its batch finish
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()

    async def _skip_unread_topics(self) -> None:
        """Not by aiokafka's `latest`, which would also skip in new partitions and after an expiry."""
        while True:
            try:
                async with open_offsets(self._settings) as offsets:
                    topics = self._topics.read_by(self._spec)
                    self._consumer.skipped = await offsets.ends_of_unread(self._group, topics)
                    return
            except KafkaError as error:
                if not error.retriable:
                    raise
                await asyncio.sleep(0.5)  # as for a coordinator that is still starting

    async def stop(self) -> None:
        """Finish the batch in hand, commit, and leave the group, within a deadline: Faust can hang."""

        async def drain() -> None:
            await self._busy.acquire()
            if isinstance(self._failure, LikewiseError | OSError):  # the set-up's fault, not the record's
                await self._checkpoint.forgive_tries(self._checkpoint.partitions.values())
            await self._checkpoint.commit()
            await self._app.stop()

        if self._joined:
            await asyncio.wait([asyncio.create_task(drain())], timeout=STOP_SECONDS)
        await asyncio.wait([asyncio.create_task(self._handler.close())], timeout=1)

    async def _start_and_tidy(self) -> None:
        await self._app.start()
        while True:
            await asyncio.sleep(TIDY_SECONDS)
            async with self._busy:
                await asyncio.to_thread(self._handler.tidy)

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
                    raise RuntimeError(
                        f"No progress for {limit:g} s: a batch is stuck, or the worker is not in its "
                        "consumer group. LIKEWISE_STALL_SECONDS sets the limit."
                    )

    def _waits(self) -> list[tuple[object, float]]:
        """What the worker is waiting for, each with the seconds that it may take."""
        limit = self._settings.stall_seconds
        if not self._in_group:
            return [("Kafka", limit)]
        partitions = self._checkpoint.partitions.items()
        # One record may stand in line behind some batches of others. But then those must be getting done.
        oldest = [((tp, min(one.unanswered)), 10 * limit) for tp, one in partitions if one.unanswered]
        return [*oldest, (self._batches, limit)] if oldest else []

    async def _on_joined(self, *_: object, **__: object) -> None:
        self._joined = True
        log.info("Reading %d partitions", len(self._consumer.assignment()))
