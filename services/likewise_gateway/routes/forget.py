"""POST /v1/forget."""

import asyncio
import uuid
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import Field

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.files import sha256
from likewise.core.messages import MAX_MESSAGE_CHARACTERS
from likewise.core.orders import Erased, Order
from likewise.privacy.forgetting.report import Report, preview
from likewise.privacy.forgetting.subject import Subject
from likewise.privacy.forgetting.survey import survey
from likewise_gateway.link import Link
from likewise_gateway.routes.bodies import Closed
from likewise_gateway.routes.common import ConcurrencyLimit, have_feedback, problems
from likewise_gateway.routes.orders import OrderId, TeacherClient, accepted

ENTRIES = 5_000  # in one order
Names = Annotated[
    list[Annotated[str, Field(max_length=MAX_MESSAGE_CHARACTERS)]], Field(max_length=100, fail_fast=True)
]


class Person(Closed, coerce_numbers_to_str=True):
    ids: Names = Field([], description="The ids of rows of the training data")
    requests: Names = Field([], description="Requests' ids or sources")
    keys: Names = Field([], description="Kafka keys, for all their requests")
    texts: Names = Field([], description="Texts or names, for all the texts that contain them")
    model: str | None = Field(
        None, max_length=1_000, description="Look for `ids` among this model's rows only"
    )
    apply: bool = Field(False, description="Without this it is a preview")
    id: OrderId = None
    by: str | None = Field(None, max_length=200, description="Who asks, for the audit trail")


def routes(trail: Trail, link: Link, teacher: TeacherClient) -> APIRouter:
    router, under_way = APIRouter(), ConcurrencyLimit(2, "erasures are under way")

    async def erase_trail() -> None:
        try:
            await asyncio.to_thread(trail.erase)
        except LikewiseError as error:
            raise HTTPException(500, str(error)) from None

    @router.post(
        "/forget", dependencies=[Depends(teacher.authorise)], responses=problems(409, 429, 500, 503, 504)
    )
    async def forget(
        person: Person,
        timeout: Annotated[float, Query(gt=0, le=3_600, description="Seconds to wait for the teacher")] = 600,
    ) -> Report:
        """Show what would be erased of a person's texts or, with `apply`, erase it for good."""
        with under_way.taken(1):
            await have_feedback(link, link.topics.explanations, link.topics.rejected)
            digest = sha256(person.model_dump_json().encode())[:16]
            if person.apply and person.id and (first := await asyncio.to_thread(trail.receipt, person.id)):
                versions = accepted(first, digest).erased  # a new survey would find nothing, and so refuse
                await erase_trail()
                return Report(landmarks=[], versions=[]).done(versions)
            try:
                subject = Subject(person.ids, person.requests, person.keys, person.texts, person.model)
                found = await asyncio.to_thread(survey, subject, teacher.store, trail)
                report = await asyncio.to_thread(preview, found, teacher.store, trail)
            except LikewiseError as error:
                raise HTTPException(422, str(error)) from None
            if not person.apply:
                return report
            pairs, now = list(found.erasure.entries.items()), datetime.now(UTC)
            parts = (dict(pairs[start : start + ENTRIES]) for start in range(0, len(pairs), ENTRIES))
            common = found.erasure.model_dump(exclude={"entries"}) | {"time": now, "by": person.by}
            orders = [Order(id=uuid.uuid4().hex, forget=part, **common) for part in parts]
            if orders and person.id:  # on the last, whose receipt says that all were carried out
                orders[-1] = orders[-1].model_copy(update={"id": person.id, "digest": digest})
            erased = dict[tuple[str, str], Erased]()
            for order in orders:
                if (receipt := await teacher.hand_in(order, timeout)).refusal:
                    raise HTTPException(500, f"The erasure is not complete. {receipt.refusal}")
                erased |= {(one.model, one.version): one for one in receipt.erased}
            await erase_trail()
        return report.done(list(erased.values()))

    return router
