"""The gateway's link to Kafka: it publishes, and follows the topics into the audit trail.

It joins no consumer group. Each gateway reads everything, so each sees its own callers' results.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from pydantic import ValidationError

from likewise.messages import Decision, Feedback, Rejection, source_id
from likewise.settings import Settings
from likewise.streaming import metrics
from likewise.streaming.connection import connection, denial, wait_for_kafka
from likewise.streaming.topics import Topics, create_topics
from likewise_gateway.trail import Arrival, Position, Trail

log = logging.getLogger("likewise.gateway")

T = TypeVar("T")

LOOK_SECONDS, SILENCE_SECONDS = 2, 8
MOST_BEHIND = 5_000  # records; further back, a caller's result would come too late


class Link:
    def __init__(self, settings: Settings, trail: Trail) -> None:
        self._settings, self._trail, self.topics = settings, trail, Topics.of(settings)
        topics = self.topics
        self._kinds: dict[str, type[Decision | Rejection | Feedback]] = {
            topics.explanations: Decision,
            topics.rejected: Rejection,
            topics.feedback: Feedback,
        }
        self._heard, self._behind = float("-inf"), 0
        self.news = asyncio.Event()  # set, and replaced, when the trail grows
        self._stored: dict[tuple[str, int], Position] = {}
        self.closing = False

    @property
    def ready(self) -> bool:
        return (
            time.monotonic() - self._heard < SILENCE_SECONDS
            and self._behind < MOST_BEHIND
            and not self.closing
        )

    async def publish(self, topic: str, values: Sequence[bytes], key: bytes | None) -> list[str]:
        """Their sources as topic:partition:offset, once Kafka has them."""
        deliveries = [await self._producer.send(topic, value, key) for value in values]
        return [
            source_id(sent.topic, sent.partition, sent.offset) for sent in await asyncio.gather(*deliveries)
        ]

    async def until(self, look: Callable[[], T]) -> T:
        """The first true answer of `look`, which is asked again whenever the trail grows."""
        while True:
            news = self.news  # taken before the look, so that nothing slips in between
            if found := await asyncio.to_thread(look):
                return found
            await news.wait()

    async def run(self) -> None:
        while True:
            await wait_for_kafka(self._settings)
            try:
                await self._follow()
            except (KafkaError, TimeoutError) as error:
                if denial(error):
                    raise
                log.warning("Kafka does not answer: %r", error)
                await asyncio.sleep(1)

    async def _follow(self) -> None:
        """Until the topics' partitions change."""
        await create_topics(self._settings, [self.topics.sentences, *self._kinds])
        options = connection(self._settings) | {"request_timeout_ms": 10_000, "metadata_max_age_ms": 10_000}
        self._producer = AIOKafkaProducer(**options, acks="all")
        reader = AIOKafkaConsumer(**options, auto_offset_reset="earliest")
        try:
            await self._producer.start()
            await reader.start()
            reader.assign(partitions := await self._partitions())
            await self._resume(reader, partitions)
            while await self._partitions() == partitions:
                ends = await asyncio.wait_for(reader.end_offsets(partitions), SILENCE_SECONDS)
                self._behind = sum([max(0, end - await reader.position(tp)) for tp, end in ends.items()])
                self._heard = time.monotonic()
                metrics.LAG.labels("gateway").set(self._behind)
                while time.monotonic() < self._heard + LOOK_SECONDS:
                    await self._store(reader, await reader.getmany(timeout_ms=500, max_records=1_000))
        finally:
            self._heard = float("-inf")
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(reader.stop(), self._producer.stop()), 2)

    async def _partitions(self) -> list[TopicPartition]:
        return [
            TopicPartition(t, p) for t in self._kinds for p in sorted(await self._producer.partitions_for(t))
        ]

    async def _resume(self, reader: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        """At the last record stored, to see whether it is still the same."""
        self._stored, starts = self._trail.positions(), await reader.beginning_offsets(partitions)
        ends = await reader.end_offsets(partitions)
        for tp in partitions:
            last = self._stored[tp].offset if tp in self._stored else starts[tp] - 1
            _note_expired(tp, starts[tp] - last - 1)
            reader.seek(tp, last if starts[tp] <= last < ends[tp] else starts[tp])

    async def _store(
        self, reader: AIOKafkaConsumer, batches: dict[TopicPartition, list[ConsumerRecord]]
    ) -> None:
        for tp, (first, *_) in list(batches.items()):
            stored = self._stored.pop(tp, None)
            if stored and first.offset == stored.offset and first.timestamp != stored.timestamp:
                log.warning("%s:%d was recreated, and is read from its beginning", *tp)
                del batches[tp]
                await reader.seek_to_beginning(tp)
        records = sorted(
            (record for batch in batches.values() for record in batch), key=lambda r: r.timestamp
        )
        if not records:
            return
        reached = {tp: Position(batch[-1].offset, batch[-1].timestamp) for tp, batch in batches.items()}
        arrivals = [arrival for record in records if (arrival := self._arrival(record))]
        await asyncio.to_thread(self._trail.write, arrivals, reached)
        metrics.RECORDS.labels("gateway").inc(len(records))
        news, self.news = self.news, asyncio.Event()
        news.set()

    def _arrival(self, record: ConsumerRecord) -> Arrival | None:
        with suppress(ValidationError):
            message = self._kinds[record.topic].model_validate_json(record.value or b"")
            if message.source:
                return Arrival(
                    message,
                    record.value.decode(),
                    record.key,
                    min(max(record.timestamp / 1000, 0), time.time()),
                )
        log.warning(
            "%s was not written by Likewise", source_id(record.topic, record.partition, record.offset)
        )
        return None


def _note_expired(tp: TopicPartition, count: int) -> None:
    if count > 0:
        log.error("%d records of %s:%d expired before they reached the audit trail", count, *tp)
        metrics.EXPIRED.labels("gateway").inc(count)
        metrics.LAST_EXPIRY.labels("gateway").set_to_current_time()
