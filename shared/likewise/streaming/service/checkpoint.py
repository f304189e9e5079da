"""The one owner of deliver, acknowledge and commit, whose order is what loses no record."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError
from faust.types import TP

from likewise.streaming.kafka.fencing import Member
from likewise.streaming.service.outbox import Outbox, Records
from likewise.streaming.service.partition_offsets import Commit, PartitionOffsets
from likewise.streaming.service.records import Answer

# After a record is taken alone, as after a restart, every batch is committed for so long. That is time to do
# again what the last process had not committed, so a record that kills twice is then in the first batch.
WARY_SECONDS = 2

Deliver = Callable[[Sequence[Answer]], Awaitable[list[Answer]]]  # returns once Kafka has confirmed them all
WriteCommits = Callable[[Mapping[TP, Commit]], Awaitable[bool]]  # false if the group did not take them


class Claim(NamedTuple):
    """A record in hand. If its topic is recreated meanwhile, it acknowledges nothing in the new one."""

    record: ConsumerRecord
    partition: PartitionOffsets
    reading: int  # how often reading had been resumed when it was fetched


class Checkpoint:
    """At least once: answers are delivered, and their offsets committed later."""

    def __init__(self, deliver: Deliver, write: WriteCommits) -> None:
        self._deliver, self._write = deliver, write
        self.partitions: dict[TP, PartitionOffsets] = {}  # those that this worker was last assigned
        self.active = False  # not during a rebalance, when another worker's commits may be ahead
        self._committing, self._wary_until = asyncio.Lock(), 0.0
        self._reading = 0
        self.must_rewind = False  # to the group's commits, which alone tell what has been published

    async def hand_over(self) -> None:
        """Commit what is done, so that the partitions' next owner need not repeat it, and then no more."""
        try:
            with suppress(KafkaError):
                await self.commit()
        finally:
            self.active = False

    async def suspend(self) -> None:
        """Commit nothing more, and wait for a commit that is under way."""
        self.active = False
        async with self._committing:
            pass

    def restart(self, starts: Mapping[TP, tuple[str | None, Commit | None]], careful: int) -> None:
        """Take on just these partitions, each with its topic's id and the place that it is read from.

        Of one that is new to this worker, the first `careful` records are to be taken alone.
        """
        self._reading, self.must_rewind = self._reading + 1, False
        earlier, self.partitions = self.partitions, {}
        for tp, (topic_id, start) in starts.items():
            same = tp in earlier and earlier[tp].topic_id == topic_id
            self.partitions[tp] = earlier[tp] if same else PartitionOffsets(topic_id, careful=careful)
            self.partitions[tp].resume(start)

    def claim(self, record: ConsumerRecord) -> Claim:
        partition = self.partitions.get(TP(record.topic, record.partition)) or PartitionOffsets()
        return Claim(record, partition, self._reading)

    def is_void(self, claim: Claim) -> bool:
        """Whether its answer must not be published. At least once, that can do no harm."""
        return False

    async def count_try(self, claim: Claim) -> int:
        """Note in a commit that this record is begun, and return how often it has been before."""
        tries = claim.partition.begin(claim.record.offset)
        await self.commit()
        return tries

    async def withdraw_try(self, claim: Claim) -> None:
        """The try that was counted last is over, and has not killed the process."""
        claim.partition.withdraw(claim.record.offset)
        await self.commit()

    async def forgive_tries(self, partitions: Iterable[PartitionOffsets]) -> None:
        """From here on, a death or a stall is not the doing of these partitions' records."""
        for partition in partitions:
            partition.tries = None
        self._wary_until = time.monotonic() + WARY_SECONDS
        await self.commit()

    async def finish(self, claims: Sequence[Claim], answers: Sequence[Answer]) -> list[Answer] | None:
        """Return the answers as they were sent, or None if the records will be read again instead."""
        # 1. Every delivery confirmed first, or a crash would lose the answers still in the buffer.
        sent = await self._deliver(answers)
        # 2. Only now may the offsets be committed.
        for claim in claims:
            claim.partition.acknowledge(claim.record.offset)
        # 3. That is left to the regular commit, unless a record may be about to kill the process again.
        if time.monotonic() < self._wary_until:
            await self.commit()
        return sent

    async def commit(self) -> bool:
        async with self._committing:
            return await self._commit_by(self._write)

    async def _commit_by(self, write: WriteCommits) -> bool:
        due = {tp: commit for tp, one in self.partitions.items() if (commit := one.due)}
        if not (due and self.active):
            return False
        partitions = self.partitions  # a rebalance may replace them meanwhile
        is_written = await write(due)
        if is_written:
            for tp, commit in due.items():
                partitions[tp].committed = commit
        return is_written


class TransactionalCheckpoint(Checkpoint):
    """Exactly once: answers are published in the transaction that commits their offsets, or not at all.

    Every other commit is a transaction too. A plain one that Kafka got late could set an offset back.
    """

    def __init__(self, deliver: Deliver, outbox: Outbox) -> None:
        super().__init__(deliver, partial(self._transact, {}))
        self._outbox = outbox
        self.member: Member  # as which the group's commits were last read

    def is_void(self, claim: Claim) -> bool:
        return not self.active or claim.reading != self._reading

    async def finish(self, claims: Sequence[Claim], answers: Sequence[Answer]) -> list[Answer] | None:
        sent = await self._deliver(answers)
        records = self._outbox.take()
        async with self._committing:
            if any(map(self.is_void, claims)):
                return None
            for claim in claims:
                claim.partition.acknowledge(claim.record.offset)
            is_published = await self._commit_by(partial(self._transact, records))
        return sent if is_published else None

    async def _transact(self, records: Records, commits: Mapping[TP, Commit]) -> bool:
        is_published = False
        try:
            is_published = await self._outbox.commit(records, as_offsets(commits), self.member)
        finally:
            if not is_published:  # what is acknowledged may now be ahead of what is published
                self.active, self.must_rewind = False, True
        return is_published


def as_offsets(commits: Mapping[TP, Commit]) -> dict[TopicPartition, tuple[int, str]]:
    return {TopicPartition(*tp): (commit.offset, commit.metadata) for tp, commit in commits.items()}
