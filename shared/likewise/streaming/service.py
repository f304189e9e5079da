"""A service's process: settings, logs, signals and exit status."""

import asyncio
import logging
import os
import signal
import tempfile
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, NoReturn

from threadpoolctl import threadpool_limits

from likewise.errors import LikewiseError
from likewise.health import health_server
from likewise.model.catalogue import Catalogue
from likewise.settings import Settings, read_settings
from likewise.stages.stage import Stage
from likewise.streaming.worker import Worker

log = logging.getLogger(__name__)


class _Unrepeated(logging.Filter):
    """While the broker is away, aiokafka logs the same few errors many times a second."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka") or record.levelno < logging.WARNING:
            return True
        place = record.pathname, record.lineno
        if fresh := record.created - self._last.get(place, 0) > 10:
            self._last[place] = record.created
        return fresh


def serve(build: Callable[[Catalogue, Settings], Stage[Any, Any]]) -> NoReturn:
    """Run the stage that `build` makes. Exits with 0 when told to stop, 2 on a wrong set-up, else 1."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s", level="WARNING")
    logging.getLogger().handlers[0].addFilter(_Unrepeated())
    status = 0
    try:
        settings = read_settings()
        logging.getLogger(None if settings.log_level == "DEBUG" else "likewise").setLevel(settings.log_level)
        stage = build(Catalogue.from_settings(settings), settings)
        with threadpool_limits(settings.cores), tempfile.TemporaryDirectory() as scratch:
            # Not asyncio.run, which would wait for Faust's tasks to end.
            asyncio.new_event_loop().run_until_complete(_run(stage, settings, Path(scratch)))
    except LikewiseError as error:
        log.error("%s", error)
        status = 2
    except Exception:
        log.exception("Exiting. What was not committed will be read again.")
        status = 1
    logging.shutdown()
    os._exit(status)  # Faust's threads may never end


async def _run(stage: Stage[Any, Any], settings: Settings, scratch: Path) -> None:
    worker = Worker(stage, settings, scratch)
    async with AsyncExitStack() as stack:
        if settings.health_port:
            server = health_server(settings.health_host, settings.health_port, lambda: worker.ready)
            await stack.enter_async_context(server)
        running = asyncio.create_task(worker.run())
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        await asyncio.wait([running])
        await worker.stop()
        if not running.cancelled():
            running.result()
