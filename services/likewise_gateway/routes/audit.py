"""Searching, exporting and following the audit trail."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import JSONResponse, Response, StreamingResponse
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel, Field

from likewise.audit.overview import Overview, Period
from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.core.messages import Result
from likewise_gateway import exports
from likewise_gateway.link import Link
from likewise_gateway.routes.common import ConcurrencyLimit, latest, problems

MOST_SUBSCRIBERS = 100
EVENTS_AT_ONCE = 20
KEEP_ALIVE_SECONDS = 2
STREAM = problems(429) | {200: {"content": {EventSourceResponse.media_type: {"schema": {"type": "string"}}}}}


class Within(Filter):
    after: int = Field(0, ge=0, lt=2**63, description="Only results with a greater `seq`")
    before: int | None = Field(
        None, ge=0, lt=2**63, description="Only with a smaller one, such as a page's `next`"
    )

    @property
    def bounds(self) -> tuple[int, int]:
        return self.after, 2**63 - 1 if self.before is None else self.before


class Search(Within):
    limit: int = Field(50, ge=1, le=500)


class Count(BaseModel):
    count: int


class Export(Within):
    format: exports.Format = "jsonl"


class Subscription(Filter):
    after: int | None = Field(
        None, ge=0, lt=2**63, description="Resume after this event id; 0 replays all. Default: from now on"
    )


class Page(BaseModel):
    results: list[Result] = Field(description="Each also has the fields that the audit trail adds")
    next: int | None


def routes(trail: Trail, link: Link) -> APIRouter:
    router, subscribers = APIRouter(), ConcurrencyLimit(MOST_SUBSCRIBERS, "subscribers")

    async def subscribed() -> AsyncIterator[None]:
        with subscribers.taken(1):
            yield

    # Not a generator: FastAPI would buffer its events, and log an error whenever a slow subscriber leaves.
    @router.get("/stream", response_class=Response, responses=STREAM, dependencies=[Depends(subscribed)])
    async def stream(
        wanted: Annotated[Subscription, Query()],
        last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
    ) -> Response:
        """Results as server-sent events. They are read from the audit trail, at the subscriber's own pace."""
        last = await asyncio.to_thread(trail.last)
        start = next(n for n in (last_event_id, wanted.after, last) if n is not None)
        events = _events(trail, link, wanted, min(start, last))
        return EventSourceResponse(events, headers={"X-Accel-Buffering": "no"})

    @router.get("/decisions", response_model=Page)
    def search(wanted: Annotated[Search, Query()]) -> Response:
        """Decisions and rejections, newest first."""
        found = trail.search(wanted, wanted.limit + 1, *wanted.bounds)
        page = found[: wanted.limit]
        return JSONResponse({"results": page, "next": page[-1]["seq"] if len(found) > len(page) else None})

    @router.get("/decisions/{id:path}", response_model=Result, responses=problems(404))
    def decision(id: str) -> Response:
        """The last result with this source or id, with the fields that the audit trail adds."""
        return JSONResponse(latest(trail, id))

    @router.get("/count")
    def count(wanted: Annotated[Within, Query()]) -> Count:
        """How many results a search finds."""
        return Count(count=trail.count(wanted, *wanted.bounds))

    @router.get("/overview")
    def overview(period: Annotated[Period, Query()]) -> Overview:
        """The totals of a period, and their course. Follow-up questions are left out."""
        return trail.overview(period)

    @router.get("/export", response_class=StreamingResponse)
    def export(wanted: Annotated[Export, Query()]) -> Response:
        """Every result that matches a search, oldest first."""
        return exports.results(trail.everything(wanted, *wanted.bounds), wanted.format, bool(wanted.shadow))

    return router


async def _events(trail: Trail, link: Link, wanted: Filter, position: int) -> AsyncIterator[bytes]:
    yield format_sse_event(id=str(position), retry=2_000)
    while not link.closing:
        news, end = link.news, await asyncio.to_thread(trail.last)
        page = await asyncio.to_thread(
            trail.search, wanted, EVENTS_AT_ONCE, position, end + 1, oldest_first=True
        )
        position = page[-1]["seq"] if page else end
        for one in page:
            yield format_sse_event(id=str(one["seq"]), data_str=json.dumps(one))
        if not page:
            yield format_sse_event(comment="ping")
            with suppress(TimeoutError):
                await asyncio.wait_for(news.wait(), KEEP_ALIVE_SECONDS)
