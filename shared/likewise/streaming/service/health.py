"""/live, /ready and /metrics over HTTP."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext

from aiohttp import web
from prometheus_client.aiohttp import make_aiohttp_handler

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.streaming.service.metrics import READY


@asynccontextmanager
async def reporting_health(
    name: str, settings: Settings, is_ready: Callable[[], bool]
) -> AsyncIterator[None]:
    """Report a service's readiness as a metric and, if it has a health port, over HTTP."""
    READY.labels(name).set_function(is_ready)
    port = settings.health_port
    async with health_server(settings.health_host, port, is_ready) if port else nullcontext():
        yield


@asynccontextmanager
async def health_server(host: str, port: int, is_ready: Callable[[], bool]) -> AsyncIterator[None]:
    async def live(_: web.Request) -> web.Response:
        return web.Response(text="live\n")

    async def ready(_: web.Request) -> web.Response:
        return web.Response(text="ready\n") if is_ready() else web.Response(text="not ready\n", status=503)

    app = web.Application()
    app.add_routes(
        [web.get("/live", live), web.get("/ready", ready), web.get("/metrics", make_aiohttp_handler())]
    )
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise LikewiseError(f"Cannot listen on {host}:{port}: {cause}. Choose another port.") from None
    try:
        yield
    finally:
        await runner.cleanup()
