"""No record, schema, label or route stops the stream. Only the broker runs, and it enforces ACLs."""

import asyncio
import json
import signal
from concurrent.futures import wait
from contextlib import asynccontextmanager, closing, suppress

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic
from confluent_kafka import admin

from likewise.cli.stack import members
from likewise.core.messages import Source
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import STARTER, Model
from likewise.pipeline.explainer import ExplainerStage
from likewise.pipeline.jobs import Received
from likewise.streaming.kafka.connection import connection
from likewise.streaming.kafka.headers import FIRST_SOURCE, REQUEST
from likewise.streaming.kafka.producer import new_producer
from likewise.streaming.kafka.topics import create_topics
from likewise.streaming.service.partition_offsets import Commit
from likewise.streaming.service.records import Answer
from likewise.streaming.service.writer import Writer
from likewise_explainer import router
from likewise_explainer.handler import RoutingHandler
from tests.registry import FRAME, NOT_FOUND, STRING, small_registry
from tests.streaming.stack import PORTS, Stack, administering, eventually, service, wait_for
from tests.streaming.test_records import create, outcomes

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("own stacks")]


@pytest.fixture(scope="module")
def site(broker, tmp_path_factory):
    site = Stack(tmp_path_factory.mktemp("stalls"))
    site.redis_url = ""
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    site.kafka = members.kafka(site.state, site.kafka_port, next(PORTS), properties)
    site.kafka.start()
    asyncio.run(site.kafka.wait_until_ready())
    yield site
    asyncio.run(site.kafka.stop(1))


async def queue(site, prefix, values, tries):
    """Publish the values, as if the parser had died so many times on the first."""
    await create_topics(Settings(kafka_bootstrap=site.bootstrap, topic_prefix=prefix, partitions=1))
    async with AIOKafkaProducer(bootstrap_servers=site.bootstrap) as producer:
        for value in values:
            await producer.send_and_wait(f"{prefix}.sentences", value)
    group = {"group_id": f"{prefix}.parser", "enable_auto_commit": False}
    async with AIOKafkaConsumer(bootstrap_servers=site.bootstrap, **group) as consumer:
        consumer.assign([partition := TopicPartition(f"{prefix}.sentences", 0)])
        await consumer.commit({partition: (0, Commit(0, None, (0, tries)).metadata)})


async def counted_tries(site, prefix):
    async with administering(site) as client:
        (commit,) = (await client.list_consumer_group_offsets(f"{prefix}.parser")).values()
    return Commit.read(*commit).tries


async def test_a_record_that_kills_while_it_is_read_is_rejected_unread(site):
    await queue(site, "unread", [b"unreadable", b"Why?"], tries=3)
    env = site.environment(topic_prefix="unread", session_seconds=2)
    with service("tests.streaming.faulty_parser", env) as process:
        assert await asyncio.to_thread(process.wait, 90) == -signal.SIGKILL
    with service("tests.streaming.faulty_parser", env):
        poison, next_one = (await outcomes(site, "unread", 2)).values()
    assert (poison["code"], poison["payload"], "code" in next_one) == ("crashed", None, False)


async def test_an_outage_of_the_registry_is_no_try_and_a_bad_schema_is_no_outage(site):
    bad = [b"\0\xff\xff\xff\xffabc", b"\0\0\0\0\2abc", b"\0\0\0\0\3abc"]
    await queue(site, "away", [FRAME + b"\x08Why?", *bad, FRAME + b"\x08Who?"], tries=2)
    answers = {"/schemas/ids/1": (200, STRING), "/schemas/ids/2": (403, "{}"), "/schemas/ids/3": NOT_FOUND}
    asked = []

    def sound(path, _):
        return (
            (200, "[1]")
            if path == "/subjects/away.sentences-value/versions"
            else answers.get(path, (404, ""))
        )

    def failing(path, query):
        """It is back for a moment, so that the record is tried, and then away again."""
        asked.append(path)
        return sound(path, query) if len(asked) == 2 else (503, "")

    with small_registry() as registry:
        registry.answer = failing
        env = site.environment(topic_prefix="away", schema_registry_url=registry.url)
        with service("likewise_parser", env):
            await asyncio.to_thread(wait_for, lambda: len(asked) > 3)
            # A death now would leave the count as it was.
            assert (asked.count("/schemas/ids/1"), await counted_tries(site, "away")) == (1, (0, 2))
            registry.answer = sound
            found = await outcomes(site, "away", 5)
    assert [one.get("code") for one in found.values()] == [None, *["unknown_schema"] * 3, None]


@asynccontextmanager
async def explainer(site, prefix, routes, **settings):
    """The handler of an explainer with these routes."""
    own = {"kafka_bootstrap": site.bootstrap, "topic_prefix": prefix, "partitions": 1}
    await create_topics(Settings(**own))
    stage = ExplainerStage(Catalogue([Model(STARTER)]), Settings(**own, routes=routes, **settings))
    handler = RoutingHandler(stage)
    await asyncio.gather(handler._sender.start(), handler._router.start())
    try:
        yield handler
    finally:
        copier = handler._router._writer._producer
        await asyncio.gather(handler._sender._writer.stop(), copier.client.close())
        await copier._sender.close()


@pytest.fixture(scope="module")
def decided(starter):
    decision = starter.explain("Where is Oslo?")

    def answer(id, *labels, headers=(REQUEST,), **fields):
        source = Source(topic="in", partition=0, offset=id, timestamp=None)
        fields = {"id": str(id), "labels": list(labels), "abstained": False, "source": source} | fields
        job = Received(str(id), b"Where is Oslo?", source)
        return Answer("explainer", job, decision.model_copy(update=fields), None, list(headers))

    return answer


