"""Spot checks, the precision that they measure, and calibrating on them."""

import asyncio
import uuid
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from likewise.audit.trail import Trail
from likewise.calibrating.fit import recalibrated
from likewise.core.errors import LikewiseError
from likewise.core.messages import Decision
from likewise.core.orders import Order, Receipt
from likewise.model.calibration import Calibration
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise_gateway.link import Link
from likewise_gateway.precision import Precision, measurable, reviews_of, served_precisions, versions_like
from likewise_gateway.routes.bodies import Closed
from likewise_gateway.routes.common import have_feedback, problems
from likewise_gateway.routes.orders import TeacherClient


class Wish(Closed):
    model: str = Field(max_length=1_000, description="Its name")
    precision: float = Field(ge=0.5, lt=1)
    apply: bool = Field(False, description="Without this it is a preview")
    parent: str | None = Field(
        None, max_length=100, description="Refuse if this is no longer the current version"
    )
    id: str | None = Field(
        None, pattern=r"^[\w.:-]{1,100}$", description="A repeat with this id changes nothing"
    )
    by: str | None = Field(None, max_length=200, description="Who asks, for the audit trail")


def routes(trail: Trail, link: Link, catalogue: Catalogue | None, teacher: TeacherClient) -> APIRouter:
    router = APIRouter()

    @router.get("/spot-check", response_model=Decision | None)
    def spot_check(model: str | None = None) -> Response:
        """One of the latest routed decisions, at random. Give its label as feedback, with `spot_check`."""
        own = (one for one in measurable(catalogue) if model in (None, one.ref.name))
        return JSONResponse(trail.draw_routed([id for one in own for id in versions_like(one)]))

    @router.get("/precision")
    def precision() -> list[Precision]:
        """For each served model, the precision that its spot checks show, and the one that it promises."""
        return served_precisions(trail, catalogue)

    @router.post(
        "/calibrations", dependencies=[Depends(teacher.authorise)], responses=problems(409, 429, 503, 504)
    )
    async def calibrate(
        wish: Wish,
        timeout: Annotated[float, Query(gt=0, le=600, description="Seconds to wait for the teacher")] = 120,
    ) -> Receipt:
        """Preview calibrating a model on its spot checks or, with `apply`, promote the result."""
        id = wish.id if wish.apply and wish.id else uuid.uuid4().hex
        if not (receipt := await asyncio.to_thread(trail.receipt, id)):
            await have_feedback(link)
            try:
                model = teacher.store.current(wish.model)
                calibration = await asyncio.to_thread(_on_spot_checks, trail, model, wish.precision)
            except LikewiseError as error:
                raise HTTPException(422, str(error)) from None
            if wish.parent not in (None, model.ref.id):
                raise HTTPException(409, "The model has changed since the preview. Preview again.")
            order = Order(
                id=id,
                time=datetime.now(UTC),
                by=wish.by,
                preview=not wish.apply,
                model=wish.model,
                parent=model.ref.id,
                calibration=calibration.model_dump(mode="json"),
            )
            receipt = await teacher.hand_in(order, timeout)
        if receipt.kind != "calibrate":
            raise HTTPException(409, "Another change already has this id. Choose a new one.")
        if receipt.refusal:
            raise HTTPException(409 if receipt.stale else 422, receipt.refusal)
        return receipt

    return router


def _on_spot_checks(trail: Trail, model: Model, precision: float) -> Calibration:
    """They are of routed decisions only, so the new version routes a part of what this one does."""
    calibration = recalibrated(model.manifest.calibration, reviews_of(trail, model), precision)
    assert calibration.promise
    calibration.promise.routed *= trail.routed_share(model.ref.name, versions_like(model))
    return calibration
