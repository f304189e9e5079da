"""What may be committed, and where reading resumes, on a real broker."""

import asyncio

import pytest
from aiokafka import AIOKafkaClient, AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.protocol.commit import OffsetFetchRequest

from likewise.core.settings import Settings
from likewise.streaming.kafka.offsets import open_offsets
from likewise.streaming.kafka.topics import create_topics
from likewise.streaming.service.consumer import faust_app

pytestmark = pytest.mark.broker


async def deliver_nothing(answers):
    return answers


async def next_record(consumer):
    await asyncio.wait_for(consumer.inbox.wait(), 60)
    return consumer.inbox.take(1, 1)[0]


async def test_a_commit_never_passes_an_unanswered_record(stack, tmp_path):
    settings = Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="holes", partitions=1)
    await create_topics(settings)
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for _ in range(5):
            await producer.send_and_wait("holes.sentences", b"x")
    app, consumer = faust_app("holes", ["holes.sentences"], settings, tmp_path, deliver_nothing)

    async def committed_after(*records):
        await consumer.checkpoint.finish(list(map(consumer.checkpoint.claim, records)), [])
        await consumer.commit()
        return await stack.committed("holes", "holes.sentences", 0)

    await app.start()
    try:
        records = [await next_record(consumer) for _ in range(5)]
        assert await committed_after(*records[:2], *records[3:]) == 2
        assert await committed_after(records[2]) == 5
    finally:
        await app.stop()


async def test_a_coordinator_that_is_not_ready_is_not_taken_for_a_group_without_commits(
    stack, tmp_path, monkeypatch
):
    settings = Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="loading", partitions=1)
    await create_topics(settings)
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for _ in range(5):
            await producer.send_and_wait("loading.sentences", b"x")
    async with AIOKafkaConsumer(
        bootstrap_servers=stack.bootstrap, group_id="loading", enable_auto_commit=False
    ) as earlier:
        earlier.assign([partition := TopicPartition("loading.sentences", 0)])
        earlier.seek(partition, 3)
        await earlier.commit()
    faults, send = [errors.GroupLoadInProgressError], AIOKafkaClient.send

    async def spoilt(client, node, request, **options):
        """As a broker answers for a moment after an outage, which is too short to hit on purpose."""
        response = await send(client, node, request, **options)
        if isinstance(request, OffsetFetchRequest) and faults:
            response.topics, response.error_code = [], faults.pop().errno
        return response

    monkeypatch.setattr(AIOKafkaClient, "send", spoilt)
    async with open_offsets(settings) as offsets:
        with pytest.raises(errors.GroupLoadInProgressError):
            await offsets.spans("loading", ["loading.sentences"])

    faults += 2 * [
        errors.GroupLoadInProgressError,
        errors.GroupCoordinatorNotAvailableError,
        errors.NotCoordinatorForGroupError,
    ]
    app, consumer = faust_app("loading", ["loading.sentences"], settings, tmp_path, deliver_nothing)
    await app.start()
    try:
        assert (await next_record(consumer)).offset == 3
        assert not faults
    finally:
        await app.stop()
