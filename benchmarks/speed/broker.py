"""Banking77 through the real broker: throughput beside two plain processes, and latency."""

import asyncio
import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.synchronize import Barrier
from pathlib import Path

import numpy as np

from benchmarks.common import header, row
from benchmarks.speed.questions import Models, one_thread, texts
from likewise import Client, load
from likewise.core.settings import Settings
from likewise.core.startup import collect_garbage_rarely
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.pipeline.jobs import Received
from likewise.pipeline.kernel import KernelStage, compile_landmarks
from likewise.pipeline.parser import ParserStage
from likewise_kernel.repeats_cache import RememberingKernelStage
from tests.streaming.stack import SERVICES, Stack

PRESETS = ("sparse-fast", "sparse", "accurate")
RATE, PACED = 10, 300
CORES = 2
BANKING = "banking77/train.csv"


def tickets() -> tuple[list[str], list[str], list[str]]:
    """To warm up with; and two parts of the test set, to send at once and to send at a pace."""
    seen, unseen = (
        random.Random(0).sample(own, len(own)) for own in map(texts, (BANKING, "banking77/test.csv"))
    )
    return seen[:1_000], unseen[PACED:], unseen[:PACED]


def _explain_share(folder: Path, share: int, barrier: Barrier) -> float:
    collect_garbage_rarely()
    with one_thread():
        classifier, (warming, timed, _) = load(folder), tickets()
        classifier.explain(warming[share::CORES])
        barrier.wait()
        start = time.monotonic()
        for decision in classifier.stream(timed[share::CORES]):
            decision.model_dump_json()
        return time.monotonic() - start


def in_process(folder: Path) -> float:
    """Texts a second from a process on each core."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(CORES, context) as pool:
        seconds = pool.map(_explain_share, [folder] * CORES, range(CORES), [manager.Barrier(CORES)] * CORES)
        return len(tickets()[1]) / max(seconds)


async def throughput(stack: Stack) -> tuple[float, list[float]]:
    """Texts a second, and the CPU-seconds a text of each service's workers and of the broker."""
    warming, timed, _ = tickets()
    words = *(f"likewise_{name}" for name in SERVICES), "kafka.Kafka"
    processes = [[child for child in stack.children() if word in child.cmdline()] for word in words]

    def used() -> np.ndarray:
        return np.array([sum(sum(one.cpu_times()[:2]) for one in own) for own in processes])

    async with Client(stack.bootstrap) as client:
        await client.explain(warming)
        start, before = time.monotonic(), used()
        count = len(await client.explain(timed))
        return count / (time.monotonic() - start), list((used() - before) / count)


async def latencies(stack: Stack) -> list[float]:
    """Seconds from before a send until the result is read. Sends keep their pace whatever comes back."""
    sent, seconds = {}, []
    async with Client(stack.bootstrap) as client, asyncio.TaskGroup() as tasks:

        async def send(number: int, text: str) -> None:
            await asyncio.sleep(2 + number / RATE)  # by then the reader is in place
            sent[str(number)] = time.monotonic()
            await client.send({"id": str(number), "text": text})

        for number, text in enumerate(tickets()[2]):
            tasks.create_task(send(number, text))
        async for result in client.watch():
            seconds.append(time.monotonic() - sent[result.id])
            if len(seconds) == PACED:
                break
    return seconds


def repeats(stack: Stack, folder: Path) -> list[float]:
    """The kernel stage's seconds a text: without the cache of repeats, on a miss, and on a hit."""
    catalogue, settings = (
        Catalogue([Model(folder)]),
        Settings(threads=1, redis_url=stack.redis_url, redis_repeats_mb=10**4),
    )
    with one_thread():
        jobs = ParserStage(catalogue, Settings())(
            [Received("1", text.encode(), None) for text in tickets()[2]]
        )
        plain, remembering = (
            KernelStage(catalogue, Settings()),
            RememberingKernelStage(catalogue, settings, compile_landmarks),
        )
        plain(jobs)  # so that all three find the lemmas known
        seconds = []
        for stage in (plain, remembering, remembering):
            start = time.monotonic()
            for first in range(0, len(jobs), settings.batch_size):
                stage(jobs[first : first + settings.batch_size])
            seconds.append((time.monotonic() - start) / len(jobs))
    return seconds


def _milliseconds(by_preset: dict[str, list[float]], *columns: str) -> None:
    header(*columns)
    for preset, seconds in by_preset.items():
        row(f"`{preset}`", *(f"{1e3 * one:.2f}" for one in seconds))


def main(models: Models) -> None:
    folders, costs, cached = {preset: models(preset, BANKING) for preset in PRESETS}, {}, {}
    header("Preset", "In-process, a second", "Through Kafka", "Share", "Median, ms", "99th percentile, ms")
    for preset, folder in folders.items():
        before = in_process(folder)
        with tempfile.TemporaryDirectory() as state, Stack(Path(state), folder) as stack:
            rate, costs[preset] = asyncio.run(throughput(stack))
            direct = (before + in_process(folder)) / 2  # since a shared machine's speed drifts
            waits = np.percentile(asyncio.run(latencies(stack)), [50, 99])
            cached[preset] = repeats(stack, folder)
        rates = f"{direct:.0f}", f"{rate:.0f}", f"{rate / direct:.0%}"
        row(f"`{preset}`", *rates, *(f"{1e3 * wait:.0f}" for wait in waits))
    _milliseconds(costs, "CPU ms a text", *SERVICES, "broker")
    _milliseconds(cached, "Kernel stage, ms a text", "No cache of repeats", "A miss", "A hit")
