"""Reading topics into the audit trail, without skipping a record."""

import asyncio
import logging
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeAlias

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.structs import OffsetAndTimestamp
from pydantic import ValidationError

from likewise.audit.facts import is_follow_up
from likewise.audit.shadows import ShadowRejection
from likewise.audit.trail import Arrival, Position, Trail
from likewise.core.messages import ROUTE_REFUSED, Decision, Feedback, Rejection, source_id
from likewise.core.orders import Receipt
from likewise.model.catalogue import Catalogue
from likewise.streaming.service import metrics
from likewise_gateway.citations import with_texts

log = logging.getLogger("likewise.gateway")

Followed: TypeAlias = Decision | Rejection | Feedback | Receipt
Kinds: TypeAlias = Mapping[str, type[Followed]]  # by topic


class Shadowed(Decision):
    """A decision on the shadow's topic."""


class Follower:
    """Follows the partitions assigned to `reader`.

    A recreated topic may have grown past the old offset, and aiokafka then reads on as if nothing had
    happened. So nothing is stored before `probe` has seen that its partition still begins with the same
    record. The probe is a second client, because Kafka answers the reader only after its waiting fetch.
    """

    def __init__(
        self,
        trail: Trail,
        kinds: Kinds,
        reader: AIOKafkaConsumer,
        probe: AIOKafkaConsumer,
        catalogue: Catalogue | None = None,
    ) -> None:
        self._catalogue = catalogue
        self._trail, self._kinds, self._reader, self._probe = trail, kinds, reader, probe
        self._firsts: dict[TopicPartition, OffsetAndTimestamp | None] = {}
        self._unconfirmed: dict[TopicPartition, Position] = {}  # stored before, and now read again
        self._next: dict[TopicPartition, int] = {}  # all before it is stored

    async def ends(self, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
        return dict(await self._probe.end_offsets(partitions))

    def behind(self, ends: Mapping[TopicPartition, int]) -> int:
        """How many records before these offsets are not stored yet."""
        return sum(max(0, end - self._next.get(tp, 0)) for tp, end in ends.items())

    async def lag(self, partitions: list[TopicPartition]) -> int:
        """Only between `store` and the next `fetch`, when all that the reader has passed is stored."""
        await self._realign(partitions)
        for tp in partitions:  # it also passes offsets that hold no record, such as a transaction's end
            self._next[tp] = await self._reader.position(tp)
        return self.behind(await self.ends(partitions))

    async def _realign(self, partitions: Iterable[TopicPartition]) -> list[TopicPartition]:
        """Those that begin with another record than before. They go back to the last record stored."""
        firsts = await self._probe.offsets_for_times(dict.fromkeys(partitions, 0))
        moved = [tp for tp, first in firsts.items() if (tp, first) not in self._firsts.items()]
        if moved:
            starts, ends = await self._probe.beginning_offsets(moved), await self.ends(moved)
            stored = self._trail.positions()
            for tp in moved:
                last = stored[tp].offset if tp in stored else starts[tp] - 1
                _note_expired(tp, starts[tp] - last - 1)
                self._unconfirmed.pop(tp, None)
                if starts[tp] <= last < ends[tp]:
                    self._unconfirmed[tp] = stored[tp]
                self._seek(tp, last if tp in self._unconfirmed else starts[tp])
            self._firsts |= firsts
        return moved

    async def fetch(self) -> dict[TopicPartition, list[ConsumerRecord]]:
        """The next records, which are sure to continue what is stored."""
        batches = dict(await self._reader.getmany(timeout_ms=500, max_records=1_000))
        for tp in await self._realign(batches):
            del batches[tp]
        for tp, (first, *_) in list(batches.items()):
            stored = self._unconfirmed.pop(tp, None)
            if stored and first.offset == stored.offset and first.timestamp != stored.timestamp:
                log.warning("The topic of %s:%d was recreated. Reading it from the beginning", *tp)
                del batches[tp]
                self._seek(tp, (await self._probe.beginning_offsets([tp]))[tp])
        return batches

    async def store(self, batches: Mapping[TopicPartition, list[ConsumerRecord]]) -> None:
        records = sorted((one for batch in batches.values() for one in batch), key=lambda r: r.timestamp)
        reached = {tp: Position(batch[-1].offset, batch[-1].timestamp) for tp, batch in batches.items()}
        arrivals = [arrival for record in records if (arrival := self._arrival(record))]
        await asyncio.to_thread(self._write, arrivals, reached)
        self._next |= {tp: last.offset + 1 for tp, last in reached.items()}
        results = (one.message for one in arrivals if isinstance(one.message, Decision | Rejection))
        metrics.RECORDS.labels("gateway").inc(len(records) - sum(map(is_follow_up, results)))

    def _write(self, arrivals: list[Arrival], reached: Mapping[TopicPartition, Position]) -> None:
        if catalogue := self._catalogue:
            catalogue.refresh()
        self._trail.write(with_texts(arrivals, catalogue), reached, catalogue.names if catalogue else ())

    def _seek(self, tp: TopicPartition, offset: int) -> None:
        self._reader.seek(tp, offset)
        self._next[tp] = offset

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
