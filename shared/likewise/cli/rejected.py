"""`likewise rejected`."""

import logging
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from likewise.cli.options import Bootstrap, Json
from likewise.core.errors import LikewiseError

log = logging.getLogger(__name__)


def rejected(
    codes: Annotated[list[str] | None, typer.Option("--code", help="Only rejections with this code.")] = None,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Only those with this id or source.")] = None,
    hours: Annotated[
        float | None, typer.Option(min=0, help="Only those that are at most this many hours old.")
    ] = None,
    resend: Annotated[bool, typer.Option("--resend", help="Publish their requests again.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Include rejections that were already sent again.")
    ] = False,
    as_json: Json = False,
    bootstrap: Bootstrap = None,
) -> None:
    """List the dead-letter topic, or send its requests again."""
    import asyncio

    from likewise.cli.terminal.render import show
    from likewise.core.terminal import printable
    from likewise.streaming.kafka.rejections import Rejections

    if resend and not (codes or ids or hours):
        raise LikewiseError("Choose what to send again, with --code, --id or --hours.")
    since = (datetime.now(UTC) - timedelta(hours=min(hours, 1e5))).timestamp() if hours is not None else 0

    async def work() -> None:
        found = sent = closed = 0
        async with Rejections(bootstrap) as client:
            resent = await client.resent()
            async for one, record in client.stored():
                source = one.source.id if one.source else ""
                if (codes and one.code not in codes) or (ids and not {one.id, source} & {*ids}):
                    continue
                if record.timestamp / 1000 < since:
                    continue
                if one.source in resent and not everything:
                    closed += 1
                    continue
                found += 1
                if as_json:
                    show(one, as_json)
                else:
                    time = f"{datetime.fromtimestamp(record.timestamp / 1000, UTC):%Y-%m-%dT%H:%M:%SZ}"
                    again = f" Sent again as {resent[one.source]}." if one.source in resent else ""
                    print(printable(f"{time}  {source}  {one.id}  {one.code}: {one.message}{again}"))
                if not resend:
                    continue
                if await client.send_again(one, record):
                    sent += 1
                else:
                    log.warning(
                        "%s is not sent again, since it is not a request, or is forgotten.", source or one.id
                    )
        log.info("Rejections: %d%s", found, f". Sent again: {sent}" if resend else "")
        if closed:
            log.info("Left out, since they were sent again earlier (see --all): %d", closed)

    asyncio.run(work())
