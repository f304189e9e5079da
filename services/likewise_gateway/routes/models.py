"""The models being served, and texts to try them on."""

import asyncio
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import LONG, NONE, PRIVATE, Argument
from likewise.data.example import unpair
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.labels import is_none
from likewise.model.quotes import quotes_of
from likewise.privacy.marks import Private
from likewise.privacy.origins import text_hash
from likewise_gateway.link import Link
from likewise_gateway.routes.common import problems

EXAMPLES = 4
HANDY_LENGTH = 30  # characters: long enough to mean something, and short enough for a button


class Example(BaseModel):
    text: str
    argument: Argument | None
    label: str
    example: str | None = Field(None, description="Of a private one, for withdrawing it")


def routes(trail: Trail, link: Link, catalogue: Catalogue | None, teaching: bool) -> APIRouter:
    router = APIRouter()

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
            | {
                "parents": one.manifest.parents,
                "fields": [name for name, own in one.config.fields.items() if own.weight],
            }
            | {"commands": (one.task == "commands"), "roles": _roles(one)}
            | {"stored": catalogue.is_stored(one.ref), "managed": teaching and catalogue.is_stored(one.ref)}
            | {"teachable": teaching and one.network == "sparse" and catalogue.is_stored(one.ref)}
            | {"shadow": (running := catalogue.shadow_of(one.ref.name)) and running.version}
            | {"new_labels": sorted(own.difference(one.labels))}
            for one, own in zip(served, given, strict=True)
        ]

    @router.get("/examples", responses=problems(404, 422, 503))
    async def examples(model: str | None = None, private: bool = False) -> list[Example]:
        """A few of a model's short landmarks, each of another label, and none that is marked private.

        With `private`, all those that are so marked and still vote, without their texts.
        """
        if catalogue is None:
            return []
        if not link.ready:  # the trail may lack a mark
            raise HTTPException(503, "The audit trail is still catching up.", {"Retry-After": "5"})
        try:
            catalogue.refresh()
            opened = catalogue.open(catalogue.named(model))
            return await asyncio.to_thread(_marked if private else _examples, opened, trail, catalogue)
        except Refusal as refusal:
            raise HTTPException(404, str(refusal)) from None
        except (LikewiseError, OSError) as error:
            raise HTTPException(503, str(error)) from None

    return router


def _roles(model: Model) -> dict[str, list[str]] | None:
    """Of a model of commands, by frame."""
    if model.task != "commands":
        return None
    pairs = [unpair(label) for label in model.labels if not is_none(label)]
    return {name: [role for frame, role in pairs if frame == name] for own, name in pairs if not own}


def _marked(model: Model, trail: Trail, catalogue: Catalogue) -> list[Example]:
    quotes = quotes_of(model)
    labels = {
        text_hash(quotes.records[i].text): quotes.records[i].label
        for i in quotes.marked(Private(trail.marks()))
    }
    return [Example(text=PRIVATE, argument=None, label=label, example=key) for key, label in labels.items()]


def _examples(model: Model, trail: Trail, catalogue: Catalogue) -> list[Example]:
    """The handiest, each of another label."""
    quotes, chosen = quotes_of(model), list[Example]()
    hidden, records = catalogue.hidden(quotes), quotes.records
    private = Private(trail.marks())
    for number in sorted(range(len(records)), key=lambda i: abs(len(records[i].text) - HANDY_LENGTH)):
        label = records[number].label
        is_role = model.task == "commands" and (label not in model.text_labels or label == NONE)
        if is_role or any(label == one.label for one in chosen):
            continue
        if hidden.placeholder(number) or (private and quotes.is_marked(number, private)):
            continue
        if len(text := quotes.text(number)) <= LONG and all(text != one.text for one in chosen):
            argument = (
                None if model.task == "commands" else quotes.argument(number)
            )  # a command is sent as a text
            chosen.append(Example(text=text, argument=argument, label=label))
        if len(chosen) == EXAMPLES:
            break
    return chosen
