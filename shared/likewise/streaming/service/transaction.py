"""A transactional producer, which is dropped after any error.

aiokafka cannot be trusted to abort: after some errors it forgets the transaction, and its next commit would
publish it. A new producer with the same id makes Kafka end whatever the last one left open.
"""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError

from likewise.streaming.kafka import patches
from likewise.streaming.kafka.fencing import Member
from likewise.streaming.service.writer import Unsent, Writer

# Then Kafka aborts an open transaction. That of a killed worker holds its topics' readers up until it does.
TRANSACTION_SECONDS = 10
ABORT_SECONDS = 1


class TransactionalWriter(Writer):
    def __init__(self, transactional_id: str, **options: Any) -> None:
        timeout = 1_000 * TRANSACTION_SECONDS
        super().__init__(**options, transactional_id=transactional_id, transaction_timeout_ms=timeout)
        self._member: Member  # of the transaction in hand

    async def start(self) -> None:
        try:
            async with asyncio.timeout(TRANSACTION_SECONDS):
                await super().start()
        except BaseException:
            await self.stop()
            raise

    async def stop(self) -> None:
        await patches.abandon(self._producer)

    def _new_producer(self) -> AIOKafkaProducer:
        producer = super()._new_producer()
        patches.amend_transactions(producer, lambda: self._member)
        return producer

    async def commit(
        self,
        records: Mapping[str, Unsent],
        offsets: Mapping[TopicPartition, tuple[int, str]],
        member: Member,
        singly: Collection[str],
    ) -> None:
        """Write the records by topic and commit the offsets, all or nothing. An error leaves open which.

        The topics in `singly` get a batch for each record, since their limit on size is one on batches.
        """
        self._member, producer = member, self._producer
        await producer.begin_transaction()
        steps = [producer.send_offsets_to_transaction(offsets, member.group)]
        for topic, unsent in records.items():
            steps.append((self._write_singly if topic in singly else self.write)(topic, unsent))
        tasks = list(map(asyncio.create_task, steps))
        try:
            async with asyncio.timeout(TRANSACTION_SECONDS):
                await asyncio.gather(*tasks)
                await producer.commit_transaction()
        finally:
            for task in tasks:
                task.cancel()

    async def _write_singly(self, topic: str, unsent: Unsent) -> None:
        for i in list(unsent):
            await self.write(topic, {i: unsent[i]})
            del unsent[i]

    async def try_out(self, topic: str, unsent: Unsent) -> None:
        """Like `write`, but in a transaction that is aborted, and by a producer that lasts only so long."""
        await self.start()
        try:
            await self._producer.begin_transaction()
            await self.write(topic, unsent)
        finally:
            try:
                with suppress(KafkaError, TimeoutError):  # then Kafka aborts it in time
                    await asyncio.wait_for(patches.abort(self._producer), ABORT_SECONDS)
            finally:
                await self.stop()
