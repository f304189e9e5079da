"""The CPU time that a text takes with one, two and four workers a stage. They take turns."""

import asyncio
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import header, row
from benchmarks.speed.broker import BANKING, throughput
from benchmarks.speed.questions import Models
from tests.streaming.stack import SERVICES, Stack

ROUNDS = 3
WORKERS = 1, 2, 4


def measure(folder: Path, workers: int) -> list[float]:
    options = [f"--scale={stage}={workers}" for stage in SERVICES[:-1]]
    with (
        tempfile.TemporaryDirectory() as state,
        Stack(Path(state), folder, options=options, threads=1) as stack,
    ):
        _, seconds = asyncio.run(throughput(stack))
    return [*seconds, sum(seconds)]


def main(models: Models) -> None:
    folder = models("sparse", BANKING)
    rounds = [[measure(folder, workers) for workers in WORKERS] for _ in range(ROUNDS)]
    header("CPU ms a text, by workers a stage", *SERVICES, "broker", "in all")
    for workers, seconds in zip(WORKERS, np.median(rounds, axis=0), strict=True):
        row(workers, *(f"{1e3 * one:.2f}" for one in seconds))
