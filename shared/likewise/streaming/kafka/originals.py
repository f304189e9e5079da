"""The record in which a request arrived: its address, and reading it again while Kafka holds it."""

import asyncio
from datetime import UTC, datetime

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition, errors

from likewise.core.messages import Source
from likewise.core.settings import Settings
from likewise.streaming.kafka import patches
from likewise.streaming.kafka.connection import connection
from likewise.streaming.kafka.reader import new_consumer
from likewise.streaming.kafka.topology import read_topology

ANSWER_SECONDS = 20
FETCH_BYTES = 16_384  # a broker returns a larger batch all the same
UNREADABLE = (errors.CorruptRecordException, errors.RecordTooLargeError, errors.UnsupportedCodecError)


def source_of(record: ConsumerRecord) -> Source:
    return Source(
        topic=record.topic, partition=record.partition, offset=record.offset, timestamp=_time(record)
    )


class Originals:
    """Fetches single records by their source. It connects when first asked, and anew after an error."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._reader: AIOKafkaConsumer | None = None

    async def fetch(self, source: Source) -> ConsumerRecord | None:
        """None if the record is gone. If Kafka cannot tell, as in an outage, it raises a KafkaError."""
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                record = await self._at(TopicPartition(source.topic, source.partition), source.offset)
        except (errors.KafkaError, OSError) as error:
            await self.close()
            if isinstance(error, UNREADABLE):
                return None
            if isinstance(error, OSError):  # a timeout too
                raise errors.KafkaConnectionError(repr(error)) from error
            raise
        # A recreated topic has other records at the same offsets.
        return record if record and source_of(record) == source else None

    async def close(self) -> None:
        reader, self._reader = self._reader, None
        if reader:
            await patches.stop_reading(reader)

    async def _at(self, partition: TopicPartition, offset: int) -> ConsumerRecord | None:
        """The record at this offset or, after compaction or an aborted transaction, a later one."""
        reader = await self._connected()
        topic = (await read_topology(reader, [partition.topic])).get(partition.topic)
        if not topic or partition not in topic.partitions:
            return None
        starts, ends = await reader.beginning_offsets([partition]), await reader.end_offsets([partition])
        if not starts[partition] <= offset < ends[partition]:
            return None
        if reader.assignment() != {partition}:
            reader.assign([partition])
        reader.seek(partition, offset)
        reader.resume(partition)
        records: dict[TopicPartition, list[ConsumerRecord]] = {}
        while not records and await reader.position(partition) <= offset:
            records = await reader.getmany(timeout_ms=200, max_records=1)
        reader.pause(partition)  # or it would go on fetching
        return records[partition][0] if records else None

    async def _connected(self) -> AIOKafkaConsumer:
        if not self._reader:
            patches.replace_bad_bytes_in_header_names()
            self._reader = new_consumer(
                **connection(self._settings),
                auto_offset_reset="none",
                max_partition_fetch_bytes=FETCH_BYTES,
                fetch_max_wait_ms=10,  # a fetch that waits holds up the next request on its connection
            )
            await self._reader.start()
        return self._reader


def _time(record: ConsumerRecord) -> datetime | None:
    try:
        return datetime.fromtimestamp(record.timestamp / 1000, UTC) if record.timestamp >= 0 else None
    except (OverflowError, ValueError, OSError, TypeError):  # a producer may write any number here
        return None
