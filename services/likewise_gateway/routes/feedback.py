"""Corrections and ratings."""

import asyncio
import uuid
from contextlib import suppress
from datetime import UTC, datetime

from fastapi import APIRouter, HTTPException
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, Field

from likewise.data.table import as_label
from likewise.messages import Decision, Feedback, Rating
from likewise_gateway import exports
from likewise_gateway.link import Link
from likewise_gateway.routes.common import latest, problems, publish
from likewise_gateway.trail import Trail


class Verdict(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    id: str = Field(description="The decision's source, as topic:partition:offset, or its id")
    label: str | None = Field(None, max_length=200)
    rating: Rating | None = None
    private: bool = Field(False, description="The text may be learned from, but never quoted")


def routes(trail: Trail, link: Link) -> APIRouter:
    router = APIRouter()

    @router.post("/feedback", status_code=201, responses=problems(404, 503))
    async def give_feedback(verdict: Verdict) -> Feedback:
        """Give a decision's right label, rate its explanation, or mark its text as private."""
        label = as_label(verdict.label) or None
        if not (label or verdict.rating or verdict.private):
            raise HTTPException(422, "Give a label or a rating, or set private.")
        decided = Decision.model_validate(await asyncio.to_thread(latest, trail, verdict.id, rejected=False))
        assert decided.source
        feedback = Feedback(
            id=uuid.uuid4().hex,
            source=decided.source,
            decision_id=decided.id,
            model=decided.model,
            text=decided.text,
            argument=decided.argument,
            decided_label=decided.label,
            label=label,
            rating=verdict.rating,
            private=verdict.private,
            given_at=datetime.now(UTC),
        )
        await publish(link, link.topics.feedback, [feedback.model_dump_json().encode()], decided.source.id)
        with suppress(TimeoutError):  # now that Kafka has it, it will be stored
            await asyncio.wait_for(link.until(lambda: trail.has_feedback(feedback.id)), 10)
        return feedback

    @router.get("/feedback")
    def list_feedback() -> list[Feedback]:
        """All corrections and ratings, the oldest first."""
        return trail.feedback()

    @router.get("/feedback/export", response_class=StreamingResponse)
    def export_corrections(model: str | None = None) -> Response:
        """The corrections of a model's decisions, as JSON Lines for `likewise train`."""
        feedback = trail.feedback()
        corrected = {one.model for one in feedback if one.label}
        names = sorted({ref.name for ref in corrected})
        if (len(names) > 1) if model is None else not any(model in (ref.name, ref.id) for ref in corrected):
            known = f"There are corrections for {', '.join(names) or 'no model'}."
            raise HTTPException(422, f"{known} Choose one with ?model=." if names else known)
        return exports.corrections(feedback, model)

    return router
