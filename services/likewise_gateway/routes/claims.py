"""Sharing the review queue out, so that two reviewers do not get the same text."""

import asyncio

from cachetools import TTLCache
from fastapi import APIRouter
from pydantic import BaseModel, Field

from likewise.audit.facts import question_of
from likewise.audit.trail import Trail
from likewise.core.messages import Decision
from likewise_gateway.routes.bodies import Closed
from likewise_gateway.routes.common import latest, problems

MOST_REVIEWERS, CLAIM_SECONDS = 1_000, 90  # a browser runs a hidden tab's timers once a minute


class Claim(Closed):
    reviewer: str = Field(max_length=100, description="Any id that nobody else uses")
    id: str | None = Field(None, max_length=1_000, description="The decision's source. None gives a claim up")


class Granted(BaseModel):
    granted: bool


def routes(trail: Trail) -> APIRouter:
    router, claims = APIRouter(), TTLCache[str, str](MOST_REVIEWERS, CLAIM_SECONDS)

    @router.post("/claims", responses=problems(404))
    async def claim(wish: Claim) -> Granted:
        """Keep a text, and equal ones, for one reviewer for 90 seconds, in place of their last one."""
        if wish.id is None:
            claims.pop(wish.reviewer, None)
            return Granted(granted=False)
        found = await asyncio.to_thread(latest, trail, wish.id, rejected=False)
        question = question_of(Decision.model_validate(found))
        if is_free := all(own != question for other, own in claims.items() if other != wish.reviewer):
            claims[wish.reviewer] = question
        return Granted(granted=is_free)

    return router
