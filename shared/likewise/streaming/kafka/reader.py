"""Reading whole topics outside any group, as they gain partitions or are recreated."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord
from aiokafka.errors import KafkaError, UnknownTopicOrPartitionError

from likewise.streaming.kafka.connection import denial
from likewise.streaming.kafka.patches import stop_reading
from likewise.streaming.kafka.topology import Topic, read_topology

log = logging.getLogger(__name__)

LOOK_SECONDS = 2


class Reader:
    def __init__(self, options: Mapping[str, Any], names: Sequence[str]) -> None:
        self._consumer = AIOKafkaConsumer(**options, auto_offset_reset="earliest")
        self._bootstrap, self._names = options["bootstrap_servers"], names
        self._topics: dict[str, Topic] = {}

    async def start(self, from_beginning: bool) -> None:
        await self._consumer.start()
        await self._reassign()
        for name in set(self._names) - self._topics.keys():
            raise UnknownTopicOrPartitionError(name)
        if not from_beginning:
            await self._consumer.seek_to_end()

    async def stop(self) -> None:
        await stop_reading(self._consumer)

    async def follow(self) -> AsyncIterator[ConsumerRecord]:
        """For ever. aiokafka outwaits a broker that is away, so that is checked and reported."""
        away = False
        while True:
            until = time.monotonic() + LOOK_SECONDS
            while time.monotonic() < until:
                for records in (await self._consumer.getmany(timeout_ms=500)).values():
                    for record in records:
                        yield record
            was_away, away = away, not await self._is_reassigned()
            if away != was_away:
                state = "unreachable. Waiting for it." if away else "back."
                log.warning("Kafka at %s is %s", self._bootstrap, state)

    async def stored(self) -> AsyncIterator[ConsumerRecord]:
        """Up to where the topics end now."""
        consumer = self._consumer
        await self._reassign()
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

    async def _is_reassigned(self) -> bool:
        try:
            await asyncio.wait_for(self._reassign(), 5 * LOOK_SECONDS)
        except (KafkaError, OSError) as error:
            if denial(error):
                raise
            return False
        return True

    async def _reassign(self) -> None:
        """What is new is read from its beginning."""
        consumer, before = self._consumer, self._topics
        if (topics := await read_topology(consumer, self._names)) == before:
            return
        same = (old for name, old in before.items() if name in topics and topics[name].id == old.id)
        positions = {tp: await consumer.position(tp) for topic in same for tp in topic.partitions}
        consumer.assign([tp for topic in topics.values() for tp in topic.partitions])
        for tp in positions.keys() & consumer.assignment():
            consumer.seek(tp, positions[tp])
        self._topics = topics
