"""`likewise up` and single services, as real processes."""

import os
import subprocess
import time

import psutil
from aiokafka import AIOKafkaConsumer, TopicPartition

from likewise.stack.ports import free_ports
from tests.support import LIKEWISE

PORTS = free_ports()


class Stack:
    def __init__(self, state, *models):
        self.state, self.kafka_port, self.port = state, next(PORTS), next(PORTS)
        self.bootstrap = f"127.0.0.1:{self.kafka_port}"
        self.command = [*LIKEWISE, "up", "--state", state, "--kafka-port", str(self.kafka_port)]
        self.command += ["--port", str(self.port), *(f"--model={model}" for model in models)]

    def __enter__(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True)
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
        return os.environ | {f"LIKEWISE_{name.upper()}": str(value) for name, value in settings.items()}

    async def records(self, *topics):
        """All that the topics hold."""
        async with AIOKafkaConsumer(
            *topics, bootstrap_servers=self.bootstrap, auto_offset_reset="earliest"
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
        time.sleep(0.2)
    return answer
