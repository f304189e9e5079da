"""Reading topics into the audit trail, without skipping a record."""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias

from aiokafka import ConsumerRecord, TopicPartition
from pydantic import ValidationError

from likewise.audit.facts import is_follow_up
from likewise.audit.shadows import ShadowRejection
from likewise.audit.trail import Arrival, Position, Trail
from likewise.core.messages import ROUTE_REFUSED, Decision, Feedback, Rejection, source_id
from likewise.core.orders import Receipt
from likewise.model.catalogue import Catalogue
from likewise.streaming.kafka.reader import Reader
from likewise.streaming.service import metrics
from likewise_gateway.citations import with_texts

log = logging.getLogger("likewise.gateway")

Followed: TypeAlias = Decision | Rejection | Feedback | Receipt
Kinds: TypeAlias = Mapping[str, type[Followed]]  # by topic


class Shadowed(Decision):
    """A decision on the shadow's topic."""


class Follower:
    """Stores what a started `reader` reads, from where the trail ends."""

    def __init__(
        self, trail: Trail, kinds: Kinds, reader: Reader, catalogue: Catalogue | None = None
    ) -> None:
        self._trail, self._kinds, self._reader, self._catalogue = trail, kinds, reader, catalogue
        # By topic id and partition, the offset before which all is stored.
        self._next = {self._key(tp): offset for tp, offset in reader.resume(trail.positions()).items()}

    def behind(self, ends: Mapping[TopicPartition, int]) -> int:
        """How many records before these offsets are not stored yet."""
        return sum(max(0, end - self._next.get(self._key(tp), 0)) for tp, end in ends.items())

    async def lag(self) -> int:
        """Only between two calls of `store_next`, when all that the reader has passed is stored."""
        await self._reader.look()
        await self._skip_to(await self._reader.positions())
        return self.behind(await self._reader.ends())

    async def store_next(self) -> bool:
        """Store the next records, and return whether any came."""
        if not (batches := await self._reader.fetch()):
            return False
        await self._skip_to({tp: batch[0].offset for tp, batch in batches.items()})
        records = sorted((one for batch in batches.values() for one in batch), key=lambda r: r.timestamp)
        topics = self._reader.topics
        # Not the last records' offsets, since a transaction's marker may follow them.
        positions = await self._reader.positions(batches)
        reached = {tp: Position(offset - 1, topics[tp.topic].id) for tp, offset in positions.items()}
        follow_ups = await asyncio.to_thread(self._write, records, reached)
        self._next |= {self._key(tp): last.offset + 1 for tp, last in reached.items()}
        metrics.RECORDS.labels("gateway").inc(len(records) - follow_ups)
        return True

    async def _skip_to(self, offsets: Mapping[TopicPartition, int]) -> None:
        """The offsets that the reader has passed over held no record, or one that has expired."""
        expected = {tp: self._next.get(self._key(tp), offset) for tp, offset in offsets.items()}
        if gaps := [tp for tp, offset in offsets.items() if offset > expected[tp]]:
            for tp, start in (await self._reader.starts(gaps)).items():
                _note_expired(tp, min(start, offsets[tp]) - expected[tp])
        self._next |= {self._key(tp): offset for tp, offset in offsets.items()}

    def _key(self, tp: TopicPartition) -> tuple[str | None, TopicPartition]:
        topic = self._reader.topics.get(tp.topic)
        return topic.id if topic else None, tp

    def _write(self, records: Sequence[ConsumerRecord], reached: Mapping[TopicPartition, Position]) -> int:
        """Store the records, and return how many of them are follow-ups."""
        follow_ups = 0

        def arrivals() -> Iterator[Arrival]:
            """One at a time, since a decision takes ten times the memory of its JSON."""
            nonlocal follow_ups
            for one in filter(None, map(self._arrival, records)):
                follow_ups += isinstance(one.message, Decision | Rejection) and is_follow_up(one.message)
                yield one

        if catalogue := self._catalogue:
            catalogue.refresh()
        self._trail.write(with_texts(arrivals(), catalogue), reached, catalogue.names if catalogue else ())
        return follow_ups

    def _arrival(self, record: ConsumerRecord) -> Arrival | None:
        with suppress(ValidationError):
            message = _read(self._kinds[record.topic], record.value or b"")
            if isinstance(message, Rejection) and message.code == ROUTE_REFUSED:
                return None  # or it could take the place of its request's decision
            if isinstance(message, Receipt) or message.source:
                return Arrival(
                    message,
                    record.value.decode(),
                    record.key,
                    min(max(record.timestamp / 1000, 0), time.time()),
                    isinstance(message, Shadowed | ShadowRejection),
                )
        log.warning(
            "Skipping %s, which is not a Likewise record",
            source_id(record.topic, record.partition, record.offset),
        )
        return None


def _read(kind: type[Followed], value: bytes) -> Followed:
    if kind is Shadowed:
        with suppress(ValidationError):
            return ShadowRejection.model_validate_json(value)
    return kind.model_validate_json(value)


def _note_expired(tp: TopicPartition, count: int) -> None:
    if count > 0:
        log.error("%d records of %s:%d expired before they reached the audit trail", count, *tp)
        metrics.EXPIRED.labels("gateway").inc(count)
        metrics.LAST_EXPIRY.labels("gateway").set_to_current_time()
