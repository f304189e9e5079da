"""How many requests were decided, and how many rejected, in the last few minutes."""

import time

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from likewise.core.settings import Settings
from likewise.streaming.kafka.connection import connection
from likewise.streaming.kafka.patches import stop_reading
from likewise.streaming.kafka.topics import Topics
from likewise.streaming.kafka.topology import read_topology

MINUTES = 5


async def recent_results(settings: Settings) -> tuple[int, int]:
    """The decisions and the rejections."""
    topics, reader = Topics.of(settings), AIOKafkaConsumer(**connection(settings), request_timeout_ms=10_000)
    try:
        await reader.start()
        return await _count(reader, topics.explanations), await _count(reader, topics.rejected)
    except KafkaError:  # whoever watches the lag may have no access to the results
        return 0, 0
    finally:
        await stop_reading(reader)


async def _count(reader: AIOKafkaConsumer, topic: str) -> int:
    found = await read_topology(reader, [topic])
    if not (partitions := [tp for one in found.values() for tp in one.partitions]):
        return 0
    since = int((time.time() - 60 * MINUTES) * 1000)
    firsts = await reader.offsets_for_times(dict.fromkeys(partitions, since))
    ends = await reader.end_offsets(partitions)
    return sum(ends[tp] - first.offset for tp, first in firsts.items() if first)
