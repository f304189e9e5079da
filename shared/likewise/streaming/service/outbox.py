"""Exactly once: a batch's records are collected, and then published in one transaction with its offsets."""

import asyncio
import logging
import uuid
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeAlias

from aiokafka import TopicPartition, errors

from likewise.streaming.kafka.connection import DENIALS
from likewise.streaming.kafka.fencing import Member
from likewise.streaming.service.records import Answer
from likewise.streaming.service.transaction import TransactionalWriter
from likewise.streaming.service.writer import INVALID, TOO_LARGE, Unsent

log = logging.getLogger(__name__)

PAUSE_SECONDS = 1
FAULTS = (errors.KafkaError, OSError)  # a timeout too
# What a topic says of a record, unlike what may befall any transaction.
REFUSALS = (*TOO_LARGE, INVALID, *DENIALS, errors.InvalidTopicError, errors.InvalidTimestampError)

Records: TypeAlias = Mapping[str, list[Answer]]  # by topic


class Outbox:
    """Stands in for a `Writer`, and takes every record at once, except for a topic that is in doubt.

    One refused record fails a whole transaction, and Kafka does not say which it was. That transaction's
    topics are then in doubt: a record for one is first tried out, so that the caller meets the refusal or
    the silence as it would with a `Writer`, and can send a rejection instead. The doubt ends once the topic
    has taken a whole batch.
    """

    def __init__(self, group: str, options: Mapping[str, Any]) -> None:
        self._group, self._options = group, options
        self._renew()
        self._records = defaultdict[str, list[Answer]](list)
        self._doubted, self._refusing = set[str](), set[str]()  # the second since it last took a record
        self.failing = False  # the last transaction did

    async def start(self) -> None:
        while not await self._connect():
            await asyncio.sleep(PAUSE_SECONDS)

    async def restart(self) -> None:
        """There is nothing to do after a refusal, since each try has a producer of its own."""

    async def write(self, topic: str, unsent: Unsent) -> None:
        """Strike off the answers that the topic will take. If it is cancelled, that is none."""
        refused, refusal = dict(unsent) if topic in self._doubted else {}, None
        try:
            await self._try_out(topic, refused)
        except REFUSALS as error:
            refusal = error
        self._records[topic] += [unsent.pop(i) for i in list(unsent) if i not in refused]
        if refusal:
            self._refusing.add(topic)
            raise refusal

    def take(self) -> Records:
        """All that was written since the last call."""
        records = {topic: own for topic, own in self._records.items() if own}
        self._records = defaultdict(list)
        return records

    async def commit(
        self, records: Records, offsets: Mapping[TopicPartition, tuple[int, str]], member: Member
    ) -> bool:
        """False if it is unknown whether they were published. The group's offsets will tell."""
        self.failing = not (await self._connect() and await self._publish(records, offsets, member))
        return not self.failing

    async def _publish(
        self, records: Records, offsets: Mapping[TopicPartition, tuple[int, str]], member: Member
    ) -> bool:
        unsent = {topic: dict(enumerate(own)) for topic, own in records.items()}
        try:
            await self._writer.commit(unsent, offsets, member, singly=self._doubted)
        except FAULTS as error:
            self._doubted |= (unconfirmed := {topic for topic, left in unsent.items() if left})
            log.warning(
                "A transaction failed (%s%s). Reading on from the last commit.",
                type(error).__name__,
                f", without an acknowledgement from {', '.join(sorted(unconfirmed))}" if unconfirmed else "",
            )
            self._started = False
            await self._writer.stop()
            if isinstance(error, DENIALS) and not isinstance(error, errors.TopicAuthorizationFailedError):
                raise
            if await self._connect():  # which ends the transaction, for which readers wait
                await self._writer.stop()
            self._renew()
            return False
        self._doubted -= records.keys() - self._refusing
        self._refusing -= records.keys()
        return True

    def _renew(self) -> None:
        """If a broker has left a transaction open (KAFKA-20734), the next one of that id would take it in."""
        self._id = f"{self._group}.{uuid.uuid4().hex}"
        self._writer, self._started = TransactionalWriter(self._id, **self._options), False

    async def _connect(self) -> bool:
        try:
            if not self._started:
                await self._writer.start()
        except DENIALS:
            raise
        except FAULTS as error:
            log.warning(
                "Kafka does not begin a transaction (%s). If it has fewer than three brokers, check its "
                "transaction.state.log.replication.factor and transaction.state.log.min.isr.",
                type(error).__name__,
            )
            return False
        self._started = True
        return True

    async def _try_out(self, topic: str, unsent: Unsent) -> None:
        while unsent:
            try:
                await TransactionalWriter(f"{self._id}.{topic}", **self._options).try_out(topic, unsent)
            except REFUSALS:
                raise
            except FAULTS:
                await asyncio.sleep(PAUSE_SECONDS)
