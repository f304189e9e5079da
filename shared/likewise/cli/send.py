"""`likewise send`."""

import logging
from typing import TYPE_CHECKING, Annotated, Any

import typer

from likewise.cli.file_options import FOR_REQUESTS, with_reading
from likewise.cli.options import About, Bootstrap, Fields, Input, Json, StyleOption, Texts
from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.reading import Reading

log = logging.getLogger(__name__)


@with_reading(*FOR_REQUESTS)
def send(
    reading: "Reading",
    texts: Texts = None,
    file: Input = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The served model to use, for requests that name none.")
    ] = None,
    field: Fields = None,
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
    """Publish texts to Kafka, for the services to classify."""
    import asyncio

    from likewise.cli.input_batches import given_fields, request_batches
    from likewise.cli.terminal.render import show
    from likewise.core.payloads import to_payload
    from likewise.streaming.kafka.client import Client

    fields = given_fields(field)
    batches = (
        [to_payload(one, fields=fields) for one in own] for own in request_batches(texts, file, reading)
    )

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
