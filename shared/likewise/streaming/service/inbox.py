"""The records that wait for a worker. Partitions take turns, so that long texts hold up only their own."""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Sequence

from aiokafka import ConsumerRecord
from faust.types import TP

from likewise.streaming.kafka.wire import weight

MOST_BYTES = 2_000_000  # that wait in one partition before it is fetched no further


class Inbox:
    def __init__(self) -> None:
        self._queues: OrderedDict[TP, deque[ConsumerRecord]] = OrderedDict()  # the first has the next turn
        self._arrived = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._queues)

    def put(self, partition: TP, records: Sequence[ConsumerRecord]) -> None:
        if records:
            self._queues.setdefault(partition, deque()).extend(records)
            self._arrived.set()

    async def wait(self) -> None:
        while not self:
            self._arrived.clear()
            await self._arrived.wait()

    def clear(self) -> None:
        self._queues.clear()

    def is_full(self, partition: TP) -> bool:
        return sum(len(record.value or b"") for record in self._queues.get(partition, ())) > MOST_BYTES

    def take(self, most_records: int, most_bytes: int) -> list[ConsumerRecord]:
        """At least one record of the partition whose turn it is, and as many more as fit, of any."""
        batch: list[ConsumerRecord] = []
        size, turns = 0, list(self._queues.items())
        self._queues.move_to_end(turns[0][0])
        for partition, queue in turns:
            while queue and len(batch) < most_records:
                if (more := size + weight(queue[0].value)) > most_bytes and batch:
                    break
                batch.append(queue.popleft())
                size = more
            if not queue:
                del self._queues[partition]
        return batch
