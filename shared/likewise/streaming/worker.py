"""The one worker loop of all services."""

import asyncio
import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, cast

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from faust import Event

from likewise.settings import Settings
from likewise.stages.stage import Stage
from likewise.streaming.consumer import Consumer, faust_app
from likewise.streaming.records import answer
from likewise.streaming.topics import Topics, create_topics

log = logging.getLogger(__name__)

START_SECONDS = 60
STOP_SECONDS = 8
BATCH_BYTES = 200_000  # so that a batch of very long texts does not look like a stall, or delay a stop


class Worker:
    """Runs a stage as a Faust agent. A record is acknowledged only once Kafka holds its answer."""

    def __init__(self, stage: Stage[Any, Any], settings: Settings, scratch: Path) -> None:
        self._stage, self._settings, self._topics = stage, settings, Topics.of(settings)
        self._producer = AIOKafkaProducer(bootstrap_servers=settings.kafka_bootstrap, enable_idempotence=True)
        self._app = faust_app(f"{settings.topic_prefix}.{stage.name}", settings, scratch)
        source = self._app.topic(self._topics.around(stage.name)[0], allow_empty=True)  # tombstones too
        self._app.agent(source, name=stage.name)(self._agent)
        self._app.on_rebalance_complete.connect(self._on_joined)
        self._joined = False
        self._failure: Exception | None = None
        self._busy = asyncio.Lock()

    @property
    def ready(self) -> bool:
        return self._joined and not self._app.rebalancing

    async def _agent(self, stream: Any) -> None:
        async for events in stream.noack_take(self._settings.batch_size, within=0.005):
            try:
                for batch in _by_size(events):
                    async with self._busy:
                        await self._handle(batch)
            except Exception as error:
                # Faust would restart the agent and skip the batch. Instead nothing more is taken, and the
                # process exits, so that its successor starts from the last commit.
                self._failure = error
                await asyncio.Future()

    async def _handle(self, batch: Sequence[Event]) -> None:
        # 1. Off the event loop, which must go on committing and answering health checks.
        answers = await asyncio.to_thread(
            answer, self._stage, self._topics, [event.message for event in batch]
        )
        # 2. Through our own producer: Faust's only logs a failed delivery. This one retries passing faults.
        deliveries = [await self._producer.send(a.topic, a.value, a.key, headers=a.headers) for a in answers]
        # 3. Every delivery confirmed first, or a crash would lose the answers still in the buffer.
        await asyncio.gather(*deliveries)
        # 4. Only now may the offsets be committed.
        for event in batch:
            event.ack()

    async def run(self) -> None:
        """Work until something fails, and raise that."""
        await self._wait_for_kafka()
        try:
            async with asyncio.timeout(START_SECONDS):
                await self._producer.start()
                await self._app.start()
        except TimeoutError:
            raise RuntimeError(f"The consumer did not start within {START_SECONDS} s.") from None
        await self._watch()

    async def stop(self) -> None:
        """Finish the batch in hand, commit, and leave the group, within a deadline: Faust can hang."""

        async def drain() -> None:
            await self._busy.acquire()
            await self._app.consumer.commit()
            await self._app.stop()

        if self._app.started:
            await asyncio.wait([asyncio.create_task(drain())], timeout=STOP_SECONDS)

    async def _wait_for_kafka(self) -> None:
        while True:
            try:
                return await create_topics(self._settings)
            except (KafkaError, OSError) as error:
                log.warning("Waiting for Kafka at %s: %s", self._settings.kafka_bootstrap, error)
                await asyncio.sleep(2)

    async def _watch(self) -> None:
        """Faust can crash or stall and yet live on, silently."""
        waiting_since: dict[object, float] = {}
        while True:
            await asyncio.sleep(0.25)
            if self._failure:
                raise self._failure
            if self._app.crashed:
                raise RuntimeError("Faust crashed.") from self._app.crash_reason
            now, consumer = time.monotonic(), cast(Consumer, self._app.consumer)
            waits = consumer.oldest_uncommitted() if self.ready else {"rebalance"}
            waiting_since = {wait: waiting_since.get(wait, now) for wait in waits}
            if now - min(waiting_since.values(), default=now) > self._settings.stall_seconds:
                raise RuntimeError(f"No progress for {self._settings.stall_seconds:g} s.")

    async def _on_joined(self, *_: Any, **__: Any) -> None:
        self._joined = True
        log.info("Reading %d partitions", len(self._app.consumer.assignment()))


def _by_size(events: Sequence[Event]) -> Iterator[Sequence[Event]]:
    start = size = 0
    for end, event in enumerate(events, start=1):
        size += len(event.message.value or b"")
        if size >= BATCH_BYTES or end == len(events):
            yield events[start:end]
            start, size = end, 0
