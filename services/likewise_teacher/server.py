"""The teacher's process: orders from one topic, and their receipts to another.

It commits no offsets. It reads both topics from the beginning, and an order is done if it has a receipt.
"""

import asyncio
import logging
from contextlib import AsyncExitStack

from aiokafka import AIOKafkaProducer, ConsumerRecord
from filelock import FileLock, Timeout
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from likewise.core.errors import LikewiseError
from likewise.core.orders import Order
from likewise.core.settings import Settings
from likewise.kafka.connection import connection, wait_for_kafka
from likewise.kafka.reader import Reader
from likewise.kafka.topics import Topics, create_topics
from likewise.model.store import Store, taught_store
from likewise.service import metrics
from likewise.service.health import health_server
from likewise_teacher.teacher import Teacher

log = logging.getLogger("likewise.teacher")


async def serve(settings: Settings) -> None:
    if not settings.teaching:
        raise LikewiseError("Teaching is off. Set LIKEWISE_TEACHING=true for the teacher and the gateway.")
    store, topics, ready = taught_store(settings), Topics.of(settings), asyncio.Event()
    metrics.READY.labels("teacher").set_function(ready.is_set)
    async with AsyncExitStack() as stack:
        stack.callback(_sole_teacher(store).release)
        if settings.health_port:
            await stack.enter_async_context(
                health_server(settings.health_host, settings.health_port, ready.is_set)
            )
        teacher = await asyncio.to_thread(Teacher, store, settings)
        stack.enter_context(threadpool_limits(settings.cores))
        await wait_for_kafka(settings)
        await create_topics(settings, [topics.teaching, topics.changes])
        options = connection(settings)
        producer = AIOKafkaProducer(**options, acks="all")
        await (
            producer.start()
        )  # nothing is stopped: each receipt is waited for, and there is no group to leave
        receipts, orders = Reader(options, [topics.changes]), Reader(options, [topics.teaching])
        await receipts.start(from_beginning=True)
        done = {record.key async for record in receipts.stored()}
        await receipts.stop()
        await orders.start(from_beginning=True)
        ready.set()
        async for record in orders.follow():
            if (order := _order(record)) and (key := order.id.encode()) not in done:
                if receipt := await asyncio.to_thread(teacher.carry_out, order):
                    await producer.send_and_wait(topics.changes, receipt.model_dump_json().encode(), key)
                    metrics.RECORDS.labels("teacher").inc()
                done.add(key)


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
