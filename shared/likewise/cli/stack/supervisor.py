"""`likewise up`: start the stack in order, keep it running, and stop it in reverse."""

import asyncio
import json
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from likewise.audit.local import trail_path
from likewise.cli.stack import members
from likewise.cli.stack.ports import LOOPBACK, free_ports, require_free
from likewise.cli.stack.process import Process
from likewise.core.errors import LikewiseError
from likewise.core.settings import read_settings
from likewise.model.catalogue import Catalogue
from likewise.model.language import download
from likewise.model.store import Store, taught_store
from likewise.pipeline.table import STAGES
from likewise.streaming.kafka.topics import Topics, create_topics, routes_of
from likewise.text.downloads import encoder_files

log = logging.getLogger(__name__)

LONGEST_PAUSE = 30


def run_stack(models: Sequence[Path], kafka_port: int, port: int, state: Path, scale: Sequence[str]) -> None:
    """Run until SIGINT, SIGTERM or SIGHUP."""
    if kafka_port == port:
        raise LikewiseError(f"--kafka-port and --port are both {port}. Choose two ports.")
    require_free(kafka_port, "--kafka-port")
    require_free(port, "--port")
    state = state.resolve()
    for number in (signal.SIGTERM, signal.SIGHUP):  # until the event loop takes over: unwind, and clean up
        signal.signal(number, lambda *_: sys.exit(0))
    try:
        with FileLock(state / "lock", blocking=False):
            asyncio.run(_Stack(models, kafka_port, port, state, _replicas(scale)).run())
    except Timeout:
        raise LikewiseError(
            f"Another `likewise up` uses {state}. Stop it, or choose another --state."
        ) from None


def _replicas(scale: Sequence[str]) -> dict[str, int]:
    replicas: dict[str, int] = {stage.name: 1 for stage in STAGES}
    for pair in scale:
        name, _, count = pair.partition("=")
        if name not in replicas or not count.isdecimal() or not 1 <= int(count) <= 64:
            raise LikewiseError(
                f"--scale takes SERVICE=N, with N from 1 to 64 and SERVICE one of: {', '.join(replicas)}."
            )
        replicas[name] = int(count)
    return replicas


class _Stack:
    def __init__(
        self, models: Sequence[Path], kafka_port: int, port: int, state: Path, replicas: dict[str, int]
    ) -> None:
        for name in list(os.environ):
            if name.upper().startswith(("LIKEWISE_KAFKA_", "LIKEWISE_REDIS_")) and name[-3:].upper() != "_MB":
                del os.environ[name]  # meant for other servers than these
        ports = (one for one in free_ports() if one not in (kafka_port, port))
        self._state, self._port, self._redis_port = state, port, next(ports)
        environment = {
            "LIKEWISE_MODELS": os.pathsep.join(str(model.absolute()) for model in models),
            "LIKEWISE_KAFKA_BOOTSTRAP": f"{LOOPBACK}:{kafka_port}",
            "LIKEWISE_REDIS_URL": f"redis://{LOOPBACK}:{self._redis_port}",
            "LIKEWISE_GATEWAY_PORT": str(port),
            "LIKEWISE_AUDIT_DB": str(trail_path(read_settings(), state)),
        }
        if any(map(Store.exists, models)):  # it is idle until a version is made a shadow
            os.environ.setdefault("LIKEWISE_SHADOW", "true")
        os.environ.update(environment)  # which the services inherit
        # Mistakes and downloads come here, where the user sees them.
        self._settings = read_settings()
        self._topics, self._catalogue = Topics.of(self._settings), Catalogue.from_settings(self._settings)
        teacher = {"teacher": 1} if self._settings.teaching and taught_store(self._settings) else {}
        shadow = {"shadow": 1} if self._settings.shadow else {}
        routes_of(self._settings)
        for ref in self._catalogue.current:
            (model := self._catalogue.open(ref)).verify()
            download(model.manifest)
        encoder_files(self._settings.encoder_dir)
        self._servers = [
            members.kafka(state, kafka_port, next(ports)),
            members.redis(state, self._redis_port),
        ]
        self._services = self._workers(replicas | {"gateway": 1} | teacher | shadow, ports)

    def _workers(self, replicas: dict[str, int], ports: Iterator[int]) -> list[Process]:
        settings, workers, targets = self._settings, [], []
        multithreaded = {stage.name for stage in STAGES if stage.multithreaded}
        for name, count in replicas.items():
            if count > settings.partitions:
                log.warning(
                    "Only %d workers get a partition, so the others will be idle. Raise LIKEWISE_PARTITIONS.",
                    settings.partitions,
                )
            share = max(1, settings.cores // count) if name in multithreaded else 1
            for number, port in zip(range(1, count + 1), ports, strict=False):
                workers.append(members.service(name, number, self._state, port, settings.threads or share))
                targets.append({"targets": [f"{LOOPBACK}:{port}"], "labels": {"service": name}})
        (self._state / "targets.json").write_text(json.dumps(targets, indent=2))  # for Prometheus
        return workers

    async def run(self) -> None:
        async with AsyncExitStack() as stack:
            # The services go first, while they can still commit.
            stack.push_async_callback(_stop, self._servers)
            stack.push_async_callback(_stop, self._services)
            running = asyncio.create_task(self._start_and_supervise())
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
            await asyncio.wait([running])
            log.info("Stopping")
            if not running.cancelled():
                running.result()

    async def _start_and_supervise(self) -> None:
        await self._start(self._servers)
        await create_topics(self._settings, with_input=True)  # nobody else has topics on this broker
        await self._start(self._services)
        log.info(
            "Publish to %s and read %s. Logs are in %s",
            self._topics.sentences,
            self._topics.explanations,
            self._state / "logs",
        )
        print(
            f"ready: Kafka on {self._settings.kafka_bootstrap}, Redis on {LOOPBACK}:{self._redis_port}, "
            f"console on http://{LOOPBACK}:{self._port}, "
            f"serving {', '.join(ref.name for ref in self._catalogue.current)}",
            flush=True,
        )
        await asyncio.gather(*map(self._keep_running, [*self._servers, *self._services]))

    async def _start(self, processes: list[Process]) -> None:
        log.info("Starting %s", ", ".join(process.name for process in processes))
        for process in processes:
            process.start()
        for process in processes:
            await process.wait_until_ready()

    async def _keep_running(self, process: Process) -> None:
        pause = 0.5
        while True:
            await asyncio.sleep(0.5)
            if not process.running:
                if time.monotonic() - process.started_at > LONGEST_PAUSE:
                    pause = 0.5
                log.warning("%s ended, and starts again in %g s. See %s", process.name, pause, process.log)
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE)
                process.start()


async def _stop(processes: list[Process]) -> None:
    await asyncio.gather(*(process.stop() for process in processes))
