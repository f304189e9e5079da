"""A service's process: settings, logs, signals and exit status."""

import asyncio
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NoReturn

from threadpoolctl import threadpool_limits

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings, read_settings
from likewise.core.startup import collect_garbage_rarely
from likewise.pipeline.table import WorkerSpec
from likewise.streaming.kafka.connection import denial, security
from likewise.streaming.service.handler import Handler
from likewise.streaming.service.health import reporting_health
from likewise.streaming.service.logs import log_as_service
from likewise.streaming.service.worker import Worker

log = logging.getLogger(__name__)


def serve(spec: WorkerSpec, build: Callable[[Settings], Handler], switch: str | None = None) -> NoReturn:
    """Run the handler that `build` makes."""

    async def main(settings: Settings) -> None:
        worker: Worker | None = None

        def is_ready() -> bool:
            return bool(worker and worker.ready)

        async with AsyncExitStack() as stack:
            # First, since a large model takes a while.
            await stack.enter_async_context(reporting_health(spec.name, settings, is_ready))
            handler = await asyncio.to_thread(build, settings)
            stack.enter_context(threadpool_limits(settings.cores))
            worker = Worker(handler, settings, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            stack.push_async_callback(worker.stop)
            await worker.run()

    run_service(spec.name, main, switch)


def run_service(
    name: str, main: Callable[[Settings], Coroutine[Any, Any, None]], switch: str | None = None
) -> NoReturn:
    """`main` is cancelled on SIGTERM. Exits with 0 then, with 2 on a wrong set-up, and else with 1.

    With --idle-if-off it does nothing unless the setting `switch` is on, so that this alone decides.
    """
    log_as_service(name, Settings.model_construct())  # until the settings are known to be right
    collect_garbage_rarely()
    status = 0
    try:
        settings = read_settings()
        log_as_service(name, settings)
        security(settings)
        is_idle = switch and not getattr(settings, switch) and "--idle-if-off" in sys.argv[1:]
        work = _idle(name, settings) if is_idle else main(settings)
        # Not asyncio.run, which would wait for Faust's tasks to end.
        asyncio.new_event_loop().run_until_complete(_until_signal(work))
    except Exception as error:
        if mistake := denial(error) or (error if isinstance(error, LikewiseError) else None):
            log.error("%s", mistake)
        else:
            log.exception("Exiting after an error. Uncommitted records will be read again after a restart.")
        status = 2 if mistake else 1
    logging.shutdown()
    os._exit(status)  # Faust's threads may never end


async def _idle(name: str, settings: Settings) -> None:
    async with reporting_health(name, settings, lambda: True):
        log.info("This service is turned off in the settings, so it is idle.")
        await asyncio.Event().wait()


async def _until_signal(work: Coroutine[Any, Any, None]) -> None:
    running, signalled = asyncio.create_task(work), asyncio.Event()

    def stop() -> None:
        if not signalled.is_set():
            signalled.set()
            running.cancel()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop)
    await asyncio.wait([running])
    if not running.cancelled():
        running.result()
    if not signalled.is_set():  # libraries leak a CancelledError now and then
        raise RuntimeError("The service stopped unexpectedly, without receiving a signal.")
