"""Corrections and ratings."""

import asyncio
import uuid
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import Response, StreamingResponse
from pydantic import Field

from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.commands.display import on_one_line
from likewise.core.errors import LikewiseError
from likewise.core.messages import (
    FORGOTTEN,
    MAX_LABEL_CHARACTERS,
    NONE,
    CorrectFrame,
    Decision,
    Feedback,
    Rating,
)
from likewise.data.example import joined
from likewise.data.frames import LabelledFrame, as_frames, parts_of
from likewise.data.table import as_label
from likewise.model.catalogue import Catalogue
from likewise_gateway import exports
from likewise_gateway.link import Link
from likewise_gateway.routes.bodies import Closed, Label
from likewise_gateway.routes.common import STORING_SECONDS, have_feedback, latest, problems, publish
from likewise_gateway.taught import Taught


class Verdict(Closed, coerce_numbers_to_str=True):
    id: str = Field(description="The decision's source, as topic:partition:offset, or its id")
    label: str | None = Field(None, max_length=MAX_LABEL_CHARACTERS)
    labels: list[Label] | None = Field(
        None,
        max_length=100,
        fail_fast=True,
        description="For a model of several labels: all that apply, if any",
    )
    parents: dict[Label, Label] = Field(
        {}, max_length=100, description="By label, the group of one that is new or stands under several"
    )
    frames: list[LabelledFrame] | None = Field(
        None, max_length=100, fail_fast=True, description="For a model of commands: all that the text holds"
    )
    rating: Rating | None = None
    private: bool = Field(False, description="The text may be used for training, but is never quoted")
    unmark: bool = Field(False, description="Take back the `private` that was given on this decision")
    dismissed: bool | None = Field(None, description="It needs no review, and its labels so far do not count")
    spot_check: bool = Field(False, description="The decision was drawn by GET /v1/spot-check")
    trial: Label | None = Field(None, description="The shadow's id, if GET /v1/shadow/draw drew the decision")
    by: str | None = Field(None, max_length=200, description="Who gives it")
    seen: list[Label] | None = Field(
        None,
        max_length=1_000,
        fail_fast=True,
        description="The ids of the feedback that you know. If given, it overrules no other",
    )


def routes(trail: Trail, link: Link, catalogue: Catalogue | None) -> APIRouter:
    router, answering = APIRouter(), asyncio.Lock()

    @router.post("/feedback", status_code=201, responses=problems(404, 409, 412, 503, 504))
    async def give_feedback(verdict: Verdict) -> Feedback:
        """Correct a decision's label, rate its explanation, or mark its text as private."""
        if bool(verdict.label) + (verdict.labels is not None) + (verdict.frames is not None) > 1:
            raise HTTPException(422, "Give either `label` or `labels` or, for a command, `frames`.")
        labels = verdict.labels and list(dict.fromkeys(filter(None, map(as_label, verdict.labels))))
        label = labels[0] if labels else as_label(verdict.label) or None
        flags = verdict.model_dump(include={"private", "unmark", "dismissed"})
        if not (
            label
            or verdict.labels == []
            or verdict.frames is not None
            or verdict.rating
            or any(flags.values())
            or verdict.dismissed is False
        ):
            raise HTTPException(
                422, "Feedback needs a `label`, `labels`, a `rating`, or `private`, `unmark` or `dismissed`."
            )
        if verdict.private and verdict.unmark:
            raise HTTPException(422, "Give either `private` or `unmark`.")
        decided = Decision.model_validate(await asyncio.to_thread(latest, trail, verdict.id, rejected=False))
        assert decided.source
        if decided.text == FORGOTTEN and (verdict.dismissed is None or label or verdict.private):
            raise HTTPException(409, "This text has been forgotten, so it can only be dismissed.")
        if (frames := _frames(verdict, label, decided)) is not None:
            label = frames[0].frame if frames else NONE
        if decided.task == "labels":
            labels = [label] if labels is None and label else labels
            if labels and NONE in labels:
                label = next(iter(labels := [one for one in labels if one != NONE]), None)
        elif labels is not None and len(labels) != 1:
            raise HTTPException(422, f"The model {decided.model.name!r} gives each text exactly one label.")
        feedback = Feedback(
            id=uuid.uuid4().hex,
            source=decided.source,
            decision_id=decided.id,
            model=decided.model,
            text=decided.text,
            argument=decided.argument,
            fields=decided.fields,
            parents=_parents(verdict, labels or [label or ""], decided, catalogue),
            decided_label=decided.label,
            label=label,
            labels=labels,
            frames=frames,
            **verdict.model_dump(include={"rating", "spot_check", "trial", "by"}),
            **flags,
            given_at=datetime.now(UTC),
        )
        if verdict.seen is None or not feedback.is_answer:
            return await store(feedback)
        async with answering:  # or two reviewers could both find the text unanswered
            last = await asyncio.to_thread(trail.last_answer, decided)
            if last and last.id not in verdict.seen and _answer_in(last) != _answer_in(feedback):
                raise HTTPException(412, f"{last.by or 'Somebody'} has {_answer_in(last)}.")
            return await store(feedback)

    async def store(feedback: Feedback) -> Feedback:
        await publish(link, link.topics.feedback, [feedback.model_dump_json().encode()], feedback.source.id)
        try:
            await asyncio.wait_for(link.until(lambda: trail.has_feedback(feedback.id)), STORING_SECONDS)
        except TimeoutError:
            raise HTTPException(504, "The feedback is in Kafka, but not yet in the audit trail.") from None
        return feedback

    @router.get("/feedback", responses=problems(404))
    def list_feedback(
        limit: Annotated[int | None, Query(ge=1, le=10**9, description="Default: all")] = None,
        after: Annotated[str | None, Query(description="The id of the last one on the previous page")] = None,
    ) -> list[Feedback]:
        """The corrections and ratings, oldest first."""
        if after is not None and not trail.has_feedback(after):
            raise HTTPException(404, "The audit trail has no feedback with the id in `after`.")
        return trail.feedback(limit, after)

    @router.get("/feedback/export", response_class=StreamingResponse, responses=problems(503))
    async def export_corrections(model: str | None = None) -> Response:
        """A model's corrections and lessons, and all privacy marks, as JSON Lines for `likewise train`."""
        await have_feedback(link)  # a file that lacked a mark would look whole
        return await asyncio.to_thread(export, trail, catalogue, model)

    return router


