"""What exactly-once delivery costs, through the real broker. The two kinds take turns."""

import asyncio
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import header, row
from benchmarks.speed.broker import BANKING, latencies, throughput
from benchmarks.speed.questions import Models
from tests.streaming.stack import Stack

ROUNDS = 3
DELIVERIES = "at-least-once", "exactly-once"


def measure(folder: Path, delivery: str) -> list[float]:
    with tempfile.TemporaryDirectory() as state, Stack(Path(state), folder, delivery=delivery) as stack:
        rate, _ = asyncio.run(throughput(stack))
        return [rate, *1e3 * np.percentile(asyncio.run(latencies(stack)), [50, 99])]


def main(models: Models) -> None:
    folder = models("sparse", BANKING)
    rounds = np.array([[measure(folder, delivery) for delivery in DELIVERIES] for _ in range(ROUNDS)])
    header("Delivery", "Texts a second", "Each round", "Median latency, ms", "99th percentile, ms")
    for delivery, own in zip(DELIVERIES, rounds.swapaxes(0, 1), strict=True):
        rate, *waits = (f"{figure:.0f}" for figure in np.median(own, axis=0))
        row(delivery, rate, ", ".join(f"{one:.0f}" for one in own[:, 0]), *waits)
