"""The routes."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import fastapi
from aiokafka.errors import KafkaError
from fastapi import Body, Header, HTTPException, Query
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, StringConstraints

from likewise.messages import Decision, Feedback, Rating, Request, Result
from likewise.model.catalogue import Catalogue
from likewise.stages.intake import to_payload
from likewise_gateway import exports
from likewise_gateway.link import Link
from likewise_gateway.search import Filter
from likewise_gateway.trail import Trail

MOST_LISTED = 1_000
MOST_WAITING = 2_000  # requests
MOST_SUBSCRIBERS = 100
KEEP_ALIVE_SECONDS = 2


class Search(Filter):
    limit: int = Field(50, ge=1, le=500)
    before: int | None = Field(None, ge=0, lt=2**63, description="The previous page's `next`")


class Export(Filter):
    format: exports.Format = "jsonl"


class Subscription(Filter):
    after: int | None = Field(
        None, ge=0, lt=2**63, description="An event's id, or 0 for all; else from now on"
    )


class Verdict(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    id: str = Field(description="The decision's id, or its source as topic:partition:offset")
    label: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)] | None = (
        None
    )
    rating: Rating | None = None
    private: bool = Field(False, description="The text may be learned from, but never quoted")


class _Places:
    """A bounded number of things under way."""

    def __init__(self, most: int, of: str) -> None:
        self._free, self._of = most, of

    def require(self, count: int) -> None:
        if count > self._free:
            raise HTTPException(429, f"Too many {self._of}. Try again shortly.", {"Retry-After": "1"})

    @contextmanager
    def taken(self, count: int) -> Iterator[None]:
        self.require(count)
        self._free -= count
        try:
            yield
        finally:
            self._free += count


def create_app(trail: Trail, link: Link, catalogue: Catalogue | None) -> fastapi.FastAPI:
    # No /docs: that page loads its scripts from elsewhere.
    app = fastapi.FastAPI(title="Likewise", version=version("likewise"), docs_url=None, redoc_url=None)
    waiting, subscribers = (
        _Places(MOST_WAITING, "requests are waiting"),
        _Places(MOST_SUBSCRIBERS, "subscribers"),
    )

    @app.exception_handler(RequestValidationError)
    def invalid(_: object, error: RequestValidationError) -> Response:
        findings = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:5])
        return Response(
            json.dumps({"detail": "; ".join(findings)[:1_000]}), 422, media_type="application/json"
        )

    async def publish(topic: str, values: Sequence[bytes], key: str | None) -> list[str]:
        if not link.ready:
            raise HTTPException(
                503, "Kafka is away, or the audit trail is catching up.", {"Retry-After": "5"}
            )
        try:
            return await asyncio.wait_for(link.publish(topic, values, key.encode() if key else None), 15)
        except (KafkaError, TimeoutError):
            raise HTTPException(
                503, "Kafka did not confirm. Some may be published.", {"Retry-After": "5"}
            ) from None

    def latest(id: str, **more: Any) -> dict[str, Any]:
        if not (found := trail.search(Filter(id=id, **more), 1)):
            raise HTTPException(404, "The audit trail has no decision with this id.")
        return found[0]

    @app.get("/live", response_class=PlainTextResponse)
    async def live() -> str:
        return "live\n"

    @app.get("/ready", response_class=PlainTextResponse)
    async def ready() -> Response:
        return PlainTextResponse("ready\n") if link.ready else PlainTextResponse("not ready\n", 503)

    @app.post("/v1/explain", response_model=Result | list[Result])
    async def explain(
        requests: Annotated[Request | list[Request], Body()],
        timeout: Annotated[float, Query(gt=0, le=300, description="Seconds")] = 30,
        key: Annotated[str | None, Query(max_length=1_000, description="The records' Kafka key")] = None,
    ) -> Response:
        """Publish a request or a list, and answer with each one's decision or rejection.

        On a timeout (504) the requests are still answered: look them up by the `sources` given.
        """
        many = requests if isinstance(requests, list) else [requests]
        if len(many) > MOST_LISTED:
            raise HTTPException(413, f"A list may hold {MOST_LISTED:,} requests.")
        with waiting.taken(len(many)):
            start, found = await asyncio.to_thread(trail.last), dict[str, str]()
            sources = await publish(link.topics.sentences, [to_payload(one) for one in many], key)

            def all_there() -> bool:
                found.update(trail.published((source for source in sources if source not in found), start))
                return len(found) == len(sources)

            try:
                await asyncio.wait_for(link.until(all_there), timeout)
            except TimeoutError:
                detail = f"No answer within {timeout:g} s. Are all four services running?"
                return JSONResponse({"detail": detail, "sources": sources}, 504)
        body = ",".join(found[source] for source in sources)
        return Response(f"[{body}]" if many is requests else body, media_type="application/json")

    @app.get(
        "/v1/stream",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {}}}},
    )
    async def stream(
        wanted: Annotated[Subscription, Query()],
        last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
    ) -> Response:
        """Results as server-sent events. They are read from the trail, at the subscriber's own pace."""
        subscribers.require(1)
        last = await asyncio.to_thread(trail.last)
        position = min(last, next(n for n in (last_event_id, wanted.after, last) if n is not None))

        def next_page() -> list[dict[str, Any]]:
            nonlocal position
            end = trail.last()
            page = trail.search(wanted, 50, position, end + 1, oldest_first=True)
            position = position if page else end
            return page

        async def events() -> AsyncIterator[str]:
            nonlocal position
            with subscribers.taken(1):
                yield f"retry: 2000\nid: {position}\n\n"
                while not link.closing:
                    try:
                        page = await asyncio.wait_for(link.until(next_page), KEEP_ALIVE_SECONDS)
                    except TimeoutError:
                        yield ":\n\n"
                    else:
                        position = page[-1]["seq"]
                        yield "".join(f"id: {one['seq']}\ndata: {json.dumps(one)}\n\n" for one in page)

        return StreamingResponse(
            events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
        )

    @app.get("/v1/decisions")
    def search(wanted: Annotated[Search, Query()]) -> JSONResponse:
        """Decisions and rejections, the last to arrive first: {"results": [...], "next": ...}."""
        found = trail.search(
            wanted, wanted.limit + 1, before=2**63 - 1 if wanted.before is None else wanted.before
        )
        page = found[: wanted.limit]
        return JSONResponse({"results": page, "next": page[-1]["seq"] if len(found) > len(page) else None})

    @app.get("/v1/decisions/{id:path}", response_model=Result)
    def decision(id: str) -> JSONResponse:
        """The last result with this id or source, with its `seq`, `time`, `key` and `feedback`."""
        return JSONResponse(latest(id))

    @app.get("/v1/export")
    def export(wanted: Annotated[Export, Query()]) -> Response:
        """All that a search finds, the oldest first."""
        found = trail.everything(wanted)
        records = map(exports.flat, found) if wanted.format == "csv" else found
        return exports.download("decisions", wanted.format, exports.RESULT_COLUMNS, records)

    @app.post("/v1/feedback", status_code=201)
    async def give_feedback(verdict: Verdict) -> Feedback:
        """Give a decision's right label, a rating of its explanation, or both."""
        if not (verdict.label or verdict.rating):
            raise HTTPException(422, "Give a label, a rating, or both.")
        decided = Decision.model_validate(await asyncio.to_thread(latest, verdict.id, rejected=False))
        assert decided.source
        feedback = Feedback(
            id=uuid.uuid4().hex,
            source=decided.source,
            decision_id=decided.id,
            model=decided.model,
            text=decided.text,
            argument=decided.argument,
            decided_label=decided.label,
            given_at=datetime.now(UTC),
            **verdict.model_dump(exclude={"id"}),
        )
        with waiting.taken(1), suppress(TimeoutError):  # once Kafka has it, it will be stored
            await publish(link.topics.feedback, [feedback.model_dump_json().encode()], decided.source.id)
            await asyncio.wait_for(link.until(lambda: trail.has_feedback(feedback.id)), 10)
        return feedback

    @app.get("/v1/feedback")
    def list_feedback() -> list[Feedback]:
        """All corrections and ratings, the oldest first."""
        return trail.feedback()

    @app.get("/v1/feedback/export")
    def export_corrections(model: str | None = None, format: exports.Format = "jsonl") -> Response:
        """The corrections, as a file for `likewise train`."""
        feedback = trail.feedback()
        names = sorted({one.model.name for one in feedback if one.label})
        if model is None and len(names) > 1:
            raise HTTPException(422, f"There are corrections for {', '.join(names)}. Choose with ?model=.")
        records = exports.corrections(feedback, model)
        if format == "csv" and any("argument" in record for record in records):
            raise HTTPException(422, "A role model's corrections have arguments, which need format=jsonl.")
        return exports.download("corrections", format, exports.CORRECTION_COLUMNS, records)

    @app.get("/v1/models")
    async def models() -> list[dict[str, Any]]:
        """The models that answer, the default first, with their labels and a role model's frames."""
        if catalogue is None:
            return []
        catalogue.refresh()
        catalogue.close_idle()
        served = map(catalogue.open, sorted(catalogue.current, key=lambda ref: ref != catalogue.named(None)))
        return [
            {**one.ref.model_dump(), "labels": one.labels, "frames": one.manifest.frames} for one in served
        ]

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("console"), html=True))
    return app
