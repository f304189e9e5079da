"""The shadow's process. It reads the parser's topic in a group of its own, so no stage waits for it."""

import asyncio
import logging

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.errors import CommitFailedError, IllegalStateError, MessageSizeTooLargeError

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.streaming.kafka.connection import connection, wait_for_kafka
from likewise.streaming.kafka.marks import MarkReader
from likewise.streaming.kafka.producer import new_producer
from likewise.streaming.kafka.topics import Topics, create_topics, group_of
from likewise.streaming.service import metrics
from likewise.streaming.service.health import reporting_health
from likewise_shadow.judge import Judge

log = logging.getLogger("likewise.shadow")
BATCH = 256


async def serve(settings: Settings) -> None:
    if not settings.shadow:
        raise LikewiseError("Shadows are off. Set LIKEWISE_SHADOW=true for this service and the gateway.")
    judge, topics, ready = Judge(settings), Topics.of(settings), asyncio.Event()
    async with reporting_health("shadow", settings, ready.is_set):
        await wait_for_kafka(settings)
        await create_topics(settings, [topics.parsed, topics.shadow, topics.marks])
        await (marks := MarkReader(settings)).start()
        producer = new_producer(**connection(settings), acks="all")
        consumer = AIOKafkaConsumer(
            topics.parsed,
            **connection(settings),
            group_id=group_of("shadow", settings),
            enable_auto_commit=False,
            auto_offset_reset="earliest",  # what is older than a trial is passed over
            session_timeout_ms=int(1_000 * settings.session_seconds),
            heartbeat_interval_ms=int(250 * settings.session_seconds),
        )
        await producer.start()
        await consumer.start()
        ready.set()
        while True:
            batches = await consumer.getmany(timeout_ms=1_000, max_records=BATCH)
            if batches:
                await marks.catch_up()
                judge.marks = marks.private
            judged = await asyncio.to_thread(judge, [record for own in batches.values() for record in own])
            for delivery in [await _send(producer, topics.shadow, *pair) for pair in judged]:
                await _confirmed(delivery)
            metrics.RECORDS.labels("shadow").inc(len(judged))
            try:
                if batches:
                    await consumer.commit({tp: own[-1].offset + 1 for tp, own in batches.items()})
            except (CommitFailedError, IllegalStateError):
                log.info("The group has changed, so some texts may be judged twice")
            await asyncio.sleep(
                0.5 if sum(map(len, batches.values())) < BATCH else 0
            )  # so that commits are few


async def _send(
    producer: AIOKafkaProducer, topic: str, key: bytes | None, value: bytes
) -> asyncio.Future[object]:
    try:
        delivery: asyncio.Future[object] = await producer.send(topic, value, key)
    except MessageSizeTooLargeError as error:
        (delivery := asyncio.Future()).set_exception(error)
    return delivery


async def _confirmed(delivery: asyncio.Future[object]) -> None:
    try:
        await delivery
    except MessageSizeTooLargeError:
        log.warning("A decision is too large for the shadow's topic, and is left out")
