"""`likewise up`, `likewise send` and `likewise watch`."""

import contextlib
import itertools
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from likewise.cli.options import About, Bootstrap, Input, Json, StyleOption, Texts
from likewise.cli.reading import FOR_TEXTS, with_reading
from likewise.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.reading import Reading

log = logging.getLogger(__name__)


def up(
    models: Annotated[
        list[Path] | None,
        typer.Option(
            "--model",
            metavar="DIR",
            help="A model or a store to serve, the default first; else the starter model.",
        ),
    ] = None,
    kafka_port: Annotated[int, typer.Option(min=1, max=65535, help="Kafka's port.")] = 9092,
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="The gateway's port, for the console and the API.")
    ] = 8470,
    state: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For Kafka's data and the logs; else your state folder."),
    ] = None,
    scale: Annotated[
        list[str] | None, typer.Option(metavar="SERVICE=N", help="Run several of a service, as in kernel=2.")
    ] = None,
) -> None:
    """Run Kafka, Redis and the services on this machine, until Ctrl-C."""
    import platformdirs

    from likewise.model.folder import STARTER
    from likewise.stack.supervisor import run_stack

    run_stack(
        models or [STARTER], kafka_port, port, state or platformdirs.user_state_path("likewise"), scale or []
    )


@with_reading(*FOR_TEXTS)
def send(
    reading: "Reading",
    texts: Texts = None,
    file: Input = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="For requests that name no model.")
    ] = None,
    style: StyleOption = None,
    about: About = None,
    key: Annotated[str | None, typer.Option(help="The records' Kafka key.")] = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for the results, and print them in order.")
    ] = False,
    timeout: Annotated[
        float, typer.Option(min=0, help="With --wait, seconds to wait for the next result.")
    ] = 60,
    as_json: Json = False,
    bootstrap: Bootstrap = None,
) -> None:
    """Publish texts to the stream."""
    import asyncio

    from likewise.cli.arrivals import request_batches
    from likewise.cli.render import show
    from likewise.streaming.client import Client

    batches = request_batches(texts, file, reading)

    async def publish() -> None:
        options: dict[str, Any] = {"key": key, "model": model, "style": style, "about": about}
        sent = 0
        async with Client(bootstrap) as client:
            while (batch := await asyncio.to_thread(next, batches, None)) is not None:
                try:
                    if wait and batch:
                        for result in await client.explain(batch, timeout=timeout, **options):
                            show(result, as_json)
                    else:
                        await client.send(batch, **options)
                except LikewiseError as error:
                    earlier = f" This was in the batch after the first {sent:,} requests." if sent else ""
                    raise LikewiseError(f"{error}{earlier}") from None
                sent += len(batch)
        log.info("Requests %s: %d", "answered" if wait else "sent", sent)

    asyncio.run(publish())


def watch(
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="Start at the oldest result.")
    ] = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many results.")] = None,
    as_json: Json = False,
    bootstrap: Bootstrap = None,
) -> None:
    """Follow the stream's decisions and rejections."""
    import asyncio

    from likewise.cli.render import show
    from likewise.streaming.client import Client

    async def follow() -> None:
        async with (
            Client(bootstrap) as client,
            contextlib.aclosing(client.watch(from_beginning=from_beginning)) as results,
        ):
            for _ in range(count) if count else itertools.count():
                show(await anext(results), as_json)

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(follow())
