"""Single services, started as docker-compose.yml starts them, on a real Kafka and Redis."""

import asyncio
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import msgpack
import numpy as np
import pytest
import redis
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError

from likewise import Client, LikewiseError
from likewise.cli.stack.servers import KAFKA_VERSION
from likewise.core import conda
from likewise.core.settings import Settings
from likewise.model.folder import STARTER, Model
from likewise.streaming.kafka.topics import create_topics
from likewise_kernel import landmark_cache
from tests.streaming.stack import PORTS, SERVICES, eventually, wait_for
from tests.streaming.stack import service as started
from tests.support import ROOT, assert_same_decision, missing

pytestmark = pytest.mark.broker
GROUP = "decisions-into-database"


def configured(folder, **shell):
    """The services as Docker Compose itself reads them."""
    try:
        program = conda.program("docker-compose", "docker-compose")
    except LikewiseError as error:
        missing(f"docker-compose is not available: {error}")
    env = {name: value for name, value in os.environ.items() if not name.startswith("LIKEWISE_")} | shell
    printed = subprocess.check_output([program, "config", "--format", "json"], cwd=folder, env=env)
    return json.loads(printed)["services"]


@pytest.fixture(scope="module")
def compose():
    return configured(ROOT)


def test_in_compose_the_shell_wins_over_likewise_env_and_that_over_the_defaults(tmp_path):
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")

    def settings(**shell):
        services = configured(tmp_path, **shell)
        assert all(services[name]["environment"] == services["gateway"]["environment"] for name in SERVICES)
        return services["gateway"]["environment"]

    shell = {"LIKEWISE_DEFAULT_MODEL": "tickets", "LIKEWISE_PARTITIONS": "8", "LIKEWISE_THREADS": "2"}
    defaults = settings()
    assert [defaults[name] for name in shell] == ["", "4", "1"]
    # The shell's address of Kafka is for the commands on the host.
    assert settings(**shell, LIKEWISE_KAFKA_BOOTSTRAP="127.0.0.1:9092") == defaults | shell
    own = {name: f"own-{n}" for n, name in enumerate([*defaults, "LIKEWISE_LOG_LEVEL"])}
    (tmp_path / "likewise.env").write_text("".join(f"{name}={value}\n" for name, value in own.items()))
    assert settings() == own
    assert settings(**shell) == own | shell


def test_in_compose_no_service_but_the_teacher_may_write_to_the_store(compose):
    mounts = {name: compose[name]["volumes"][0] for name in (*SERVICES, "teacher", "shadow")}
    assert [name for name, mount in mounts.items() if not mount.get("read_only")] == ["teacher"]


