"""Topics that change under a running parser or client, on a broker that creates topics when asked."""

import asyncio
import json
import logging
import signal
from collections import Counter
from contextlib import aclosing, contextmanager, suppress
from types import SimpleNamespace
from unittest.mock import Mock

import msgpack
import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic
from aiokafka.errors import KafkaError
from faust.exceptions import ConsumerNotStarted
from prometheus_client import REGISTRY

from likewise import Client
from likewise.cli.stack import members
from likewise.core.settings import Settings
from likewise.pipeline.table import PARSER
from likewise.streaming.kafka.offsets import open_offsets
from likewise.streaming.kafka.topics import create_topics
from likewise.streaming.kafka.topology import Topic, read_topology
from likewise.streaming.service.consumer import LOOK_SECONDS, Consumer
from likewise.streaming.service.monitor import Monitor
from likewise.streaming.service.partition_offsets import Commit
from tests.streaming.stack import (
    PORTS,
    Stack,
    add_partition,
    administering,
    eventually,
    get,
    metric,
    service,
    wait_for,
)
from tests.support import ROOT

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("own stacks")]
LAST = "the last before the topic is deleted"  # it may or may not be read
REJECTION = json.loads((ROOT / "tests/fixtures/format-1/rejection.json").read_bytes())


@pytest.fixture(scope="module")
def site(broker, tmp_path_factory):
    """Of a stack, only the broker runs."""
    site = Stack(tmp_path_factory.mktemp("eager"))
    site.redis_url = ""
    site.kafka = members.kafka(
        site.state, site.kafka_port, next(PORTS), {"auto.create.topics.enable": "true"}
    )
    site.kafka.start()
    asyncio.run(site.kafka.wait_until_ready())
    yield site
    asyncio.run(site.kafka.stop(1))


@contextmanager
def parser(site, prefix, **settings):
    port = next(PORTS)
    env = site.environment(
        topic_prefix=prefix, partitions=1, health_port=port, session_seconds=20, **settings
    )
    with service("likewise_parser", env) as process:
        wait_for(lambda: get(port, "/ready")[0] == 200 or process.poll() is not None)
        yield process, port
        assert process.poll() is None


async def publish(site, topic, texts, partition=0):
    async with AIOKafkaProducer(bootstrap_servers=site.bootstrap, enable_idempotence=True) as producer:
        await asyncio.gather(*[await producer.send(topic, t.encode(), partition=partition) for t in texts])


async def parsed(site, prefix, count):
    async def texts():
        found = [
            json.loads(msgpack.unpackb(record.value)["request"])["text"]
            for record in await site.records(f"{prefix}.parsed")
        ]
        found = [text for text in found if text != LAST]
        return len(set(found)) >= count and list(dict.fromkeys(found))

    return await eventually(texts, 60)


async def recreate(site, topic):
    async with administering(site) as admin:
        await admin.delete_topics([topic])
        await admin.create_topics([NewTopic(topic, 1, 1)])  # unless a client's question has done so


def numbered(word, count):
    return [f"{word} {number}" for number in range(count)]


async def test_recreated_topics_and_new_partitions_are_read_from_their_beginning(site):
    await create_topics(Settings(kafka_bootstrap=site.bootstrap, topic_prefix="anew", partitions=1))
    await publish(site, "anew.sentences", ["from before the first start"])
    with parser(site, "anew", start_from="latest") as (process, _):
        await publish(site, "anew.sentences", sent := numbered("first", 100))
        assert await parsed(site, "anew", 100) == sent
        for texts in (numbered("more", 300), numbered("fewer", 20)):
            process.send_signal(signal.SIGSTOP)
            # This answers its last fetch, which would otherwise tell it of the deletion.
            await publish(site, "anew.sentences", [LAST])
            await recreate(site, "anew.sentences")
            await publish(site, "anew.sentences", texts)
            await asyncio.sleep(LOOK_SECONDS)  # sooner than that, it may read a few before the beginning
            process.send_signal(signal.SIGCONT)
            assert await parsed(site, "anew", len(sent := sent + texts)) == sent
        await add_partition(site, "anew.sentences")
        await publish(site, "anew.sentences", texts := numbered("added", 20), partition=1)
        assert await parsed(site, "anew", len(sent) + 20) == sent + texts


async def test_a_look_at_the_topics_that_was_held_up_is_not_trusted_for_the_next_records():
    tp, ids = TopicPartition("sentences", 0), ["old", "new"]

    async def read_topics():
        await asyncio.sleep(LOOK_SECONDS)
        return {tp.topic: SimpleNamespace(id=ids.pop(0))}

    checkpoint = SimpleNamespace(active=True, partitions={tp: SimpleNamespace(topic_id="old")})
    consumer = SimpleNamespace(checkpoint=checkpoint, _looked=0.0, _read_topics=read_topics)
    assert [await Consumer._topic_was_recreated(consumer) for _ in range(2)] == [False, True]


