"""Faults of the whole stack under load. `load` accounts for every request."""

import asyncio
import signal

import pytest
import redis

from likewise.model.folder import STARTER, Model
from tests.streaming.load import load
from tests.streaming.stack import PORTS, get, metric, service, wait_for
from tests.support import spawn

pytestmark = pytest.mark.broker


async def until(condition):
    await asyncio.to_thread(wait_for, condition)


@pytest.fixture(autouse=True)
def healthy(stack):
    stack.wait_until_ready()


async def test_each_service_is_killed_in_turn(stack):
    async with load(stack) as traffic:
        for name in ("parser", "kernel", "inference", "explainer"):
            stack.child(f"likewise_{name}").kill()
            await traffic.flowing()


async def test_the_broker_restarts(stack):
    async with load(stack):
        broker = stack.child("kafka.Kafka")
        broker.kill()
        await until(lambda: not broker.is_running())


async def test_the_broker_hangs_and_the_checks_say_so(stack):
    async with load(stack, per_second=10):
        broker, port = stack.child("kafka.Kafka"), stack.health_port("kernel")
        complaints = stack.log("kernel").count("Kafka does not answer")
        broker.suspend()
        try:
            await until(lambda: get(port, "/ready")[0] == 503)
            # Its request has then timed out, and it has begun to connect anew.
            await until(lambda: stack.log("kernel").count("Kafka does not answer") > complaints + 1)
            assert (get(port, "/live")[0], get(port, "/ready")[0]) == (200, 503)
        finally:
            broker.resume()


async def test_a_second_worker_joins_takes_its_share_and_leaves_on_sigterm(stack):
    port = next(PORTS)
    async with load(stack):
        with service("likewise_kernel", stack.environment(health_port=port)) as second:
            await until(lambda: metric(port, "likewise_records_total") > 40)
            second.send_signal(signal.SIGTERM)
            assert await asyncio.to_thread(second.wait, 60) == 0


async def test_decisions_go_on_whatever_happens_to_redis_and_the_cache_refills(stack, starter):
    server = redis.Redis.from_url(stack.redis_url)

    def entry():
        try:
            return b"".join(map(server.get, server.keys(f"*{Model(STARTER).ref.id}")))
        except redis.ConnectionError:
            return b""

    await until(entry)
    whole, (key,) = entry(), server.keys(f"*{Model(STARTER).ref.id}")
    async with load(stack, per_second=10) as traffic:
        for fault in (server.flushall, lambda: server.set(key, "damaged"), lambda: redis_of(stack).kill()):
            fault()
            await until(lambda: entry() == whole)
        redis_of(stack).suspend()
        try:
            stack.child("likewise_kernel").kill()  # so that it has to start while Redis hangs
            await traffic.flowing()
        finally:
            redis_of(stack).resume()
    texts, labels = zip(
        *((decision["text"], decision["label"]) for decision in traffic.decisions), strict=True
    )
    assert tuple(decision.label for decision in starter.explain(texts)) == labels


def redis_of(stack):
    return next(child for child in stack.children() if child.name().startswith("redis"))


async def test_teaching_under_load(stack, store, tmp_path):
    (data := tmp_path / "fixes.csv").write_text("text,label\nHow do I bake bread?,RECIPE\n")
    try:
        async with load(stack, model="live") as traffic:
            done = await asyncio.to_thread(spawn, "teach", data, "--model", "live", "--store", store.folder)
            assert not done.returncode
        last = max(traffic.decisions, key=lambda decision: int(decision["id"]))
        assert last["model"]["id"] == store.current("live").ref.id != Model(STARTER).ref.id
    finally:
        store.rollback("live")


async def test_a_promotion_and_a_rollback_under_load(stack, store, paper_model):
    old, new, pids = Model(STARTER), Model(paper_model), {child.pid for child in stack.children()}
    async with load(stack, model="live") as traffic:
        for command in (["add", paper_model, "--name", "live"], ["promote", "live"], ["rollback", "live"]):
            assert not (
                await asyncio.to_thread(spawn, "models", *command, "--store", store.folder)
            ).returncode
            await traffic.flowing()
    versions = [d["model"]["id"] for d in sorted(traffic.decisions, key=lambda d: int(d["id"]))]
    assert (versions[0], new.ref.id in versions, versions[-1]) == (old.ref.id, True, old.ref.id)
    for decision in traffic.decisions:
        landmarks = (old if decision["model"]["id"] == old.ref.id else new).landmarks
        assert all(landmarks[c["landmark"]].text == c["text"] for c in decision["explanation"]["supporting"])
    assert {child.pid for child in stack.children()} == pids
    await until(lambda: f"Unloaded live {new.ref.id}" in stack.log("kernel"))
