"""What offsets tell: how far each stage is behind, and how many results there were lately."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, UnknownTopicOrPartitionError

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.pipeline.table import STAGES
from likewise.streaming.kafka.connection import check_access, connection, denial
from likewise.streaming.kafka.patches import heed_offset_errors, stop_reading
from likewise.streaming.kafka.reader import new_consumer
from likewise.streaming.kafka.topics import Topics, group_of
from likewise.streaming.kafka.topology import read_topology

log = logging.getLogger(__name__)

RECENT_MINUTES = 5
MOST_COUNTED = 10_000
COUNT_SECONDS = 20


class Span(NamedTuple):
    """A group's place in a partition."""

    start: int
    committed: int | None
    end: int  # an open transaction's records do not count yet

    @property
    def lag(self) -> int:
        return max(0, self.end - max(self.start, self.committed or 0))

    @property
    def expired(self) -> int:
        return 0 if self.committed is None else max(0, self.start - self.committed)


class Offsets:
    def __init__(self, admin: AIOKafkaAdminClient, reader: AIOKafkaConsumer) -> None:
        self._admin, self._reader = admin, reader

    async def spans(self, group: str, topics: Sequence[str]) -> dict[TopicPartition, Span]:
        """Of those topics that exist."""
        found = await read_topology(self._reader, topics)
        partitions = [tp for topic in found.values() for tp in topic.partitions]
        if not partitions:
            return {}
        commits = await self._admin.list_consumer_group_offsets(group)
        starts, ends = (
            await self._reader.beginning_offsets(partitions),
            await self._reader.end_offsets(partitions),
        )
        committed = {tp: commit.offset for tp, commit in commits.items() if commit.offset >= 0}
        return {tp: Span(starts[tp], committed.get(tp), ends[tp]) for tp in partitions}

    async def ends_of_unread(
        self, group: str, topics: Sequence[str]
    ) -> dict[tuple[str | None, TopicPartition], int]:
        """By topic id and partition, the ends of the topics in which the group has no commit at all."""
        found, spans = await read_topology(self._reader, topics), await self.spans(group, topics)
        unread = found.keys() - {tp.topic for tp, span in spans.items() if span.committed is not None}
        skipped = {tp: span for tp, span in spans.items() if tp.topic in unread}
        if count := sum(span.lag for span in skipped.values()):
            names = " and ".join(sorted(unread))
            log.warning("Skipping the %d records that %s holds, as LIKEWISE_START_FROM asks", count, names)
        return {(found[tp.topic].id, tp): span.end for tp, span in skipped.items()}

    async def count_recent(self, topic: str, most: int = MOST_COUNTED) -> int:
        """The records of the last few minutes. They are read, since a transaction's marker has an offset."""
        found = await read_topology(self._reader, [topic])
        if not (partitions := [tp for one in found.values() for tp in one.partitions]):
            return 0
        since = int((time.time() - 60 * RECENT_MINUTES) * 1000)
        firsts = await self._reader.offsets_for_times(dict.fromkeys(partitions, since))
        ends, count = await self._reader.end_offsets(partitions), 0
        for tp, first in firsts.items():
            if first:
                self._reader.assign([tp])
                self._reader.seek(tp, first.offset)
                while count < most and await self._reader.position(tp) < ends[tp]:
                    count += len((await self._reader.getmany(timeout_ms=200)).get(tp, ()))
        return min(count, most)

    async def workers(self, group: str) -> int:
        (answer,) = await self._admin.describe_consumer_groups([group])
        return len(answer.to_object()["groups"][0]["members"])


@asynccontextmanager
async def open_offsets(settings: Settings) -> AsyncIterator[Offsets]:
    options = connection(settings) | {"request_timeout_ms": 10_000}
    admin, reader = AIOKafkaAdminClient(**options), new_consumer(**options)
    heed_offset_errors(admin)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(admin.close)
        stack.push_async_callback(stop_reading, reader)
        await admin.start()
        await reader.start()
        yield Offsets(admin, reader)


async def mostly_rejected(settings: Settings) -> tuple[int, int] | None:
    """How many requests were rejected lately, and how many decided, if those are fewer."""
    topics = Topics.of(settings)
    try:
        async with asyncio.timeout(COUNT_SECONDS), open_offsets(settings) as offsets:
            rejected = await offsets.count_recent(topics.rejected)
            decided = await offsets.count_recent(topics.explanations, most=rejected)
    except (KafkaError, TimeoutError):  # whoever watches the lag may have no access to the results
        return None
    return (rejected, decided) if decided < rejected else None


async def lag_by_stage(settings: Settings) -> dict[str, dict[str, int]]:
    stages, topics = dict[str, dict[str, int]](), Topics.of(settings)
    try:
        await check_access(settings)
        async with open_offsets(settings) as offsets:
            for stage in STAGES:
                group = group_of(stage.name, settings)
                by_partition = await offsets.spans(group, topics.read_by(stage))
                for name in set(topics.read_by(stage)) - {tp.topic for tp in by_partition}:
                    if name != topics.input:
                        raise UnknownTopicOrPartitionError(name)
                    log.warning("The input topic %s does not exist.", name)
                spans = by_partition.values()
                stages[stage.name] = {
                    "workers": await offsets.workers(group),
                    "partitions": len(spans),
                    "lag": sum(span.lag for span in spans),
                    "expired": sum(span.expired for span in spans),
                }
    except KafkaError as error:
        hint = LikewiseError(f"Kafka answers {error}. Have the services been started?")
        raise denial(error) or hint from None
    return stages