def test_compose_publishes_on_loopback_only_and_checks_every_container(compose):
    assert set(compose) == {"kafka", "redis", *SERVICES, "teacher", "shadow"}
    assert {port["host_ip"] for service in compose.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    assert all(service["healthcheck"]["test"] for service in compose.values())
    assert compose["kafka"]["image"] == f"apache/kafka:{KAFKA_VERSION}"


async def test_services_run_with_the_commands_and_variables_of_compose(stack, compose, starter, tmp_path):
    with ExitStack() as running:
        checks, processes = [], []
        for name in SERVICES:
            service = compose[name]
            assert service["command"][:2] == ["python", "-m"]
            assert (
                not {"ports", "container_name"} & service.keys() or name == "gateway"
            )  # they prevent --scale
            volume = service["volumes"][0]
            assert volume["target"] == service["environment"]["LIKEWISE_MODELS"]
            assert {variable.removeprefix("LIKEWISE_").lower() for variable in service["environment"]} <= set(
                Settings.model_fields
            )
            # Only what names a container's host or file system is translated.
            environment = service["environment"] | stack.environment(
                models=volume["source"],
                cache_dir=Settings().cache_dir,
                health_host="127.0.0.1",
                health_port=next(PORTS),
                topic_prefix="compose",
                gateway_host="127.0.0.1",
                gateway_port=next(PORTS),
                audit_db=tmp_path / "audit",
            )
            processes.append(
                running.enter_context(started(service["command"][2], environment, *service["command"][3:]))
            )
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
        assert [process.wait(30) for process in processes] == [0] * 5
    assert len((tmp_path / "token").read_text()) > 30
    source = decision.source
    assert await stack.committed("compose.parser", source.topic, source.partition) == source.offset + 1


async def test_the_example_copies_each_decision_once_also_when_it_reads_it_again(stack, tmp_path):
    async with Client(stack.bootstrap) as client:
        await client.explain([{"text": "Where is Oslo?", "id": "copied"}] * 2)
    for _ in range(2):
        command = [sys.executable, ROOT / "examples/into_database.py", tmp_path / "copy"]
        with subprocess.Popen(command, env=stack.environment()) as copying:
            ends = {
                (one.topic, one.partition): one.offset + 1
                for one in await stack.records("likewise.explanations")
            }

            async def has_copied(ends=ends):
                return all([(await stack.committed(GROUP, *tp) or 0) >= end for tp, end in ends.items()])

            try:
                await eventually(has_copied)
            finally:
                copying.kill()
        await eventually(lambda ends=ends: rewound(stack, ends))
    with closing(sqlite3.connect(tmp_path / "copy")) as database:
        assert (
            database.execute("SELECT label FROM decisions WHERE id = 'copied'").fetchall() == [("LOC",)] * 2
        )


async def rewound(stack, partitions):
    """Kafka allows it only once the group is empty."""
    async with AIOKafkaConsumer(
        bootstrap_servers=stack.bootstrap, group_id=GROUP, enable_auto_commit=False
    ) as consumer:
        consumer.assign(own := [TopicPartition(*one) for one in partitions])
        with suppress(KafkaError):
            await consumer.commit(dict.fromkeys(own, 0))
            return True


async def test_a_service_that_cannot_go_on_exits_without_committing(stack):
    await create_topics(Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="newer", partitions=1))

    async def send(value):
        async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
            await producer.send_and_wait("newer.compared", value)

    async def first_is_committed():
        return await stack.committed("newer.inference", "newer.compared", 0) == 1

    environment = stack.environment(models=STARTER, topic_prefix="newer")
    with started("likewise_inference", environment) as service:
        await send(b"junk")
        await eventually(first_is_committed)
        await send(msgpack.packb({"version": 99}))
        await send(b"junk")
        assert await asyncio.to_thread(service.wait, 60) == 2
    assert await first_is_committed()


def test_a_service_never_falls_back_to_the_starter_model(stack):
    done = subprocess.run(
        [sys.executable, "-m", "likewise_inference"], env=stack.environment(models=""), capture_output=True
    )
    assert done.returncode == 2
    assert b"LIKEWISE_MODELS" in done.stderr


@pytest.mark.parametrize("sparse", [False, True])
def test_landmarks_come_from_redis_and_else_from_the_folder(
    stack, paper_model, role_model, monkeypatch, sparse
):
    url = f"{stack.redis_url}/1"
    model, server = Model(role_model if sparse else paper_model), redis.Redis.from_url(url)
    server.flushdb()
    compiled, compile_landmarks = [], landmark_cache.compile_landmarks
    monkeypatch.setattr(
        landmark_cache,
        "compile_landmarks",
        lambda m, *more: compiled.append(m) or compile_landmarks(m, *more),
    )

    def values(**settings):
        cache = landmark_cache.LandmarkCache(Settings(**{"redis_url": url} | settings))
        kernel = cache(model, 1)
        with suppress(redis.ConnectionError):
            cache.renew()
        return kernel(model.read_instances()[:5])

    expected = values()
    (key,) = server.keys()
    assert server.ttl(key) > 0
    np.testing.assert_array_equal(values(), expected)
    assert len(compiled) == 1
    server.setrange(key, 5_000, b"damage")
    np.testing.assert_array_equal(values(), expected)
    np.testing.assert_array_equal(values(), expected)
    assert len(compiled) == 2
    np.testing.assert_array_equal(values(redis_url=f"redis://127.0.0.1:{next(PORTS)}"), expected)

    server.flushdb()
    server.set("likewise:landmarks:1:retired", bytes(5_900_000), ex=3_600)
    server.set("not ours", bytes(5_900_000), ex=60)
    values(redis_cache_mb=6)
    assert set(server.keys()) == {key, b"not ours"}


def test_an_entry_damaged_while_in_use_is_written_again(stack, paper_model, monkeypatch):
    monkeypatch.setattr(landmark_cache, "PIECE_BYTES", 100_000)
    url = f"{stack.redis_url}/2"
    cache, server = landmark_cache.LandmarkCache(Settings(redis_url=url)), redis.Redis.from_url(url)
    _in_use = cache(Model(paper_model), 1)
    cache.renew()
    (key,) = server.keys()
    whole = server.get(key)
    assert cache._is_whole(key.decode())
    server.setrange(key, len(whole) - 6, b"damage")
    cache.renew(verify=True)
    assert server.get(key) == whole
