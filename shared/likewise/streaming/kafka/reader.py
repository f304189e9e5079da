"""Reading whole topics outside any group, as they gain partitions or are recreated."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError, UnknownTopicOrPartitionError

from likewise.streaming.kafka.connection import denial
from likewise.streaming.kafka.patches import stop_reading, wait_briefly_while_behind
from likewise.streaming.kafka.topology import Topic, read_topology

log = logging.getLogger(__name__)

LOOK_SECONDS = 2
MOST_RECORDS = 1_000  # in one fetch


def new_consumer(**options: Any) -> AIOKafkaConsumer:
    """One that joins no group, and sees only committed records. `options` are aiokafka's."""
    return AIOKafkaConsumer(**options, isolation_level="read_committed")


class Reader:
    def __init__(self, options: Mapping[str, Any], names: Sequence[str]) -> None:
        self._consumer = new_consumer(**options, auto_offset_reset="earliest")
        self._bootstrap, self._names = options["bootstrap_servers"], names
        self.topics: dict[str, Topic] = {}  # as they were at the last look

    async def start(self, from_beginning: bool, patience: float = 0) -> None:
        """`patience` is how many seconds a missing topic is waited for."""
        await self._consumer.start()
        wait_briefly_while_behind(self._consumer)
        deadline = time.monotonic() + patience
        await self.look()
        while missing := set(self._names) - self.topics.keys():
            if time.monotonic() >= deadline:
                raise UnknownTopicOrPartitionError(min(missing))
            await asyncio.sleep(0.2)
            await self.look()
        if not from_beginning:
            await self._consumer.seek_to_end()

    def resume(
        self, positions: Mapping[tuple[str, int], tuple[int, str | None]]
    ) -> dict[TopicPartition, int]:
        """Go on after these offsets, each with its topic's id, unless that topic has been recreated.

        Return the offsets that are read next.
        """
        offsets = {}
        for tp in self._consumer.assignment() & positions.keys():
            tp, (last, topic_id) = TopicPartition(*tp), positions[tp]
            if topic_id in (None, self.topics[tp.topic].id):
                self._consumer.seek(tp, last + 1)
                offsets[tp] = last + 1
        return offsets

    async def stop(self) -> None:
        await stop_reading(self._consumer)

    async def positions(self, partitions: Collection[TopicPartition] = ()) -> dict[TopicPartition, int]:
        """For each of these partitions, or of all, the offset that is read next."""
        return {tp: await self._consumer.position(tp) for tp in partitions or self._consumer.assignment()}

    async def starts(self, partitions: Collection[TopicPartition]) -> dict[TopicPartition, int]:
        return dict(await self._consumer.beginning_offsets(list(partitions)))

    async def ends(self) -> dict[TopicPartition, int]:
        found = await read_topology(self._consumer, self._names)
        return dict(await self._consumer.end_offsets([tp for one in found.values() for tp in one.partitions]))

    async def fetch(self) -> dict[TopicPartition, list[ConsumerRecord]]:
        """The next records, if any come soon.

        aiokafka reads on in a recreated topic as if nothing had happened. So the topics are looked at after
        each fetch, and what came from such a one is dropped, to be read again from its beginning.
        """
        batches = await self._consumer.getmany(timeout_ms=500, max_records=MOST_RECORDS)
        try:
            changed = await self.look() if batches else set()
        except BaseException:
            for tp, records in batches.items():  # so that the next fetch has them
                self._consumer.seek(tp, records[0].offset)
            raise
        return {tp: records for tp, records in batches.items() if tp.topic not in changed}

    async def follow(self) -> AsyncIterator[ConsumerRecord]:
        """For ever. aiokafka outwaits a broker that is away, so that is checked and reported."""
        is_away, looked = False, time.monotonic()
        while True:
            was_away = is_away
            try:
                async with asyncio.timeout(5 * LOOK_SECONDS):
                    if time.monotonic() > looked + LOOK_SECONDS:
                        await self.look()
                        is_away, looked = False, time.monotonic()
                    batches = await self.fetch()
            except (KafkaError, OSError) as error:
                if denial(error):
                    raise
                is_away, batches = True, {}
                await asyncio.sleep(LOOK_SECONDS)
            if is_away != was_away:
                state = "unreachable. Waiting for it." if is_away else "back."
                log.warning("Kafka at %s is %s", self._bootstrap, state)
            for records in batches.values():
                for record in records:
                    yield record

    async def stored(self) -> AsyncIterator[ConsumerRecord]:
        """Up to where the topics end now."""
        consumer = self._consumer
        await self.look()
        ends = await consumer.end_offsets(list(consumer.assignment()))
        while behind := [tp for tp, end in ends.items() if await consumer.position(tp) < end]:
            if not (batches := await consumer.getmany(*behind, timeout_ms=1_000 * LOOK_SECONDS)):
                await consumer.topics()  # raises if Kafka is away
            for tp, records in batches.items():
                for record in records:
                    if record.offset >= ends[tp]:
                        consumer.seek(tp, record.offset)  # it is the next call's
                        break
                    yield record

    async def look(self) -> set[str]:
        """Read what is new from its beginning. Return the topics that are gone, or have been recreated."""
        consumer, before = self._consumer, self.topics
        if (topics := await read_topology(consumer, self._names)) == before:
            return set()
        same = {name for name, old in before.items() if name in topics and topics[name].id == old.id}
        positions = {tp: await consumer.position(tp) for name in same for tp in before[name].partitions}
        consumer.assign([tp for topic in topics.values() for tp in topic.partitions])
        for tp in positions.keys() & consumer.assignment():
            consumer.seek(tp, positions[tp])
        self.topics = topics
        return before.keys() - same
