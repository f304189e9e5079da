"""What may be committed, on a real broker, when records are acknowledged out of order or never."""

import asyncio

import pytest
from aiokafka import AIOKafkaProducer

from likewise.settings import Settings
from likewise.streaming.consumer import faust_app
from likewise.streaming.topics import create_topics

pytestmark = pytest.mark.broker


async def test_a_commit_never_passes_an_unanswered_record(stack, tmp_path):
    settings = Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="holes", partitions=1)
    await create_topics(settings)
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for _ in range(5):
            await producer.send_and_wait("holes.sentences", b"x")
    app, received = faust_app("holes", settings, tmp_path), asyncio.Queue()

    @app.agent(app.topic("holes.sentences"))
    async def collect(stream):
        async for events in stream.noack_take(5, within=0.01):
            for event in events:
                received.put_nowait(event)

    async def committed_after(*events):
        for event in events:
            app.consumer.ledgers[event.message.tp].answered(event.message.offset)
        await app.consumer.commit()
        return await stack.committed("holes", "holes.sentences", 0)

    await app.start()
    try:
        events = [await asyncio.wait_for(received.get(), 60) for _ in range(5)]
        events[2].ack()  # as Faust does with a record that it skips
        assert await committed_after(*events[:2], *events[3:]) == 2
        assert await committed_after(events[2]) == 5
    finally:
        await app.stop()
