"""How a reader fetches."""

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin import NewTopic
from aiokafka.consumer import fetcher

from likewise.streaming.kafka.patches import BRIEF_WAIT_MS
from likewise.streaming.kafka.reader import Reader
from tests.streaming.stack import administering, eventually

pytestmark = pytest.mark.broker


async def test_a_fetch_of_quiet_partitions_waits_briefly_while_a_busy_one_is_left_out(stack, monkeypatch):
    fetches, request = [], fetcher.FetchRequest

    def noted(wait, least, most, isolation, topics, **options):
        fetches.append((sum(len(partitions) for _, partitions in topics), wait))
        return request(wait, least, most, isolation, topics, **options)

    async def last_is(partitions, wait):
        return fetches[-1:] == [(partitions, wait)]

    monkeypatch.setattr(fetcher, "FetchRequest", noted)
    async with administering(stack) as admin:
        await admin.create_topics([NewTopic("half-busy", 2, 1)])
    reader = Reader({"bootstrap_servers": stack.bootstrap}, ["half-busy"])
    try:
        await reader.start(from_beginning=True, patience=30)
        async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
            await producer.send_and_wait("half-busy", b"busy", partition=0)
        await eventually(lambda: last_is(1, BRIEF_WAIT_MS))
        assert [one.value for own in (await reader.fetch()).values() for one in own] == [b"busy"]
        await eventually(lambda: last_is(2, 500))
    finally:
        await reader.stop()
