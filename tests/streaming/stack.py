"""`likewise up` and single services, as real processes."""

import asyncio
import http.client
import json
import os
import subprocess
import sys
import time
from contextlib import asynccontextmanager, closing, contextmanager

import psutil
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions
from prometheus_client.parser import text_string_to_metric_families

from likewise import LikewiseError
from likewise.cli.stack import servers
from likewise.cli.stack.ports import free_ports
from likewise.model.folder import STARTER
from tests.support import LIKEWISE, ROOT, missing

PORTS = free_ports()
SERVICES = ["parser", "kernel", "inference", "explainer", "gateway"]
QUICK = {"LIKEWISE_SESSION_SECONDS": "4", "LIKEWISE_MODEL_IDLE_SECONDS": "3"}


def require_servers():
    try:
        servers.java(), servers.kafka_jars(), servers.redis_server()
    except LikewiseError as error:
        missing(f"Kafka or Redis cannot be had: {error}")


class Stack:
    def __init__(self, state, *models, options=(), **settings):
        self.settings = {f"LIKEWISE_{name.upper()}": str(value) for name, value in settings.items()}
        self.state, self.kafka_port, self.port = state, next(PORTS), next(PORTS)
        self.bootstrap = f"127.0.0.1:{self.kafka_port}"
        self.command = [*LIKEWISE, "up", "--state", state, "--kafka-port", str(self.kafka_port)]
        self.command += ["--port", str(self.port), *(f"--model={model}" for model in models), *options]

    def __enter__(self):
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.PIPE, text=True, env=os.environ | QUICK | self.settings
        )
        line = self.process.stdout.readline()
        assert line.startswith("ready"), "the stack did not start: see standard error"
        self.redis_url = "redis://" + line.split("Redis on ")[1].split(",")[0]
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def child(self, word):
        return next(child for child in self.children() if word in child.cmdline())

    def environment(self, **settings):
        """For a service that the test runs itself, on this stack's Kafka and Redis."""
        settings = {"kafka_bootstrap": self.bootstrap, "redis_url": self.redis_url, **settings}
        return environment(**settings)

    def health_port(self, service):
        targets = json.loads((self.state / "targets.json").read_text())
        return next(one["targets"][0].split(":")[1] for one in targets if one["labels"]["service"] == service)

    def log(self, service):
        return (self.state / "logs" / f"{service}.log").read_text()

    def wait_until_ready(self):
        ports = [self.health_port(name) for name in SERVICES]
        wait_for(lambda: all(get(port, "/ready")[0] == 200 for port in ports))

    async def records(self, *topics):
        """All that the topics hold."""
        async with AIOKafkaConsumer(
            *topics,
            bootstrap_servers=self.bootstrap,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
        ) as reader:
            ends, records = await reader.end_offsets(list(reader.assignment())), []
            while any([await reader.position(tp) < end for tp, end in ends.items()]):
                for batch in (await reader.getmany(timeout_ms=200)).values():
                    records += batch
            return records

    async def committed(self, group, topic, partition):
        async with AIOKafkaConsumer(
            bootstrap_servers=self.bootstrap, group_id=group, enable_auto_commit=False
        ) as reader:
            return await reader.committed(TopicPartition(topic, partition))


def environment(**settings):
    settings = {"models": STARTER, "threads": 1, **settings}
    return os.environ | QUICK | {f"LIKEWISE_{name.upper()}": str(value) for name, value in settings.items()}


@contextmanager
def service(module, env, *arguments, **options):
    with subprocess.Popen(
        [sys.executable, "-m", module, *arguments], env=env, cwd=ROOT, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@asynccontextmanager
async def administering(stack):
    admin = AIOKafkaAdminClient(bootstrap_servers=stack.bootstrap)
    await admin.start()
    yield admin
    await admin.close()


async def add_partition(stack, topic):
    """A second one. Kafka confirms it before the broker tells clients of it."""

    async def is_listed():
        return len((await admin.describe_topics([topic]))[0]["partitions"]) == 2

    async with administering(stack) as admin:
        await admin.create_partitions({topic: NewPartitions(2)})
        await eventually(is_listed)


def get(port, path, body=None, headers=None, seconds=60):
    """The status and the body, or (None, "") if nothing answers. With a body, it is a POST."""
    body = json.dumps(body) if isinstance(body, dict | list) else body
    with closing(http.client.HTTPConnection("127.0.0.1", int(port), timeout=seconds)) as connection:
        try:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            answer = connection.getresponse()
        except OSError:
            return None, ""
        return answer.status, answer.read().decode()


def metric(port, name, **labels):
    samples = (
        s for family in text_string_to_metric_families(get(port, "/metrics")[1]) for s in family.samples
    )
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.2)


async def eventually(question, seconds=90):
    """The first true answer to an asynchronous question."""
    deadline = time.monotonic() + seconds
    while not (answer := await question()):
        assert time.monotonic() < deadline, "the condition never came true"
        await asyncio.sleep(0.2)
    return answer
