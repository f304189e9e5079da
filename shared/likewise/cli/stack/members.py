"""The processes of a local stack: a Kafka broker, Redis, and the services."""

import json
import sys
import uuid
from collections.abc import Mapping
from pathlib import Path

from likewise.cli.stack.children import run_quietly
from likewise.cli.stack.ports import LOOPBACK, answers
from likewise.cli.stack.process import Process
from likewise.cli.stack.servers import java, kafka_jars, redis_server
from likewise.core.errors import LikewiseError


def kafka(
    state: Path,
    port: int,
    controller_port: int,
    more: Mapping[str, object] | None = None,
    cluster_id: str = "",
) -> Process:
    """One node that is both broker and controller, with its data under `state`. `more` adds properties."""
    if "," in str(state):
        raise LikewiseError(
            f"Kafka cannot keep its data in {state}, whose path has a comma. Choose another --state."
        )
    jvm = [str(java()), "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{kafka_jars()}/*"]
    jvm += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Djava.net.preferIPv4Stack=true"]
    data, config = state / "kafka", state / "kafka.properties"
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@{LOOPBACK}:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "listeners": f"PLAINTEXT://{LOOPBACK}:{port},CONTROLLER://{LOOPBACK}:{controller_port}",
        "advertised.listeners": f"PLAINTEXT://{LOOPBACK}:{port}",
        "log.dirs": json.dumps(str(data))[1:-1],  # JSON's escapes are those of a properties file too
        "auto.create.topics.enable": "false",
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1_000,
        "offsets.topic.num.partitions": 4,
        "offsets.topic.replication.factor": 1,
        "transaction.state.log.num.partitions": 4,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        **(more or {}),
    }
    config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    if not (data / "meta.properties").is_file():
        storage = ["kafka.tools.StorageTool", "format", "-c", str(config)]
        status, output = run_quietly([*jvm, *storage, f"--cluster-id={cluster_id or uuid.uuid4().hex}"])
        if status:
            raise LikewiseError(f"Kafka could not set up {data}: {output[-500:]}")
    # An ApiVersions request, which the broker answers only once it has started.
    question = bytes.fromhex("0000000a 0012 0000 00000001 ffff")
    return Process("kafka", [*jvm, "kafka.Kafka", config], state, lambda: answers(port, question, b"\0\0"))


def redis(state: Path, port: int) -> Process:
    """It holds only a cache, so it keeps nothing on disk."""
    command = [
        str(redis_server()),
        "--bind",
        LOOPBACK,
        "--port",
        str(port),
        "--save",
        "",
        "--appendonly",
        "no",
    ]
    return Process("redis", command, state, lambda: answers(port, b"PING\r\n", b"+PONG"))


def service(name: str, number: int, state: Path, health_port: int, threads: int) -> Process:
    return Process(
        f"{name}-{number}" if number > 1 else name,
        [sys.executable, "-P", "-m", f"likewise_{name}"],
        state,
        lambda: answers(health_port, b"GET /ready HTTP/1.0\r\n\r\n", b"HTTP/1.0 200"),
        {
            "LIKEWISE_THREADS": str(threads),
            "LIKEWISE_HEALTH_HOST": LOOPBACK,
            "LIKEWISE_HEALTH_PORT": str(health_port),
            # Or glibc gives each thread a heap, and what loading a model has freed serves no batch.
            "MALLOC_ARENA_MAX": "1",
        },
    )
