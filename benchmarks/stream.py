"""The real stack: a backlog drained, or a seeded soak with random faults. Every request is accounted for.

python -m benchmarks.stream backlog [COUNT]
python -m benchmarks.stream soak [FAULTS [SEED]]

It runs as a module, from the repository's root, to share the tests' stack and bookkeeping.
"""

import asyncio
import itertools
import json
import logging
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil
import redis
from aiokafka import AIOKafkaProducer

import likewise
from benchmarks.common import header, row
from likewise import Client
from likewise.model.folder import STARTER, Model
from likewise.model.store import Store
from tests.streaming.load import load
from tests.streaming.stack import SERVICES, Stack, eventually, wait_for
from tests.support import questions


async def backlog(stack: Stack, count: int = 100_000) -> None:
    workers = {name: stack.child(f"likewise_{name}") for name in SERVICES}
    texts = (f"{text} ({n})" for n, (text, _) in zip(range(count), itertools.cycle(questions(900))))
    header("Answered", "Seconds", *(f"{name}, MB" for name in workers))
    start, answered = time.monotonic(), 0
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap, enable_idempotence=True) as producer:
        for text in texts:
            await producer.send("likewise.sentences", text.encode())
    async with Client(stack.bootstrap) as client:
        seen = set()
        async for result in client.watch(from_beginning=True):
            seen.add(result.id)
            if len(seen) > answered and (answered := len(seen)) % (count // 5) == 0:
                memory = (f"{worker.memory_info().rss / 1e6:.0f}" for worker in workers.values())
                row(f"{answered:,}", f"{time.monotonic() - start:.0f}", *memory)
            if answered == count:
                break
    print(
        "CPU ms a request:",
        {name: round(1e3 * sum(w.cpu_times()[:2]) / count, 2) for name, w in workers.items()},
    )


async def soak(stack: Stack, faults: int = 30, seed: int = 0) -> None:
    rng, slowest_stop = random.Random(seed), 0.0
    async with load(stack) as traffic:
        for _ in range(faults):
            name, fault = (
                rng.choice([*SERVICES, "shadow", "kafka", "redis"]),
                rng.choice(["kill", "terminate", "freeze"]),
            )
            seconds, pause, start = rng.uniform(1, 15), rng.uniform(0, 6), time.monotonic()
            try:
                process = next(p for p in stack.children() if _is(p, name))
                if fault == "freeze":
                    process.suspend()
                    await asyncio.sleep(seconds)
                    process.resume()
                elif name == "redis" and fault == "terminate":
                    redis.Redis.from_url(stack.redis_url).flushall()
                else:
                    getattr(process, fault)()
                    await asyncio.to_thread(wait_for, lambda p=process: not _is_alive(p))
                    slowest_stop = (
                        max(slowest_stop, time.monotonic() - start) if name in SERVICES else slowest_stop
                    )
                print(fault, name, flush=True)
            except (StopIteration, psutil.NoSuchProcess, redis.RedisError):
                print(name, "is still down", flush=True)
            await asyncio.sleep(pause)  # faults overlap: nothing waits for the stack to recover
    duplicates = sum(map(len, traffic.results.values())) - len(traffic.results)
    wanted = {
        (f"teams.{'review' if one['abstained'] else one['label']}", one["id"]) for one in traffic.decisions
    }
    topics, sampled = {topic for topic, _ in wanted}, {one["id"] for one in traffic.decisions}

    async def all_copied() -> bool:
        routed = {(one.topic, json.loads(one.value)["id"]) for one in await stack.records(*topics)}
        judged = {json.loads(one.value)["id"] for one in await stack.records("likewise.shadow")}
        return routed == wanted and judged == sampled

    await eventually(all_copied, 600)
    header("Requests", "Answered", "Routed and shadowed", "Duplicates", "Slowest stop, s")
    row(len(traffic.sent), len(traffic.results), len(wanted), duplicates, f"{slowest_stop:.1f}")


def with_routes_and_a_shadow(folder: Path) -> Stack:
    (store := Store(folder / "store")).add(Model(STARTER), "questions")
    likewise.teach([("How do I bake bread?", "RECIPE")], STARTER, out=folder / "next")
    store.add(Model(folder / "next"), "questions")
    store.shadow("questions", None, 1)
    return Stack(folder / "state", store.folder, routes="(abstained)=teams.review,*=teams.{label}")


def _is(process: psutil.Process, name: str) -> bool:
    words = {"kafka": "kafka.Kafka", "redis": "redis-server"}
    return _is_alive(process) and words.get(name, f"likewise_{name}") in " ".join(process.cmdline())


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


if __name__ == "__main__":
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs every try while the broker is down
    benchmark, stack_in = {"backlog": (backlog, Stack), "soak": (soak, with_routes_and_a_shadow)}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as state, stack_in(Path(state)) as running:
        asyncio.run(benchmark(running, *map(int, sys.argv[2:])))
