"""All use of Faust's and aiokafka's private parts, each with its reason.

Both libraries are pinned for this module's sake. tests/test_patches.py fails if a name used here goes.
"""

import asyncio
from abc import abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import aiokafka.client
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.client import ConnectionGroup
from aiokafka.consumer import fetcher
from aiokafka.protocol.commit import OffsetFetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.transaction import TxnOffsetCommitRequest
from aiokafka.record.default_records import DefaultRecordBatch, _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy
from faust.transport.consumer import RecordMap
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from likewise.core.errors import LikewiseError
from likewise.streaming.kafka.fencing import FencedCommit, Member, StableFetch

T = TypeVar("T")

PARTITION_BYTES = 270  # in a request, beside the records: at most a topic's name and some numbers
CLOSE_SECONDS = 1
BRIEF_WAIT_MS = 50
BUSY_PAUSES = 0.001, 0.002, 0.004, 0.008, 0.016, 0.032  # seconds
# To a write and to a commit of offsets, Kafka says the first as one of the others.
BUSY = {
    error.errno
    for error in (
        errors.ConcurrentTransactions,
        errors.NotEnoughReplicasError,
        errors.CoordinatorLoadInProgressError,
    )
}

# Any aiokafka client


def heed_offset_errors(reader: AIOKafkaConsumer | AIOKafkaAdminClient) -> None:
    """aiokafka ignores the error of a whole OffsetFetch answer, as from a coordinator that is still loading.

    It takes that for a group without commits, which would read a topic again from its start. Once the error
    is raised, a consumer finds its coordinator and retries.
    """
    send = reader._client.send

    async def checked(node: int, request: Any, **options: Any) -> Any:
        response = await send(node, request, **options)
        if isinstance(request, OffsetFetchRequest) and (code := getattr(response, "error_code", 0)):
            raise errors.for_code(code)()
        return response

    reader._client.send = checked


def wait_briefly_while_behind(reader: AIOKafkaConsumer) -> None:
    """While a busy partition's records wait to be taken, aiokafka fetches for the quiet ones alone.

    The busy one gets no more until that fetch has ended, which would be half a second or more. A brief wait
    for all fetches would keep an idle reader busy. The `reader` must have started.
    """
    own = reader._fetcher
    plan, usual = own._get_actions_per_node, own._fetch_max_wait_ms

    def planned(assignment: Any) -> Any:
        own._fetch_max_wait_ms = BRIEF_WAIT_MS if own._records else usual
        return plan(assignment)

    own._get_actions_per_node = planned


async def ask_broker(reader: AIOKafkaConsumer, request: object) -> Any:
    """Send a request that aiokafka lacks. Not on the connection that fetches, where it would have to wait."""
    client = reader._client
    return await client.send(client.get_random_node(), request, group=ConnectionGroup.COORDINATION)


async def stop_reading(reader: AIOKafkaConsumer) -> None:
    """In an outage, `stop` leaks the CancelledError of one of its own tasks, and leaves the client open."""
    try:
        await asyncio.gather(reader.stop(), return_exceptions=True)
    finally:
        await reader._client.close()


def cap_requests(producer: AIOKafkaProducer, most_bytes: int) -> None:
    """aiokafka puts a batch for each of a broker's partitions into one request, however large that gets.

    With this, the batches that do not fit wait for the next request.
    """
    accumulator, cluster = producer._message_accumulator, producer.client.cluster
    drain = accumulator.drain_by_nodes

    def capped(ignore_nodes: Collection[int], muted_partitions: Collection[TP] = ()) -> Any:
        sizes, muted = Counter[int | None](), set(muted_partitions)
        for tp, batches in accumulator._batches.items():
            if batches and tp not in muted:
                leader, size = cluster.leader_for_partition(tp), batches[0]._builder.size() + PARTITION_BYTES
                if sizes[leader] and sizes[leader] + size > most_bytes:
                    muted.add(tp)
                else:
                    sizes[leader] += size
        return drain(ignore_nodes, muted)

    accumulator.drain_by_nodes = capped


async def abandon(producer: AIOKafkaProducer) -> None:
    """Close a producer without sending what it holds. `stop` would wait for that, perhaps for ever."""

    async def refuse(*_: object, **__: object) -> None:
        raise errors.ProducerClosed()

    producer.client.send, producer._closed = refuse, True
    try:
        with suppress(errors.KafkaError, TimeoutError):
            await asyncio.wait_for(producer._sender.close(), CLOSE_SECONDS)
    finally:
        await producer.client.close()


async def abort(producer: AIOKafkaProducer) -> None:
    """aiokafka fails an assertion if Kafka has ended the transaction already."""
    if producer._txn_manager.is_in_transaction():
        await producer.abort_transaction()


def amend_transactions(producer: AIOKafkaProducer, member: Callable[[], Member]) -> None:
    """Commit offsets in the name of the group's `member`, and take each step as soon as Kafka can.

    Kafka is busy with the step before for a few milliseconds, and aiokafka would then wait for up to 100.
    """
    send = producer.client.send

    async def fenced(node: int, request: Any, **options: Any) -> Any:
        if isinstance(request, TxnOffsetCommitRequest):
            return FencedCommit.plain_response(await send(node, FencedCommit(request, member()), **options))
        return await send(node, request, **options)

    async def amended(node: int, request: Any, **options: Any) -> Any:
        for pause in BUSY_PAUSES:
            if not is_busy(response := await fenced(node, request, **options)):
                return response
            await asyncio.sleep(pause)
        return await fenced(node, request, **options)

    producer.client.send = amended


