"""POST /v1/explain."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from fastapi.responses import JSONResponse, Response
from pydantic import BeforeValidator

from likewise.audit.trail import Trail
from likewise.core.messages import Request, Result
from likewise.core.payloads import to_payload
from likewise_gateway.guard import MAX_BODY_BYTES
from likewise_gateway.link import Link
from likewise_gateway.routes.bodies import screen_requests
from likewise_gateway.routes.common import ConcurrencyLimit, problems, publish

MOST_WAITING = 2_000  # requests


def routes(trail: Trail, link: Link) -> APIRouter:
    router, waiting = APIRouter(), ConcurrencyLimit(MOST_WAITING, "requests are waiting for results")

    @router.post("/explain", response_model=Result | list[Result], responses=problems(413, 429, 503, 504))
    async def explain(
        requests: Annotated[Request | list[Request], Body(), BeforeValidator(screen_requests)],
        timeout: Annotated[float, Query(gt=0, le=300, description="Seconds to wait for the results")] = 30,
        key: Annotated[str | None, Query(max_length=1_000, description="The records' Kafka key")] = None,
    ) -> Response:
        """Publish a request or a list, and answer with each one's decision or rejection.

        On a timeout (504) the requests are still processed: look up their results by the `sources` returned.
        """
        many = requests if isinstance(requests, list) else [requests]
        payloads = [to_payload(one) for one in many]
        if any(len(payload) > MAX_BODY_BYTES for payload in payloads):  # numbers can grow when written again
            raise HTTPException(413, f"A request exceeds {MAX_BODY_BYTES:,} bytes once serialised.")
        with waiting.taken(len(many)):
            start, found = await asyncio.to_thread(trail.last), dict[str, str]()
            sources = await publish(link, link.topics.sentences, payloads, key)

            def all_there() -> bool:
                found.update(trail.published((source for source in sources if source not in found), start))
                return len(found) == len(sources)

            try:
                await asyncio.wait_for(link.until(all_there), timeout)
            except TimeoutError:
                detail = f"Timed out after {timeout:g} s. Check that all four services are running."
                return JSONResponse({"detail": detail, "sources": sources}, 504)
        body = ",".join(found[source] for source in sources)
        return Response(f"[{body}]" if many is requests else body, media_type="application/json")

    return router
