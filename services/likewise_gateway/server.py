"""The gateway's process."""

import asyncio
import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager

import uvicorn

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings, read_secret
from likewise.model.catalogue import Catalogue
from likewise.service import metrics
from likewise.service.health import health_server
from likewise_gateway.connections import Impatient
from likewise_gateway.guard import Guard, is_loopback
from likewise_gateway.link import Link
from likewise_gateway.routes import create_app

log = logging.getLogger("likewise.gateway")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the service's to handle


async def serve(settings: Settings, make_token: bool) -> None:
    host, port, token = settings.gateway_host, settings.gateway_port, _token(settings, make_token)
    if not (token or is_loopback(host)):
        raise LikewiseError(f"To listen on {host}, the gateway needs LIKEWISE_GATEWAY_TOKEN.")
    trail = Trail(settings.audit_db, settings.audit_days)
    link = Link(settings, trail)
    app = create_app(trail, link, Catalogue.from_settings(settings) if settings.models else None)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise LikewiseError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    config = uvicorn.Config(
        Guard(app, token),
        log_config=None,
        access_log=False,  # a search's address holds users' text
        lifespan="off",
        ws="none",
        http=Impatient,
        timeout_graceful_shutdown=3,
    )
    server = _Server(config)
    metrics.READY.labels("gateway").set_function(lambda: link.ready)
    async with AsyncExitStack() as stack:
        if settings.health_port:
            await stack.enter_async_context(
                health_server(settings.health_host, settings.health_port, lambda: link.ready)
            )
        serving = asyncio.create_task(server.serve([listener]))
        others = [asyncio.create_task(work) for work in (link.run(), _keep_retention(trail))]
        log.info("Listening on %s:%d", host, port)
        try:
            done, _ = await asyncio.wait([serving, *others], return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            server.should_exit = link.closing = True
            await asyncio.wait([serving], timeout=5)  # callers who wait may still get their results
            for task in others:
                task.cancel()


async def _keep_retention(trail: Trail) -> None:
    """In small steps, since each holds up the writing."""
    while True:
        for step in (trail.purge, trail.forget_words):
            while await asyncio.to_thread(step):
                await asyncio.sleep(0.1)
        await asyncio.sleep(trail.purge_seconds)


def _token(settings: Settings, make: bool) -> str | None:
    if settings.gateway_token or not make:
        return settings.gateway_token.get_secret_value() if settings.gateway_token else None
    path = settings.audit_db.with_name("token")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(24) + "\n")
    log.info("The access token is in %s", path)
    return read_secret(path, "--make-token")