def is_busy(response: Any) -> bool:
    topics = getattr(response, "errors", None) or getattr(response, "topics", ())
    codes = (
        [] if response.API_KEY == MetadataRequest.API_KEY else [one[1] for _, own in topics for one in own]
    )
    return not BUSY.isdisjoint([getattr(response, "error_code", 0), *codes])


# All aiokafka clients of a process, so only for Likewise's own services


def never_create_topics_by_asking() -> None:
    """aiokafka lets a broker create any topic that it asks about, which may be somebody else's to create."""
    aiokafka.client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


def replace_bad_bytes_in_header_names() -> None:
    """Kafka accepts a header name that is not UTF-8. aiokafka raises on it, and would after every restart.

    With this it reads the bad bytes as U+FFFD, as Kafka's Java client does.
    """
    fetcher.MemoryRecords = _Records


class _Buffer(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _Buffer(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _LenientBatch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _buffer: bytearray

    def _read_msg(self) -> Any:
        if not isinstance(self._buffer, _Buffer):  # only now is it uncompressed
            self._buffer = _Buffer(self._buffer)
        return super()._read_msg()


class _Batch:
    """aiokafka's compiled batch, but for the rare one that only pure Python can decode."""

    def __init__(self, compiled: DefaultRecordBatch, raw: bytes) -> None:
        self.compiled, self.raw = compiled, raw

    def __getattr__(self, name: str) -> Any:
        return getattr(self.compiled, name)

    def __iter__(self) -> Iterator[Any]:
        try:
            return iter(list(self.compiled))
        except UnicodeDecodeError:
            return iter(list(_LenientBatch(self.raw)))


class _Records(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self) -> Any:
        raw, batch = self._next_slice, super().next_batch()
        return (
            _Batch(batch, raw)
            if isinstance(batch, DefaultRecordBatch) and not batch.is_control_batch
            else batch
        )


# Faust's consumer


class _Thread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: Any) -> Any:
        reader = super()._create_worker_consumer(transport)
        reader._isolation_level = "read_committed"  # Faust would classify aborted transactions
        heed_offset_errors(reader)
        return reader

    async def on_start(self) -> None:
        await super().on_start()
        wait_briefly_while_behind(self._ensure_consumer())


def committed_of(commits: Mapping[TP, tuple[int, str | None]]) -> dict[TP, tuple[int, str]]:
    return {tp: (offset, metadata or "") for tp, (offset, metadata) in commits.items() if offset >= 0}


class PatchedConsumer(driver.Consumer):
    """Leaves it to a subclass what is fetched, from where, and what becomes of it."""

    _thread: _Thread

    @abstractmethod
    async def take_records(self, partitions: set[TP], timeout: float) -> None:
        """Faust calls it again and again, except in a rebalance."""

    async def in_thread(self, work: Callable[[AIOKafkaConsumer], Awaitable[T]]) -> T:
        """Faust hides the aiokafka consumer, which must be used only in the thread that it lives in."""

        async def run() -> T:
            return await work(self._thread._ensure_consumer())

        return cast(T, await self._thread.call_thread(run))

    async def fetch(self, partitions: set[TP], timeout: float) -> tuple[RecordMap, dict[TP, int]]:
        """Records, and the positions just after them, which also pass markers and aborted records.

        The public `position` would wait for a partition that has none yet.
        """

        async def work(reader: AIOKafkaConsumer) -> tuple[RecordMap, dict[TP, int]]:
            records = await self._thread._fetch_records(reader, partitions, timeout, reader._max_poll_records)
            subscription = reader._subscription.subscription
            assignment = subscription and subscription.assignment
            states = {tp: assignment.state_value(tp) for tp in assignment.tps} if assignment else {}
            return records, {tp: state.position for tp, state in states.items() if state.has_valid_position}

        return await self.in_thread(work)

    async def read_commits(self) -> dict[TP, tuple[int, str]]:
        """Offsets with their metadata, which the public `committed` leaves out."""
        commits: dict[TP, tuple[int, str | None]] = await self.in_thread(
            lambda reader: reader._coordinator.fetch_committed_offsets(list(reader.assignment()))
        )
        return committed_of(commits)

    async def read_stable_commits(self) -> tuple[Member, dict[TP, tuple[int, str]]] | None:
        """This worker's place in the group, and offsets that only it can change. None if it is too early."""

        async def work(reader: AIOKafkaConsumer) -> tuple[Member, dict[TP, tuple[int, str]]] | None:
            group = reader._coordinator
            member = Member(group.group_id, group.generation, group.member_id)
            if member.generation < 0:  # Kafka would check nothing in a commit without one
                return None
            try:
                response = await group._send_req(StableFetch(member.group, reader.assignment()))
                commits = StableFetch.commits(response)
            except NotImplementedError:
                raise LikewiseError("LIKEWISE_DELIVERY=exactly-once needs Kafka 2.5 or later.") from None
            except errors.KafkaError as error:
                if error.retriable:  # the heartbeat finds a coordinator that has moved
                    return None
                raise
            return None if commits is None else (member, committed_of(commits))

        return await self.in_thread(work)

    async def rewind(self, positions: Mapping[TP, int | None]) -> None:
        """None stands for the beginning. The public `seek_to_beginning` would wait for an offline leader."""

        async def work(reader: AIOKafkaConsumer) -> None:
            for tp in reader.assignment() & positions.keys():
                if (position := positions[tp]) is None:
                    reader._fetcher.request_offset_reset([tp], fetcher.OffsetResetStrategy.EARLIEST)
                else:
                    reader.seek(tp, position)

        await self.in_thread(work)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> RecordMap:
        """Faust gets none. It would start two tasks for each, which costs more than some stages' work."""
        await self.take_records(active_partitions or set(), timeout)
        return {}

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)
