"""LIKEWISE_DELIVERY=exactly-once, as a read_committed reader sees it. The broker enforces ACLs."""

import asyncio
import json
import signal
import subprocess
from collections import Counter
from concurrent.futures import wait

import psutil
import pytest
import pytest_asyncio
from aiokafka import AIOKafkaProducer
from confluent_kafka import admin

from likewise import Client
from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.core.settings import Settings
from likewise.pipeline.jobs import Parsed
from likewise.streaming.kafka import wire
from likewise.streaming.kafka.offsets import lag_by_stage, open_offsets
from likewise.streaming.kafka.topics import create_topics
from tests.streaming.cluster import STAGES, Account, Cluster, running
from tests.streaming.load import Load
from tests.streaming.stack import PORTS, administering, environment, eventually, metric, service
from tests.streaming.test_records import create

pytestmark = [
    pytest.mark.broker,
    pytest.mark.xdist_group("own stacks"),
    pytest.mark.asyncio(loop_scope="module"),
]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def brokers(broker, tmp_path_factory):
    properties = {
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    settings = {"delivery": "exactly-once", "session_seconds": 3, "batch_size": 8}
    async with Cluster(tmp_path_factory.mktemp("once"), 1, properties, **settings) as cluster:
        yield cluster


@pytest_asyncio.fixture(loop_scope="module")
async def cluster(brokers):
    yield brokers
    await asyncio.gather(*(worker.stop(0) for worker in brokers.workers))


async def send(cluster, prefix, requests):
    await create_topics(Settings(kafka_bootstrap=cluster.bootstrap, topic_prefix=prefix, partitions=1))
    async with Client(cluster.bootstrap, topic_prefix=prefix) as client:
        await client.send(requests)


async def parsed(cluster, prefix):
    return [wire.unpack(record.value, Parsed).id async for record in cluster.stored(f"{prefix}.parsed")]


async def until(condition):
    async def question():
        return condition()

    await eventually(question)


def allow_only(cluster, kind, name, operation, pattern="LITERAL"):
    client = admin.AdminClient({"bootstrap.servers": cluster.bootstrap})
    acl = kind, name, pattern, "User:*", "*", operation, "ALLOW"
    wait(client.create_acls([admin.AclBinding(*acl)]).values(), 60)
    return until(lambda: client.describe_acls(admin.AclBindingFilter(*acl)).result(60))


@pytest.mark.parametrize(
    ("step", "end"),
    [
        ("begin_transaction", "late"),  # only the group's generation can fence it
        ("commit_transaction", "early"),  # it commits, and its successor must have waited for that
        ("commit_transaction", "killed"),
    ],
)
async def test_a_worker_freezes_in_a_transaction_and_is_replaced(cluster, monkeypatch, step, end):
    monkeypatch.setenv("FREEZE_AT", step)
    ids = ["before", "freeze", "after", "last"]
    requests, settings = [{"id": id, "text": "Why?"} for id in ids], {"topic_prefix": end}
    await send(cluster, end, requests[:1])
    (zombie,) = await cluster.run("parser", module="tests.streaming.freezing_{}", **settings)
    await send(cluster, end, requests[1:3])
    await until(lambda: running(zombie).status() == psutil.STATUS_STOPPED)
    first = await members(cluster, end)
    # Started only now, so that the partition is the zombie's. It is not ready while it waits for that.
    successor = asyncio.create_task(cluster.run("parser", **settings))
    if end == "late":
        await eventually(lambda: has(cluster, end, "after"))
    else:
        await eventually(lambda: is_replaced(cluster, end, first))
        await asyncio.sleep(1)  # in which a successor that did not wait would answer
    running(zombie).send_signal(signal.SIGKILL if end == "killed" else signal.SIGCONT)
    if end == "late":
        await until(lambda: "A transaction failed" in zombie.log.read_text())
    await successor
    await send(cluster, end, requests[3:])
    await eventually(lambda: has(cluster, end, "last"))
    assert await parsed(cluster, end) == ids


async def has(cluster, prefix, id):
    return id in await parsed(cluster, prefix)


async def members(cluster, prefix):
    async with administering(cluster) as client:
        (answer,) = await client.describe_consumer_groups([f"{prefix}.parser"])
    (group,) = answer.to_object()["groups"]
    return {one["member_id"] for one in group["members"] if group["state"] == "Stable"}


async def is_replaced(cluster, prefix, first):
    return bool(await members(cluster, prefix) - first)


async def test_kills_under_load_leave_one_outcome_on_every_topic(cluster):
    routes, traffic = "(abstained)=teams.review,*=teams.{label}", Load({})
    *workers, _ = await cluster.run(*STAGES, "gateway", routes=routes)
    async with AIOKafkaProducer(bootstrap_servers=cluster.bootstrap, enable_idempotence=True) as producer:
        sending = asyncio.create_task(traffic.send(producer, 40, None))
        for worker in workers:
            await asyncio.sleep(2)
            await worker.stop(0)
            worker.start()
            await worker.wait_until_ready()
        sending.cancel()
        count = len(await asyncio.gather(*traffic.sent))
    account = await Account(cluster, count).settle(90)
    assert (account.lost, account.unexpected, account.twice, account.out_of_order) == (set(), set(), 0, 0)
    trail, settings = Trail(cluster.state / "audit"), Settings(kafka_bootstrap=cluster.bootstrap)
    await until(lambda: trail.count(Filter()) == count)

    # Transactions' markers have offsets too, but are neither lag nor results.
    async def is_caught_up():
        async with open_offsets(settings) as offsets:
            spans = await offsets.spans("nobody", ["likewise.explanations"])
        stored = trail.positions()
        lags = [stage["lag"] for stage in (await lag_by_stage(settings)).values()]
        return not any(lags) and all(stored[tp].offset + 1 == span.end for tp, span in spans.items())

    await eventually(is_caught_up)
    async with open_offsets(settings) as offsets:
        assert await offsets.count_recent("likewise.rejected") == len(range(7, count, 50))


async def test_a_route_that_refuses_costs_only_its_own_copies(cluster):
    await create(cluster, t_tiny={"max.message.bytes": "100"}, t_compact={"cleanup.policy": "compact"})
    await create(cluster, t_denied={}, t_deleted={}, t_good={})
    await allow_only(cluster, admin.ResourceType.TOPIC, "t.denied", "READ")
    routes = "LOC=t.tiny,LOC=t.good,HUM=t.compact,HUM=t.denied,NUM=t.deleted,NUM=t.good"
    texts = "Where is Oslo?", "Who wrote Hamlet?", "How many legs has a spider?", ""
    requests = [{"id": n, "text": texts[n % 4]} for n in range(48)]
    await send(cluster, "routes", requests[:24])
    await cluster.run(*STAGES[:-1], topic_prefix="routes")
    await cluster.run("explainer", topic_prefix="routes", routes=routes, health_port=(port := next(PORTS)))

    async def all_decided(count):
        return len((await cluster.ids("routes.explanations"))["routes.explanations"]) >= count * 3 // 4

    await eventually(lambda: all_decided(24))
    async with administering(cluster) as client:
        await client.delete_topics(["t.deleted"])
    await send(cluster, "routes", requests[24:])
    await eventually(lambda: all_decided(48))
    places, people, numbers, empty = ([*range(n, 48, 4)] for n in range(4))
    found = await cluster.ids("routes.explanations", "t.good", "t.compact", "t.tiny", "t.denied", "t.deleted")
    assert {topic: sorted(ids) for topic, ids in found.items()} == {
        "routes.explanations": sorted(places + people + numbers),
        "t.good": sorted(places + numbers),
        "t.compact": people,
        "t.deleted": numbers[6:],  # made anew
    }
    rejections = [json.loads(record.value) async for record in cluster.stored("routes.rejected")]
    causes = dict.fromkeys(places, "t.tiny refuses") | dict.fromkeys(people, "t.denied denies")
    assert Counter(int(one["id"]) for one in rejections) == Counter(places + people + empty)
    assert all(causes.get(int(one["id"]), "empty") in one["message"] for one in rejections)
    await until(lambda: metric(port, "likewise_refused_copies_total") == len(places + people))


async def test_a_result_that_its_topic_refuses_becomes_one_rejection(cluster):
    await create(cluster, narrow_parsed={"max.message.bytes": "1500"})
    texts = ["Why?", "Why is the sky so very blue today? " * 8]
    await send(cluster, "narrow", [{"id": n, "text": texts[n % 7 == 3]} for n in range(30)])
    await cluster.run("parser", topic_prefix="narrow")
    await eventually(lambda: has(cluster, "narrow", "29"))
    assert await parsed(cluster, "narrow") == [str(n) for n in range(30) if n % 7 != 3]
    assert (await cluster.ids("narrow.rejected"))["narrow.rejected"] == [3, 10, 17, 24]


async def test_a_poison_record_is_rejected_once(cluster):
    await send(
        cluster, "poison", [{"id": n, "text": text} for n, text in enumerate(["Why?", "fatal", "Who?"])]
    )
    env = environment(**cluster.settings, topic_prefix="poison")
    for _ in range(3):
        with service("tests.streaming.faulty_parser", env) as process:
            assert await asyncio.to_thread(process.wait, 90) == -signal.SIGKILL
    await cluster.run("parser", module="tests.streaming.faulty_{}", topic_prefix="poison")
    await eventually(lambda: has(cluster, "poison", "2"))
    assert await parsed(cluster, "poison") == ["0", "2"]
    assert (await cluster.ids("poison.rejected"))["poison.rejected"] == [1]


async def test_a_missing_right_to_transactions_is_named(cluster):
    await allow_only(cluster, admin.ResourceType.TRANSACTIONAL_ID, "denied.", "DESCRIBE", "PREFIXED")
    env = environment(**cluster.settings, topic_prefix="denied")
    with service("likewise_inference", env, stderr=subprocess.PIPE, text=True) as process:
        _, log = await asyncio.to_thread(process.communicate, timeout=90)
    assert (process.returncode, "TransactionalIdAuthorizationFailed: denied.inference" in log) == (2, True)