def _answer_in(feedback: Feedback) -> str:
    if (given := feedback.correction) is None:
        return "dismissed this text"
    if feedback.frames:
        return f"labelled this text as {on_one_line(feedback)}"
    labels, parents = [given] if isinstance(given, str) else given, feedback.parents
    named = (f"{parents[one]} / {one}" if one in parents else one for one in labels)
    return f"labelled this text as {joined(named)}"


def _frames(verdict: Verdict, label: str | None, decided: Decision) -> list[CorrectFrame] | None:
    if verdict.frames is None:
        return [] if decided.task == "commands" and label == NONE else None
    if decided.task != "commands":
        raise HTTPException(
            422, f"{decided.model.name!r} is not a model of commands, so it takes no `frames`."
        )
    try:
        return as_frames(parts_of(decided.text, verdict.frames, "The command"))
    except LikewiseError as error:
        raise HTTPException(422, str(error)) from None


def _parents(
    verdict: Verdict, labels: list[str], decided: Decision, catalogue: Catalogue | None
) -> dict[str, str]:
    """A label that stands under several groups is taken to be in the decision's, if that is one of them."""
    known = dict[str, list[str]]()
    if catalogue and decided.model.name in catalogue.names:
        known = catalogue.open(catalogue.named(decided.model.name)).manifest.parents
    given = {as_label(label): as_label(parent) for label, parent in verdict.parents.items()}
    if given and not (known or decided.parent):
        raise HTTPException(422, f"The labels of {decided.model.name!r} have no parents.")
    found = {label: given[label] for label in labels if given.get(label)}
    for label in (one for one in labels if one not in found and len(known.get(one, ())) > 1):
        if not (parent := decided.parents.get(label, decided.parent)) or parent.label not in known[label]:
            raise HTTPException(
                422, f"{label!r} stands under {' and '.join(known[label])}. Say which, in `parents`."
            )
        found[label] = parent.label
    return found


def export(trail: Trail, catalogue: Catalogue | None, model: str | None) -> Response:
    feedback, marks = trail.feedback(), trail.marks()  # in this order, so that no text comes without its mark
    own = [one for one in feedback if model in (None, one.model.name, one.model.id)]
    names = sorted({one.model.name for one in feedback if one.correction is not None})
    lessons, settled, is_served = list[dict[str, Any]](), set[str](), False
    if catalogue:
        catalogue.refresh()
        wanted = model or next(iter(names + catalogue.names))
        if ref := next((one for one in catalogue.current if wanted in (one.name, one.id)), None):
            taught, is_served = Taught(trail, catalogue, ref, own), True
            own, lessons, settled = taught.feedback, list(taught.rows()), taught.settled
    if model is None:
        doubtful = len(names) > 1
    else:  # a misspelt name must not get the marks alone, as if nothing had been corrected
        doubtful = bool(names) and not (own or is_served or trail.search(Filter(model=model), 1))
    if doubtful or not (marks or lessons or any(one.correction is not None for one in own)):
        known = f"There are corrections for {', '.join(names) or 'no model'}."
        raise HTTPException(422, f"{known} Choose one with ?model=." if names else known)
    return exports.corrections(own, marks, lessons, settled)
