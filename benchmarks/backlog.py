"""A backlog drained by the real stack, with its memory on the way: python -m benchmarks.backlog [COUNT]"""

import asyncio
import itertools
import sys
import tempfile
import time
from pathlib import Path

from aiokafka import AIOKafkaProducer

from benchmarks.common import header, row
from likewise import Client
from tests.streaming.stack import SERVICES, Stack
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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state, Stack(Path(state)) as running:
        asyncio.run(backlog(running, *map(int, sys.argv[1:])))
