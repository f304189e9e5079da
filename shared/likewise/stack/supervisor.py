"""`likewise up`: start the stack in order, keep it running, and stop it in reverse."""

import asyncio
import logging
import os
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import get_args

from filelock import FileLock, Timeout

from likewise.downloads.language import encoder_files, parser_folder
from likewise.errors import LikewiseError
from likewise.health import health_server
from likewise.messages import StageName
from likewise.model.catalogue import Catalogue
from likewise.settings import read_settings
from likewise.stack import members
from likewise.stack.ports import LOOPBACK, free_ports, require_free
from likewise.stack.process import Process
from likewise.streaming.topics import Topics, create_topics

log = logging.getLogger(__name__)

LONGEST_PAUSE = 30


def run_stack(models: Sequence[Path], kafka_port: int, port: int, state: Path) -> None:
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
            asyncio.run(_Stack(models, kafka_port, state).run(port))
    except Timeout:
        raise LikewiseError(
            f"Another `likewise up` uses {state}. Stop it, or choose another --state."
        ) from None


class _Stack:
    def __init__(self, models: Sequence[Path], kafka_port: int, state: Path) -> None:
        paths = os.pathsep.join(str(model.absolute()) for model in models)
        self._settings = read_settings(models=paths, kafka_bootstrap=f"{LOOPBACK}:{kafka_port}")
        self._catalogue = Catalogue.from_settings(self._settings)
        for model in self._catalogue.models.values():
            model.verify()
        parser_folder()  # downloaded here, where the user sees it
        encoder_files()
        ports = free_ports()
        redis_port = next(ports)
        environment = {
            "LIKEWISE_MODELS": paths,
            "LIKEWISE_KAFKA_BOOTSTRAP": self._settings.kafka_bootstrap,
            "LIKEWISE_REDIS_URL": f"redis://{LOOPBACK}:{redis_port}",
        }
        self._servers = [members.kafka(state, kafka_port, next(ports)), members.redis(state, redis_port)]
        self._services = [
            members.service(name, state, next(ports), environment) for name in get_args(StageName)
        ]
        self._state, self._redis_port = state, redis_port
        self._ready: set[Process] = set()

    async def run(self, port: int) -> None:
        everyone = {*self._servers, *self._services}
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(health_server(LOOPBACK, port, lambda: self._ready == everyone))
            # The services go first, while they can still commit.
            stack.push_async_callback(_stop, self._servers)
            stack.push_async_callback(_stop, self._services)
            running = asyncio.create_task(self._start_and_supervise(port))
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
            await asyncio.wait([running])
            log.info("Stopping")
            if not running.cancelled():
                running.result()

    async def _start_and_supervise(self, port: int) -> None:
        await self._start(self._servers)
        await create_topics(self._settings)
        await self._start(self._services)
        topics = Topics.of(self._settings)
        log.info(
            "Publish to %s and read %s. Logs are in %s",
            topics.sentences,
            topics.explanations,
            self._state / "logs",
        )
        print(
            f"ready: Kafka on {self._settings.kafka_bootstrap}, Redis on {LOOPBACK}:{self._redis_port}, "
            f"HTTP on {LOOPBACK}:{port}, serving {', '.join(self._catalogue.models)}",
            flush=True,
        )
        await asyncio.gather(*map(self._keep_running, [*self._servers, *self._services]))

    async def _start(self, processes: list[Process]) -> None:
        log.info("Starting %s", ", ".join(process.name for process in processes))
        for process in processes:
            process.start()
        for process in processes:
            await process.wait_until_ready()
            self._ready.add(process)

    async def _keep_running(self, process: Process) -> None:
        pause = 0.5
        while True:
            if process.running and await process.is_ready():
                self._ready.add(process)
            else:
                self._ready.discard(process)
            await asyncio.sleep(0.5)
            if not process.running:
                self._ready.discard(process)
                if time.monotonic() - process.started_at > LONGEST_PAUSE:
                    pause = 0.5
                log.warning("%s ended, and starts again in %g s. See %s", process.name, pause, process.log)
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE)
                process.start()


async def _stop(processes: list[Process]) -> None:
    await asyncio.gather(*(process.stop() for process in processes))
