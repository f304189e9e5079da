"""Seeded faults under steady traffic, with two workers a stage, routes and a shadow. It ends in an account.

python -m benchmarks.soak [--faults N] [--seed N] [--brokers 3] [--delivery at-least-once] [--state DIR]

Faults overlap: none waits for the stream to recover, but at most one broker is down or frozen at a time.
A single broker is spared, since Kafka 4.4 would leave transactions hanging (docs/reference/kafka.md).
A worker is frozen for up to four times its session, so most wake as zombies, whose partitions are another's.
"""

import argparse
import asyncio
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

import likewise
from benchmarks.common import header, row
from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.cli.stack.process import Process
from likewise.model.folder import STARTER, Model
from likewise.model.store import Store
from tests.streaming.cluster import STAGES, Account, Cluster, running
from tests.streaming.load import Load
from tests.streaming.stack import eventually

RATE = 30  # requests a second
BATCH = 8  # small, so that more of the time is spent in transactions
PAUSE_SECONDS = 5  # at most, between two faults
FREEZE_SECONDS = 1, 16
FAULTS = "kill", "freeze", "freeze", "terminate"
ROUTES = "(abstained)=teams.review,*=teams.{label}"


class Faults:
    def __init__(self, cluster: Cluster, seed: int) -> None:
        self._cluster, self._rng = cluster, random.Random(seed)
        self._hurt: dict[Process, asyncio.Task[None]] = {}
        self._ending = set[Process]()  # killed or terminated, and not yet started again
        self.done, self.exits = Counter[tuple[str, str]](), Counter[str]()  # the second are unasked

    async def cause(self, count: int) -> None:
        """A victim that is still down from its last fault is passed over, and not counted."""
        cluster, rng = self._cluster, self._rng
        weights = {worker: 10 if worker.name.startswith(STAGES) else 2 for worker in cluster.workers}
        weights |= dict.fromkeys(cluster.brokers, 3 if len(cluster.brokers) > 1 else 0) | {cluster.redis: 2}
        while self.done.total() < count:
            (victim,) = rng.choices(list(weights), list(weights.values()))
            fault, seconds = rng.choice(FAULTS), rng.uniform(*FREEZE_SECONDS)
            pause = rng.uniform(0, PAUSE_SECONDS)
            if await self._may_hurt(victim) and (process := running(victim)):
                self._hurt[victim] = asyncio.create_task(_hurt(victim, process, fault, seconds))
                self._ending |= set() if fault == "freeze" else {victim}
                self.done[victim.name.partition("-")[0], fault] += 1
                print(self.done.total(), time.strftime("%T"), fault, victim.name, file=sys.stderr)
                await asyncio.sleep(pause)
            await asyncio.sleep(0.01)
        await asyncio.gather(*self._hurt.values())

    async def restart_what_exits(self) -> None:
        while True:
            await asyncio.sleep(0.5)
            for process in (*self._cluster.brokers, self._cluster.redis, *self._cluster.workers):
                if not process.running:
                    self.exits[process.name] += process not in self._ending
                    self._ending.discard(process)
                    process.start()

    async def _may_hurt(self, victim: Process) -> bool:
        brokers = self._cluster.brokers
        peers = brokers if victim in brokers else [victim]
        if any(one in self._hurt and not self._hurt[one].done() for one in peers):
            return False
        return victim not in brokers or await _is_leader(self._cluster, brokers.index(victim))


async def _hurt(victim: Process, process: psutil.Process, fault: str, seconds: float) -> None:
    """It ends when the victim runs again, with time enough to have joined its group."""
    started = victim.started_at
    with suppress(psutil.NoSuchProcess):
        if fault == "freeze":
            process.suspend()
            await asyncio.sleep(seconds)
            process.resume()
            return
        getattr(process, fault)()
    while victim.started_at == started:
        await asyncio.sleep(0.2)
    with suppress(TimeoutError):
        async with asyncio.timeout(30):
            while not await victim.is_ready():
                await asyncio.sleep(0.5)


async def _is_leader(cluster: Cluster, broker: int) -> bool:
    """Whether it leads a partition, and every replica has caught up, so that its death loses nothing."""
    admin = AIOKafkaAdminClient(bootstrap_servers=cluster.bootstrap, request_timeout_ms=2_000)
    try:
        await admin.start()
        partitions = [one for topic in await admin.describe_topics() for one in topic["partitions"]]
    except KafkaError:
        return False
    finally:
        await admin.close()
    is_whole = all(len(one["isr"]) == len(one["replicas"]) for one in partitions)
    return is_whole and any(one["leader"] == broker for one in partitions)


def store_with_a_shadow(folder: Path) -> Path:
    (store := Store(folder / "store")).add(Model(STARTER), "questions")
    likewise.teach([("How do I bake bread?", "RECIPE")], STARTER, out=folder / "next")
    store.add(Model(folder / "next"), "questions")
    store.shadow("questions", None, 1)
    return store.folder


async def soak(state: Path, options: argparse.Namespace) -> bool:
    settings = {"models": store_with_a_shadow(state), "routes": ROUTES, "shadow": True, "batch_size": BATCH}
    async with Cluster(state, options.brokers, delivery=options.delivery, **settings) as cluster:
        await cluster.run(*STAGES, *STAGES, "shadow", "gateway")
        faults, traffic, start = Faults(cluster, options.seed), Load({}), time.monotonic()
        restarting = asyncio.create_task(faults.restart_what_exits())
        patient = {"enable_idempotence": True, "request_timeout_ms": 120_000}
        async with AIOKafkaProducer(bootstrap_servers=cluster.bootstrap, **patient) as producer:
            sending = asyncio.create_task(traffic.send(producer, RATE, None))
            await faults.cause(options.faults)
            sending.cancel()
            count, minutes = len(await asyncio.gather(*traffic.sent)), (time.monotonic() - start) / 60
        in_time = (trail := Trail(state / "audit")).count(Filter())
        account = await Account(cluster, count, shadow=True).settle(120)

        async def is_stored() -> bool:
            return trail.count(Filter()) >= count

        await eventually(is_stored, 300)
        results = "likewise.explanations", "likewise.rejected", *account.topics
        written = sum(map(len, (await cluster.ids(*results, committed=False)).values()))
        restarting.cancel()
    print(f"{options.faults} faults in {minutes:.0f} minutes:", dict(sorted(faults.done.items())))
    print("Exits that no fault asked for:", dict(+faults.exits))
    figures = {
        "Requests": count,
        "Answered among the faults": in_time,
        "In the trail": trail.count(Filter()),
        "Records due": account.records,
        "Lost": len(account.lost),
        "Twice": account.twice,
        "Unexpected": len(account.unexpected),
        "Keys out of order": account.out_of_order,
        "Aborted": written - (account.records - len(account.lost) + len(account.unexpected) + account.twice),
    }
    header(*figures)
    row(*(f"{figure:,}" for figure in figures.values()))
    is_twice = account.twice and options.delivery == "exactly-once"
    return not (account.lost or account.unexpected or account.out_of_order or is_twice)


if __name__ == "__main__":
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs every try while a broker is down
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=1_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--brokers", type=int, choices=(1, 3), default=1)
    parser.add_argument("--delivery", choices=("exactly-once", "at-least-once"), default="exactly-once")
    parser.add_argument("--state", type=Path, help="a new folder in which to keep the logs and the topics")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not asyncio.run(soak(given.state or Path(scratch), given)))
