"""`likewise watch`."""

import contextlib
import itertools
from typing import Annotated

import typer

from likewise.cli.options import Bootstrap, Json


def watch(
    from_beginning: Annotated[
        bool, typer.Option("--from-beginning", help="Start at the oldest result.")
    ] = False,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many results.")] = None,
    as_json: Json = False,
    bootstrap: Bootstrap = None,
) -> None:
    """Print decisions and rejections from Kafka as they arrive."""
    import asyncio

    from likewise.cli.terminal.render import show
    from likewise.streaming.kafka.client import Client

    async def follow() -> None:
        async with (
            Client(bootstrap) as client,
            contextlib.aclosing(client.watch(from_beginning=from_beginning)) as results,
        ):
            for _ in range(count) if count else itertools.count():
                show(await anext(results), as_json)

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(follow())
