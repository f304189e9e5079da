"""The teacher's process: orders from one topic, and their receipts to another.

It commits no offsets. It reads both topics from the beginning, and an order is done if it has a receipt.
"""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress

from aiokafka import AIOKafkaProducer, ConsumerRecord
from aiokafka.errors import MessageSizeTooLargeError
from filelock import FileLock, Timeout
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from likewise.core.errors import LikewiseError
from likewise.core.messages import Feedback, Source
from likewise.core.orders import ITEMS, Order, Receipt
from likewise.core.settings import Settings
from likewise.model.store import Store, taught_store
from likewise.privacy.marks import Mark, Private
from likewise.streaming.kafka.connection import connection, wait_for_kafka
from likewise.streaming.kafka.reader import Reader
from likewise.streaming.kafka.topics import Topics, create_topics
from likewise.streaming.service import metrics
from likewise.streaming.service.health import reporting_health
from likewise.text.without_torch import keep_torch_from_spacy
from likewise_teacher.teacher import Teacher

log = logging.getLogger("likewise.teacher")


async def serve(settings: Settings) -> None:
    if not settings.teaching:
        raise LikewiseError("Teaching is off. Set LIKEWISE_TEACHING=true for the teacher and the gateway.")
    keep_torch_from_spacy()
    store, topics, ready = taught_store(settings), Topics.of(settings), asyncio.Event()
    async with AsyncExitStack() as stack:
        stack.callback(_sole_teacher(store).release)
        await stack.enter_async_context(reporting_health("teacher", settings, ready.is_set))
        teacher = await asyncio.to_thread(Teacher, store, settings)
        stack.enter_context(threadpool_limits(settings.cores))
        await wait_for_kafka(settings)
        await create_topics(settings, [topics.teaching, topics.changes, topics.feedback])
        options = connection(settings)
        producer = AIOKafkaProducer(**options, acks="all")
        # Nothing is stopped: each receipt is waited for, and there is no group to leave.
        await producer.start()
        receipts, orders = Reader(options, [topics.changes]), Reader(options, [topics.teaching])
        await receipts.start(from_beginning=True)
        done = {record.key async for record in receipts.stored()}
        await receipts.stop()
        await orders.start(from_beginning=True)
        marks = _Marks(Reader(options, [topics.feedback]))
        await marks.start()
        ready.set()
        async for record in orders.follow():
            if (order := _order(record)) and (key := order.id.encode()) not in done:
                if receipt := await asyncio.to_thread(teacher.carry_out, order, await marks.now()):
                    await _publish(producer, topics.changes, receipt)
                    metrics.RECORDS.labels("teacher").inc()
                done.add(key)


class _Marks:
    """The gateway checks privacy too, but a text may be marked while its order waits."""

    def __init__(self, feedback: Reader) -> None:
        self._feedback, self._marks = feedback, dict[Source, set[Mark]]()

    async def start(self) -> None:
        await self._feedback.start(from_beginning=True)

    async def now(self) -> Private:
        async for record in self._feedback.stored():
            with suppress(ValidationError):
                if (one := Feedback.model_validate_json(record.value or b"")).private:
                    self._marks[one.source] = Mark.all_of(one.text)
                elif one.unmark:
                    self._marks.pop(one.source, None)
        return Private(mark for own in self._marks.values() for mark in own)


async def _publish(producer: AIOKafkaProducer, topic: str, receipt: Receipt) -> None:
    try:
        await producer.send_and_wait(topic, receipt.model_dump_json().encode(), receipt.id.encode())
    except MessageSizeTooLargeError:
        log.warning("The receipt %s is too large for its topic, so it lists no examples", receipt.id)
        bare = receipt.model_dump_json(exclude=set(ITEMS))
        await producer.send_and_wait(topic, bare.encode(), receipt.id.encode())


def _sole_teacher(store: Store) -> FileLock:
    """A second one could carry out an old order after the first has carried out a newer one."""
    lock = FileLock(store.folder / ".teacher.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise LikewiseError(f"Another teacher is at work on {store.folder}. Run only one.") from None
    except OSError as error:
        raise LikewiseError(f"The teacher cannot write to {store.folder}: {error.strerror}.") from None
    return lock


def _order(record: ConsumerRecord) -> Order | None:
    try:
        return Order.model_validate_json(record.value or b"")
    except ValidationError:
        log.warning("Skipping %s:%d:%d, which is not an order", record.topic, record.partition, record.offset)
        return None
