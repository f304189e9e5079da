"""Single services, started as docker-compose.yml starts them, on a real Kafka and Redis."""

import asyncio
import json
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import msgpack
import numpy as np
import pytest
import redis
from aiokafka import AIOKafkaProducer

from likewise import Client, LikewiseError
from likewise.downloads import conda
from likewise.downloads.servers import KAFKA_VERSION
from likewise.model.folder import STARTER, Model
from likewise.settings import Settings
from likewise.streaming import landmark_cache
from likewise.streaming.topics import create_topics
from tests.streaming.stack import PORTS, eventually, wait_for
from tests.support import ROOT, assert_same_decision, missing

pytestmark = pytest.mark.broker
SERVICES = ["parser", "kernel", "inference", "explainer"]


@contextmanager
def started(command, environment):
    with subprocess.Popen([sys.executable, *command[1:]], env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def compose():
    """The services as Docker Compose itself reads them."""
    try:
        program = conda.program("docker-compose", "docker-compose")
    except LikewiseError as error:
        missing(f"docker-compose cannot be had: {error}")
    return json.loads(subprocess.check_output([program, "config", "--format", "json"], cwd=ROOT))["services"]


def test_compose_publishes_on_loopback_only_and_checks_every_container(compose):
    assert set(compose) == {"kafka", "redis", *SERVICES}
    assert {port["host_ip"] for service in compose.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    assert all(service["healthcheck"]["test"] for service in compose.values())
    assert compose["kafka"]["image"] == f"apache/kafka:{KAFKA_VERSION}"


async def test_services_run_with_the_commands_and_variables_of_compose(stack, compose, starter):
    with ExitStack() as running:
        checks, processes = [], []
        for name in SERVICES:
            service = compose[name]
            (volume,) = service["volumes"]
            assert volume["target"] == service["environment"]["LIKEWISE_MODELS"]
            assert {variable.removeprefix("LIKEWISE_").lower() for variable in service["environment"]} <= set(
                Settings.model_fields
            )
            # Only what names a container's host or file system is translated.
            environment = service["environment"] | stack.environment(
                models=volume["source"], health_port=next(PORTS), topic_prefix="compose"
            )
            processes.append(running.enter_context(started(service["command"], environment)))
            checks.append(([sys.executable, *service["healthcheck"]["test"][2:]], environment))

        def healthy():
            return all(
                subprocess.run(check, env=env, capture_output=True).returncode == 0 for check, env in checks
            )

        assert not healthy()
        wait_for(healthy)
        async with Client(stack.bootstrap, topic_prefix="compose") as client:
            decision = await client.explain("Where is Oslo?")
        assert_same_decision(decision, starter.explain("Where is Oslo?"))
        for process in processes:
            process.send_signal(signal.SIGTERM)
        assert [process.wait(30) for process in processes] == [0] * 4
    source = decision.source
    assert await stack.committed("compose.parser", source.topic, source.partition) == source.offset + 1


async def test_a_service_that_cannot_go_on_exits_without_committing(stack):
    await create_topics(Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="newer", partitions=1))

    async def send(value):
        async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
            await producer.send_and_wait("newer.compared", value)

    async def first_is_committed():
        return await stack.committed("newer.inference", "newer.compared", 0) == 1

    environment = stack.environment(models=STARTER, topic_prefix="newer")
    with started(["python", "-m", "likewise_inference"], environment) as service:
        await send(b"junk")
        await eventually(first_is_committed)
        await send(msgpack.packb({"version": 99}))
        await send(b"junk")
        assert await asyncio.to_thread(service.wait, 60) == 2
    assert await first_is_committed()


def test_a_service_never_falls_back_to_the_starter_model(stack):
    done = subprocess.run(
        [sys.executable, "-m", "likewise_inference"], env=stack.environment(), capture_output=True
    )
    assert done.returncode == 2
    assert b"LIKEWISE_MODELS" in done.stderr


def test_the_kernel_service_fills_redis(stack):
    keys = redis.Redis.from_url(stack.redis_url).keys(f"likewise:landmarks:*:{Model(STARTER).ref.id}")
    assert len(keys) == 1


def test_landmarks_come_from_redis_and_else_from_the_folder(stack, paper_model, monkeypatch):
    model, server = Model(paper_model), redis.Redis.from_url(stack.redis_url)
    compiled, compile_landmarks = [], landmark_cache.compile_landmarks
    monkeypatch.setattr(
        landmark_cache, "compile_landmarks", lambda m: compiled.append(m) or compile_landmarks(m)
    )

    def values(url=stack.redis_url):
        return landmark_cache.LandmarkCache(Settings(redis_url=url))(model)(model.read_instances()[:5])

    expected = values()
    (key,) = server.keys(f"*{model.ref.id}")
    assert server.ttl(key) > 0
    np.testing.assert_array_equal(values(), expected)
    assert len(compiled) == 1
    server.setrange(key, 5_000, b"damage")
    np.testing.assert_array_equal(values(), expected)
    np.testing.assert_array_equal(values(), expected)
    assert len(compiled) == 2
    np.testing.assert_array_equal(values(f"redis://127.0.0.1:{next(PORTS)}"), expected)
