"""The gateway's process."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress

import uvicorn

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.core.tokens import read_tokens
from likewise.model.catalogue import Catalogue
from likewise.model.store import Store, taught_store
from likewise.privacy.ledger import Forgotten
from likewise.streaming.service.health import reporting_health
from likewise_gateway.connections import TimeoutProtocol
from likewise_gateway.guard import Guard, is_loopback
from likewise_gateway.history import note_changes
from likewise_gateway.link import Link
from likewise_gateway.marks import keep_marks
from likewise_gateway.precision import keep_measuring
from likewise_gateway.routes import create_app
from likewise_gateway.routes.orders import TeacherClient

log = logging.getLogger("likewise.gateway")

NOTING_SECONDS = 5


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the service's to handle


async def serve(settings: Settings, make_token: bool) -> None:
    host, port, tokens = settings.gateway_host, settings.gateway_port, read_tokens(settings, make_token)
    if not (tokens.access or is_loopback(host)):
        raise LikewiseError(f"To listen on {host}, the gateway needs LIKEWISE_GATEWAY_TOKEN.")
    catalogue = Catalogue.from_settings(settings) if settings.models else None
    trail = Trail(settings.audit_db, settings.audit_days, catalogue.forgotten if catalogue else Forgotten)
    link = Link(settings, trail, catalogue)
    teacher = TeacherClient(
        trail, link, taught_store(settings) if settings.teaching else None, tokens.teaching
    )
    app = create_app(trail, link, catalogue, teacher)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise LikewiseError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    config = uvicorn.Config(
        Guard(app, tokens.access),
        log_config=None,
        access_log=False,  # a search's address holds users' text
        lifespan="off",
        ws="none",
        http=TimeoutProtocol,
        timeout_graceful_shutdown=3,
    )
    server = _Server(config)
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(reporting_health("gateway", settings, lambda: link.ready))
        serving = asyncio.create_task(server.serve([listener]))
        chores = _keep_retention(trail), _keep_erasing(trail), keep_marks(settings, trail, link, catalogue)
        noting = (_keep_noting(trail, store) for store in (catalogue.stores if catalogue else ()))
        measuring = [keep_measuring(trail, catalogue)] if catalogue else []
        others = [asyncio.create_task(work) for work in (link.run(), *chores, *noting, *measuring)]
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


async def _keep_noting(trail: Trail, store: Store) -> None:
    while True:
        with suppress(LikewiseError):  # the catalogue logs a store that cannot be read
            await asyncio.to_thread(note_changes, trail, store)
        await asyncio.sleep(NOTING_SECONDS)


async def _keep_erasing(trail: Trail) -> None:
    """`likewise forget` may run anywhere that has the store."""
    while True:
        try:
            await asyncio.to_thread(trail.erase)
        except LikewiseError as error:
            log.error("%s", error)
            await asyncio.sleep(30)
        await asyncio.sleep(1)
