"""The CPU time that a text takes with one, two and four workers a stage.

Each stage runs alone on a backlog, so that its batches are full, as they are where the traffic needs
that many workers.
"""

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from aiokafka import AIOKafkaProducer, ConsumerRecord

from benchmarks.common import header, row
from benchmarks.speed.broker import BANKING, tickets
from benchmarks.speed.questions import Models
from likewise import Client
from likewise.core.settings import Settings
from likewise.streaming.kafka.topics import create_topics
from tests.streaming.cluster import STAGES, Cluster, running
from tests.streaming.stack import PORTS, metric, wait_for

WORKERS = 1, 2, 4
INPUTS = "sentences", "parsed", "compared", "classified"


async def alone(cluster: Cluster, stage: str, records: Sequence[ConsumerRecord], count: int) -> float:
    """The first of the `records` warm the workers up."""
    prefix, ports, warming = f"{stage}{count}", [next(PORTS) for _ in range(count)], len(tickets()[0])
    await create_topics(Settings(kafka_bootstrap=cluster.bootstrap, topic_prefix=prefix))
    workers = [(await cluster.run(stage, topic_prefix=prefix, health_port=port))[0] for port in ports]
    used = []
    async with AIOKafkaProducer(bootstrap_servers=cluster.bootstrap, max_batch_size=400_000) as producer:
        for first, end in (0, warming), (warming, len(records)):
            for n, record in enumerate(records[first:end]):
                topic = record.topic.replace("likewise", prefix)
                await producer.send(topic, record.value, partition=n % max(WORKERS))
            await producer.flush()
            wait_for(lambda end=end: sum(metric(port, "likewise_records_total") for port in ports) >= end)
            used.append(sum(sum(running(one).cpu_times()[:2]) for one in workers))
    await asyncio.gather(*(one.stop() for one in workers))
    return (used[1] - used[0]) / (len(records) - warming)


async def each_alone(state: Path, folder: Path) -> list[list[float]]:
    async with Cluster(state, models=folder) as cluster:
        workers = await cluster.run(*STAGES)
        async with Client(cluster.bootstrap) as client:
            for part in tickets()[:2]:
                await client.explain(part)
        await asyncio.gather(*(one.stop() for one in workers))
        seconds = []
        for stage, topic in zip(STAGES, INPUTS, strict=True):
            records = sorted(
                [one async for one in cluster.stored(f"likewise.{topic}")], key=lambda one: one.timestamp
            )
            seconds.append([await alone(cluster, stage, records, count) for count in WORKERS])
    return seconds


def main(models: Models) -> None:
    with tempfile.TemporaryDirectory() as state:
        seconds = np.transpose(asyncio.run(each_alone(Path(state), models("sparse", BANKING))))
    header("CPU ms a text, by workers", *STAGES, "In all")
    for workers, own in zip(WORKERS, seconds, strict=True):
        row(workers, *(f"{1e3 * one:.2f}" for one in (*own, own.sum())))