async def ids_on(site, *topics):
    return [[int(json.loads(one.value)["id"]) for one in await site.records(topic)] for topic in topics]


def readers(client, acl):
    """As the broker knows them, a moment after the controller."""
    return client.describe_acls(admin.AclBindingFilter(*acl)).result(60)


async def test_a_route_that_refuses_costs_only_its_own_copies(site, decided):
    await create(site, t_tiny={"max.message.bytes": "100"}, t_compact={"cleanup.policy": "compact"})
    await create(site, t_some_body={}, t_denied={})
    client = admin.AdminClient({"bootstrap.servers": site.bootstrap})
    only_reading = admin.ResourceType.TOPIC, "t.denied", "LITERAL", "User:*", "*", "READ", "ALLOW"
    wait(client.create_acls([admin.AclBinding(*only_reading)]).values(), 60)
    wait_for(lambda: readers(client, only_reading))
    labels = ["card_lost", "lost", "compact", "tiny", "some_body", "denied"]
    batch = [decided(n, label, "good") for n, label in enumerate(labels)]
    batch += [decided(6), decided(7, "good", meta={"asked_again": "in:0:0"})]
    routes = "lost=t.card.lost,(abstained)=t.review,*=t.{label}"
    async with explainer(site, "refuse", routes) as sender:
        assert await sender.deliver(batch) == batch
        (card_lost,) = sender._router._routes.of_labels(["card_lost"])
        topics = "refuse.explanations", "t.good", card_lost, "t.card.lost", "t.compact", "t.review"
        assert await ids_on(site, *topics) == [[*range(8)], [*range(6)], [0], [1], [2], [6]]
        records = await site.records("refuse.rejected")
        rejections = [json.loads(one.value) for one in records]
        assert {(one["code"], one["payload"]) for one in rejections} == {("route_refused", "Where is Oslo?")}
        causes = ["t.tiny refuses the decision", "collides with existing topic", "t.denied denies access"]
        assert [cause in one["message"] for cause, one in zip(causes, rejections, strict=True)] == [True] * 3
        assert sender._router.refused["t.denied"] == 1

        wait(client.delete_acls([admin.AclBindingFilter(*only_reading)]).values(), 60)
        wait_for(lambda: not readers(client, only_reading))
        again = [*records[-1].headers, (FIRST_SOURCE, b"")]
        await sender.deliver([decided(8, "denied", "good", headers=again)])
    assert await ids_on(site, "t.denied", "t.good") == [[8], [*range(6)]]
    assert "likewise-routed" not in dict((await site.records("t.denied"))[0].headers)


@pytest.mark.parametrize(("creates", "expected"), [(True, [[1], []]), (False, [[1]])])
async def test_a_routes_topic_is_deleted_in_use(site, decided, creates, expected):
    prefix, topic = f"gone{creates}", f"team.gone{creates}"
    await create(site, **{topic: {}})
    async with explainer(site, prefix, f"a={topic}", create_topics=creates) as sender:
        await sender.deliver([decided(0, "a")])
        async with administering(site) as client:
            await client.delete_topics([topic])

            async def is_gone():
                return topic not in await client.list_topics()

            await eventually(is_gone)
        await sender.deliver([decided(1, "a")])
    assert await ids_on(site, *[topic] * creates, f"{prefix}.rejected") == expected


async def test_a_silent_route_is_waited_for_once_and_an_outage_of_kafka_for_ever(site, decided, monkeypatch):
    write, tried, outages = Writer.write, [], [True] * 3

    async def silent(self, topic, unsent):
        if topic == "team.silent":
            tried.append(len(unsent))
            await asyncio.Event().wait()
        while topic == "team.slow" and outages:
            await asyncio.sleep(0.01)
        await write(self, topic, unsent)

    async def away(_):
        return bool(outages) and outages.pop()

    monkeypatch.setattr(Writer, "write", silent)
    monkeypatch.setattr(router.Router, "_outwait_outage", away)
    monkeypatch.setattr(router, "PAUSE_FACTOR", 1_000)
    monkeypatch.setattr(router, "LONGEST_PAUSE_SECONDS", 1_000)
    async with explainer(site, "silent", "*=team.{label}", stall_seconds=4) as sender:
        await sender.deliver([decided(0, "slow")])
        for n in (1, 2):
            await sender.deliver([decided(n, "silent")])
    assert (await ids_on(site, "team.slow", "silent.rejected"), tried) == ([[0], [1, 2]], [1])


async def test_no_request_is_larger_than_event_hubs_accepts(site):
    sizes = []

    async def relay(reader, writer):
        async def copy(source, sink, seen):
            with closing(sink), suppress(OSError, asyncio.IncompleteReadError):
                while head := await source.readexactly(4):
                    seen.append(int.from_bytes(head))
                    body = await source.readexactly(int.from_bytes(head))
                    sink.write(head + body.replace(*addresses))

        answers, questions = await asyncio.open_connection("127.0.0.1", site.kafka_port)
        await asyncio.gather(copy(reader, questions, sizes), copy(answers, writer, []))

    port = next(PORTS)
    addresses = [
        b"127.0.0.1" + one.to_bytes(4) for one in (site.kafka_port, port)
    ]  # as the broker names itself
    async with administering(site) as client:
        await client.create_topics([NewTopic("wide", 4, 1)])
    options = connection(Settings(kafka_bootstrap=f"127.0.0.1:{port}"))
    assert options["connections_max_idle_ms"] < 240_000
    async with await asyncio.start_server(relay, "127.0.0.1", port), new_producer(**options) as producer:
        await asyncio.gather(
            *[await producer.send("wide", bytes(400_000), partition=n % 4) for n in range(8)]
        )
    assert (800_000 < max(sizes) <= 1_046_528, len(await site.records("wide"))) == (True, 8)
