"""A request is stored once, or its sender is told."""

import asyncio

import pytest
from aiokafka import AIOKafkaClient, errors
from aiokafka.protocol.produce import ProduceRequest

from likewise.streaming.kafka.publisher import Publisher
from tests.streaming.test_records import create

pytestmark = pytest.mark.broker


def losing(monkeypatch, is_lost):
    """Kafka stores what is written, but some of its confirmations never arrive."""
    send = AIOKafkaClient.send

    async def lossy(client, node, request, **options):
        response = await send(client, node, request, **options)
        if isinstance(request, ProduceRequest) and is_lost():
            raise errors.RequestTimedOutError()
        return response

    monkeypatch.setattr(AIOKafkaClient, "send", lossy)


async def test_a_lost_confirmation_makes_no_duplicate(stack, monkeypatch):
    await create(stack, publisher_once={})
    losses = iter([True, True])
    losing(monkeypatch, lambda: next(losses, False))
    publisher = Publisher({"bootstrap_servers": stack.bootstrap, "request_timeout_ms": 60_000})
    await publisher.send_and_wait("publisher.once", b"1", b"key")
    await publisher.stop()
    assert ([*losses], [record.value for record in await stack.records("publisher.once")]) == ([], [b"1"])


async def test_it_gives_up_all_that_waits_and_then_works_again(stack, monkeypatch):
    await create(stack, publisher_silent={})
    publisher = Publisher({"bootstrap_servers": stack.bootstrap, "request_timeout_ms": 3_000})
    with monkeypatch.context() as outage:
        losing(outage, lambda: True)
        waiting = [await publisher.send("publisher.silent", value, b"key") for value in (b"1", b"2")]
        failures = await asyncio.gather(*waiting, return_exceptions=True)
    assert list(map(type, failures)) == [errors.KafkaTimeoutError] * 2
    await publisher.send_and_wait("publisher.silent", b"3", b"key")
    await publisher.stop()
    assert [record.value for record in await stack.records("publisher.silent")][-1] == b"3"
