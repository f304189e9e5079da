"""The models being served, and texts to try them on."""

import asyncio
import functools
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel

from likewise.audit.shadows import Trial
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import NONE, Argument
from likewise.data.example import text_hash
from likewise.data.marks import Private
from likewise.model.catalogue import Catalogue
from likewise.model.folder import LANDMARKS, Model
from likewise.model.quotes import quotes_of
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
        """The models being served, the default first, with their labels, and `new_labels` from feedback."""
        if catalogue is None:
            return []
        catalogue.refresh()
        catalogue.close_idle()
        served = [catalogue.open(catalogue.named(name)) for name in catalogue.names]
        given = await asyncio.to_thread(lambda: [trail.labels_given(one.ref.name) for one in served])
        return [
            one.ref.model_dump()
            | {"labels": one.text_labels, "names": one.explanation.names, "frames": one.manifest.frames}
            | {"commands": bool(one.config.commands)}
            | {"teachable": teaching and one.is_sparse and catalogue.is_stored(one.ref)}
            | {"shadow": (running := catalogue.shadow_of(one.ref.name)) and running.version}
            | {"new_labels": sorted(own.difference(one.labels))}
            for one, own in zip(served, given, strict=True)
        ]

    @router.get("/shadow", responses=problems(404, 422))
    def shadow(model: str | None = None, limit: Annotated[int, Query(ge=0, le=500)] = 20) -> Trial:
        """How a model's shadow, or its last one, compares with it. `limit` is of the disagreements."""
        if not (name := model or (catalogue and catalogue.names[0])):
            raise HTTPException(404, "Name the model with ?model=.")
        return trail.trial(name, catalogue.shadow_of(name) if catalogue else None, limit)

    @router.get("/examples", responses=problems(404, 422, 503))
    async def examples(model: str | None = None, private: bool = False) -> list[Example]:
        """A few of a model's landmarks, each of another label, and none that is marked private.

        With `private`, all those that are so marked, and that it still quotes.
        """
        if catalogue is None:
            return []
        if not link.ready:  # the trail may lack a mark
            raise HTTPException(503, "The audit trail is still catching up.", {"Retry-After": "5"})
        try:
            catalogue.refresh()
            opened = catalogue.open(catalogue.named(model))
            if private:
                return await asyncio.to_thread(_marked, opened, trail)
            found = await asyncio.to_thread(candidates, opened)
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
    if model.config.commands:  # a command is sent as a plain text
        frames = (one for one in sample if one.label in model.text_labels and one.label != NONE)
        sample = [one.model_copy(update={"argument": None}) for one in frames]
    return sorted(sample, key=lambda one: abs(len(one.text) - HANDY_LENGTH))


def _marked(model: Model, trail: Trail) -> list[Example]:
    hashes = Private(trail.marks()).hashes
    found = (one for one in (quotes_of(model) if hashes else ()) if text_hash(one.text) in hashes)
    return [Example(text=one.text, argument=one.argument, label=one.label) for one in found]


def _choose(candidates: list[Example], trail: Trail) -> list[Example]:
    private, forgotten, chosen = Private(trail.marks()), trail.forgotten(), list[Example]()
    for one in candidates:
        is_new = all(one.label != other.label and one.text != other.text for other in chosen)
        if len(chosen) < EXAMPLES and is_new and one.text not in private and one.text not in forgotten:
            chosen.append(one)
    return chosen
