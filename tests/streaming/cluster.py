"""Brokers and workers that a test or the soak may kill, and the account of what their topics hold."""

import asyncio
import json
import sys
import time
import uuid
from collections import Counter, defaultdict
from contextlib import suppress

import psutil

from likewise.cli.stack import members
from likewise.cli.stack.ports import answers
from likewise.cli.stack.process import Process
from likewise.core.settings import Settings
from likewise.streaming.kafka.reader import Reader
from likewise.streaming.kafka.topics import create_topics
from tests.streaming.load import KEYS
from tests.streaming.stack import PORTS, environment

STAGES = "parser", "kernel", "inference", "explainer"


class Cluster:
    """With three brokers, every topic has three replicas, of which two must confirm a write."""

    def __init__(self, state, brokers=1, properties=None, **settings):
        ports = [(next(PORTS), next(PORTS)) for _ in range(brokers)]
        shared = {
            "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, (_, p) in enumerate(ports)),
            "default.replication.factor": brokers,
            "offsets.topic.replication.factor": brokers,
            "transaction.state.log.replication.factor": brokers,
            "min.insync.replicas": min(2, brokers),
            "transaction.state.log.min.isr": min(2, brokers),
            "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1_000,  # Kafka's is ten seconds
            **(properties or {}),
        }
        self.state, self.brokers, cluster_id = state, [], uuid.uuid4().hex
        for n, own in enumerate(ports):
            (folder := state / f"broker-{n}").mkdir(parents=True)
            self.brokers.append(members.kafka(folder, *own, shared | {"node.id": n}, cluster_id))
        self.bootstrap = ",".join(f"127.0.0.1:{port}" for port, _ in ports)
        self.redis, self.workers = members.redis(state, port := next(PORTS)), []
        self.redis_url = f"redis://127.0.0.1:{port}"
        self.settings = {"kafka_bootstrap": self.bootstrap, "redis_url": self.redis_url, **settings}

    async def __aenter__(self):
        await _start([*self.brokers, self.redis])
        await create_topics(Settings(kafka_bootstrap=self.bootstrap))
        return self

    async def __aexit__(self, *_):
        for processes in (self.workers, [*self.brokers, self.redis]):
            await asyncio.gather(*(process.stop(1) for process in processes))

    async def run(self, *services, module="likewise_{}", **settings):
        """Start a further worker of each, and return them."""
        added = []
        for name in services:
            own = {"health_port": next(PORTS), "gateway_port": next(PORTS)} | settings
            port = own["health_port"]
            added.append(
                Process(
                    f"{name}-{len(self.workers) + len(added)}",
                    [sys.executable, "-m", module.format(name)],
                    self.state,
                    lambda port=port: answers(port, b"GET /ready HTTP/1.0\r\n\r\n", b"HTTP/1.0 200"),
                    environment(**self.settings | own, audit_db=self.state / "audit"),
                )
            )
        self.workers += added
        await _start(added)
        return added

    async def ids(self, *topics, committed=True):
        """By topic, the ids of its results in the order of their offsets."""
        found = defaultdict(list)
        async for record in self.stored(*topics, committed=committed):
            found[record.topic].append(int(json.loads(record.value)["id"]))
        return found

    async def stored(self, *topics, committed=True):
        reader = Reader({"bootstrap_servers": self.bootstrap}, topics)
        reader._consumer._isolation_level = "read_committed" if committed else "read_uncommitted"
        try:
            await reader.start(from_beginning=True, patience=30)
            async for record in reader.stored():
                yield record
        finally:
            await reader.stop()


async def _start(processes):
    for process in processes:
        process.start()
    for process in processes:
        await process.wait_until_ready()


def running(process):
    """For signals. None while it is down."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process._child.pid) if process.running else None


class Account:
    """What became of the requests 0 to `count` - 1 of a `Load`, routed to teams.LABEL and teams.review."""

    def __init__(self, cluster, count, shadow=False):
        self._cluster, self._count, self._shadow = cluster, count, shadow

    async def settle(self, patience=300):
        """Read the topics until nothing is missing, or nothing more has arrived for `patience` seconds."""
        fewest, since = None, time.monotonic()
        while (missing := await self._read()) and time.monotonic() < since + patience:
            if fewest is None or missing < fewest:
                fewest, since = missing, time.monotonic()
            await asyncio.sleep(1 + self._count / 5_000)
        return self

    async def _read(self):
        wanted, found, keys = set(), Counter(), defaultdict(dict)
        async for record in self._cluster.stored("likewise.explanations", "likewise.rejected"):
            result = json.loads(record.value)
            number = int(result["id"])
            found[result.get("code", "decided"), number] += 1
            if "label" in result:
                wanted.add((f"teams.{'review' if result['abstained'] else result['label']}", number))
                wanted |= {("likewise.shadow", number)} if self._shadow else set()
                keys[number % KEYS].setdefault(number)
        self.topics = sorted({topic for topic, _ in wanted})
        for topic, numbers in (await self._cluster.ids(*self.topics) if wanted else {}).items():
            found.update((topic, number) for number in numbers)
        wanted |= {("empty_text" if n % 50 == 7 else "decided", n) for n in range(self._count)}
        self.records = len(wanted)
        self.lost, self.unexpected = wanted - found.keys(), found.keys() - wanted
        self.twice = sum(found.values()) - len(found)
        self.out_of_order = sum(list(order) != sorted(order) for order in keys.values())
        return len(self.lost)
