"""How many decisions one gateway can store, and their size. It finds them waiting on their topic."""

import asyncio
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from aiokafka import AIOKafkaProducer

from benchmarks.common import header, row
from benchmarks.speed.broker import BANKING
from benchmarks.speed.questions import Models, texts
from likewise import load
from likewise.audit.trail import Trail
from likewise.core.messages import Source
from likewise.model.folder import STARTER
from tests.streaming.cluster import Cluster, running

COUNT = 100_000


async def publish(cluster: Cluster, folder: Path, source: str) -> float:
    """The decisions of a test set over and over, each with its own id and `meta`. Return their mean size."""
    decisions, size = load(folder).explain(texts(source)), 0
    async with AIOKafkaProducer(bootstrap_servers=cluster.bootstrap, max_batch_size=400_000) as producer:
        for n in range(COUNT):
            origin = Source(topic="likewise.sentences", partition=0, offset=n, timestamp=datetime.now(UTC))
            own = {"id": f"t-{n}", "meta": {"ticket": n}, "source": origin}
            value = decisions[n % len(decisions)].model_copy(update=own).model_dump_json().encode()
            await producer.send("likewise.explanations", value, b"customer %d" % (n // 10))
            size += len(value)
    return size / COUNT


async def measure(state: Path, folder: Path, source: str) -> list[str]:
    async with Cluster(state, models=folder) as cluster, asyncio.TaskGroup() as tasks:
        published, trail = await publish(cluster, folder, source), Trail(state / "audit")
        tasks.create_task(cluster.run("gateway"))  # not awaited: it is ready only once it has caught up
        while not (first := trail.last()):
            await asyncio.sleep(0.05)
        (gateway,) = map(running, cluster.workers)
        start, used = time.monotonic(), sum(gateway.cpu_times()[:2])
        while trail.last() < COUNT:
            await asyncio.sleep(0.2)
        rate = (COUNT - first) / (time.monotonic() - start)
        milliseconds = 1e3 * (sum(gateway.cpu_times()[:2]) - used) / (COUNT - first)
        stored = sum(file.stat().st_size for file in state.glob("audit*")) / COUNT
    return [f"{rate:,.0f}", f"{milliseconds:.2f}", f"{published / 1e3:.1f}", f"{stored / 1e3:.1f}"]


def main(models: Models) -> None:
    cases = {
        "The starter model, UIUC": (STARTER, "trec/TREC_10.label"),
        "`sparse`, Banking77": (models("sparse", BANKING), "banking77/test.csv"),
    }
    header("One gateway", "Decisions a second", "CPU ms each", "KB as published", "KB in the trail")
    for name, case in cases.items():
        with tempfile.TemporaryDirectory() as state:
            row(name, *asyncio.run(measure(Path(state), *case)))
