"""Writing answers to a topic, in their order. Faust's own producer only logs a failed delivery."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError, UnknownError
from aiokafka.partitioner import DefaultPartitioner
from aiokafka.producer.message_accumulator import BatchBuilder

from likewise.streaming.kafka.producer import new_producer
from likewise.streaming.service.records import Answer

TOO_LARGE = (MessageSizeTooLargeError, RecordListTooLargeError)
INVALID = UnknownError  # aiokafka has no name for what a compacted topic says of a record without a key
HALF_LIFE_SECONDS = 30

Unsent: TypeAlias = dict[int, Answer]  # by their positions in a batch


class _Load:
    """The bytes lately sent to each partition, by which a record without a key avoids those of long texts."""

    def __init__(self) -> None:
        self._bytes, self._faded = defaultdict[int, float](float), time.monotonic()

    def place(self, key: bytes | None, size: int, partitions: list[int], online: Iterable[int]) -> int:
        if (halvings := (time.monotonic() - self._faded) / HALF_LIFE_SECONDS) > 1:
            self._bytes.update({partition: load * 0.5**halvings for partition, load in self._bytes.items()})
            self._faded = time.monotonic()
        if key is None:
            partition = min(online, key=self._bytes.__getitem__)
        else:
            partition = DefaultPartitioner()(key, partitions, partitions)
        self._bytes[partition] += size
        return partition


class Writer:
    def __init__(self, **options: Any) -> None:
        """`options` are those of aiokafka's producer."""
        self._options, self._loads = options, defaultdict[str, _Load](_Load)

    async def start(self) -> None:
        self._producer = self._new_producer()
        await self._producer.start()

    async def stop(self) -> None:
        await self._producer.stop()

    async def restart(self) -> None:
        """A refused record leaves a hole in the producer's sequence numbers, which fails all after it."""
        await self.stop()
        await self.start()

    def _new_producer(self) -> AIOKafkaProducer:
        return new_producer(**self._options)

    async def write(self, topic: str, unsent: Unsent) -> None:
        """Strike off the answers as Kafka confirms them. An error is raised once all partitions are done."""
        partitions = sorted(await self._producer.partitions_for(topic))
        online = self._producer.client.cluster.available_partitions_for_topic(topic) or partitions
        placed = defaultdict[int, list[int]](list)
        for i, answer in unsent.items():
            placed[self._loads[topic].place(answer.key, answer.size, partitions, online)].append(i)
        sends = (self._send(topic, partition, positions, unsent) for partition, positions in placed.items())
        for error in await asyncio.gather(*sends, return_exceptions=True):
            if error:
                raise error

    async def _send(self, topic: str, partition: int, positions: list[int], unsent: Unsent) -> None:
        """Batch by batch, so that none overtakes a refused one."""
        while positions:
            batch, taken = self._producer.create_batch(), 0
            # The first always fits.
            while taken < len(positions) and _append(batch, unsent[positions[taken]]):
                taken += 1
            await (await self._producer.send_batch(batch, topic, partition=partition))
            for i in positions[:taken]:
                del unsent[i]
            del positions[:taken]


def _append(batch: BatchBuilder, answer: Answer) -> bool:
    headers = answer.published_headers
    return batch.append(timestamp=None, key=answer.key, value=answer.value, headers=headers) is not None
