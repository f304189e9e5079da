"""The models being served, and texts to try them on."""

import asyncio
import functools
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Argument
from likewise.data.marks import Private
from likewise.model.catalogue import Catalogue
from likewise.model.folder import LANDMARKS, Model
from likewise_gateway.link import Link
from likewise_gateway.routes.common import problems

EXAMPLES = 4
CANDIDATES = 500  # landmarks that they are chosen from
HANDY_LENGTH = 30  # characters: long enough to mean something, and short enough for a button


class Example(BaseModel):
    text: str
    argument: Argument | None
    label: str


def routes(trail: Trail, link: Link, catalogue: Catalogue | None, teaching: bool) -> APIRouter:
    router, candidates = APIRouter(), functools.lru_cache(32)(_candidates)

    @router.get("/models")
    async def models() -> list[dict[str, Any]]:
        """The models being served, the default first: labels, display names, frames, and `teachable`."""
        if catalogue is None:
            return []
        catalogue.refresh()
        catalogue.close_idle()
        served = map(catalogue.open, sorted(catalogue.current, key=lambda ref: ref != catalogue.named(None)))
        return [
            one.ref.model_dump()
            | {"labels": one.labels, "names": one.explanation.names, "frames": one.manifest.frames}
            | {"teachable": teaching and one.is_sparse and catalogue.is_stored(one.ref)}
            for one in served
        ]

    @router.get("/examples", responses=problems(404, 422, 503))
    async def examples(model: str | None = None) -> list[Example]:
        """A few of a model's landmarks, each of another label, and none that is marked private."""
        if catalogue is None:
            return []
        if not link.ready:  # the trail may lack a mark
            raise HTTPException(503, "The audit trail is still catching up.", {"Retry-After": "5"})
        try:
            catalogue.refresh()
            found = await asyncio.to_thread(candidates, catalogue.open(catalogue.named(model)))
        except Refusal as refusal:
            raise HTTPException(404, str(refusal)) from None
        except (LikewiseError, OSError) as error:
            raise HTTPException(503, str(error)) from None
        return await asyncio.to_thread(_choose, found, trail)

    return router


def _candidates(model: Model) -> list[Example]:
    """The handiest first. The file has a line for each landmark, so a large one need not be parsed whole."""
    lines = model.read(LANDMARKS).splitlines()[1:-1]
    sample = [
        Example.model_validate_json(line.rstrip(b",")) for line in lines[:: 1 + len(lines) // CANDIDATES]
    ]
    return sorted(sample, key=lambda one: abs(len(one.text) - HANDY_LENGTH))


def _choose(candidates: list[Example], trail: Trail) -> list[Example]:
    private, forgotten, chosen = Private(trail.marks()), trail.forgotten(), list[Example]()
    for one in candidates:
        is_new = all(one.label != other.label and one.text != other.text for other in chosen)
        if len(chosen) < EXAMPLES and is_new and one.text not in private and one.text not in forgotten:
            chosen.append(one)
    return chosen