async def test_the_lag_counts_a_partition_that_no_worker_has_yet(site):
    await create_topics(
        settings := Settings(kafka_bootstrap=site.bootstrap, topic_prefix="lag", partitions=3)
    )
    for partition, count in enumerate((1, 10, 100)):
        await publish(site, "lag.sentences", numbered("text", count), partition)
    own, anothers = (TopicPartition("lag.sentences", number) for number in range(2))
    topics = {"lag.sentences": Topic(None, [own, anothers])}  # as the group last saw it
    consumer = SimpleNamespace(
        checkpoint=SimpleNamespace(partitions={}), topics=topics, assignment=lambda: {own}
    )
    monitor = Monitor(PARSER, settings, consumer)
    looking = asyncio.create_task(monitor.run())
    await asyncio.to_thread(wait_for, lambda: monitor.in_touch)
    looking.cancel()
    assert REGISTRY.get_sample_value("likewise_lag_records", {"stage": "parser"}) == 101


async def test_the_monitor_may_look_before_faust_has_started(site):
    await create_topics(settings := Settings(kafka_bootstrap=site.bootstrap, topic_prefix="early"))
    consumer = SimpleNamespace(
        checkpoint=SimpleNamespace(partitions={}), topics={}, assignment=Mock(side_effect=ConsumerNotStarted)
    )
    async with open_offsets(settings) as offsets:

        async def looked():
            with suppress(KafkaError):  # the group's coordinator may be starting
                await monitor._look(offsets)
                return True

        monitor = Monitor(PARSER, settings, consumer)
        await eventually(looked)
    assert monitor.in_touch


async def test_a_commit_that_outlived_its_topic_is_not_believed(site):
    await create_topics(
        settings := Settings(kafka_bootstrap=site.bootstrap, topic_prefix="late", partitions=1)
    )
    await publish(site, "late.sentences", texts := numbered("text", 9))
    async with AIOKafkaConsumer(
        bootstrap_servers=settings.kafka_bootstrap, group_id="late.parser", enable_auto_commit=False
    ) as earlier:
        (topic,) = (await read_topology(earlier, ["late.sentences"])).values()
        earlier.assign(topic.partitions)
        await earlier.commit({topic.partitions[0]: (5, Commit(5, f"{topic.id}0").metadata)})
    with parser(site, "late"):
        assert await parsed(site, "late", 9) == texts


async def test_a_missing_input_topic_is_waited_for_and_not_created(site):
    with parser(site, "wait", input_topic="theirs", input_format="text") as (_, port):
        await publish(site, "wait.sentences", ["ours"])
        assert await parsed(site, "wait", 1) == ["ours"]
        assert metric(port, "likewise_missing_topics") == 1
        async with administering(site) as admin:
            assert "theirs" not in await admin.list_topics()
            await admin.create_topics([NewTopic("theirs", 1, 1)])
        await publish(site, "theirs", ["theirs"])
        assert await parsed(site, "wait", 2) == ["ours", "theirs"]
        wait_for(lambda: metric(port, "likewise_missing_topics") == 0)
        async with administering(site) as admin:
            await admin.delete_topics(["theirs"])
        wait_for(lambda: metric(port, "likewise_missing_topics") == 1)
        await publish(site, "wait.sentences", ["ours again"])
        assert await parsed(site, "wait", 3) == ["ours", "theirs", "ours again"]


async def test_the_client_follows_changes_and_is_quiet_in_an_outage(site, caplog):
    await create_topics(Settings(kafka_bootstrap=site.bootstrap, topic_prefix="seen", partitions=1))

    async def arrive(offsets, partition=0):
        values = [json.dumps(REJECTION | {"source": REJECTION["source"] | {"offset": n}}) for n in offsets]
        await publish(site, "seen.rejected", values, partition)
        assert sorted([(await anext(results)).source.offset for _ in offsets]) == list(offsets)

    async with (
        asyncio.timeout(120),
        Client(site.bootstrap, topic_prefix="seen") as client,
        aclosing(client.watch(from_beginning=True)) as results,
    ):
        await arrive(range(3))
        await add_partition(site, "seen.rejected")
        await arrive(range(3, 5), partition=1)
        await recreate(site, "seen.rejected")
        await arrive(range(5, 15))
        caplog.clear()
        await site.kafka.stop(0)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(results), 6)
    assert "is unreachable" in caplog.text
    places = Counter((r.pathname, r.lineno) for r in caplog.records if r.levelno >= logging.WARNING)
    assert max(places.values()) <= 2, caplog.text
