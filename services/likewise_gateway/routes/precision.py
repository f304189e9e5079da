"""Spot checks, the precision that they measure, and calibrating on them."""

import asyncio
from datetime import UTC, datetime

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import JSONResponse, Response
from pydantic import Field

from likewise.audit.trail import Trail
from likewise.calibrating.fit import recalibrated
from likewise.core.errors import LikewiseError, Stale
from likewise.core.messages import Decision
from likewise.core.orders import Order, Receipt
from likewise.model.calibration import Calibration
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise_gateway.link import Link
from likewise_gateway.precision import Precision, measurable, reviews_of, served_precisions, versions_like
from likewise_gateway.routes.common import have_feedback, problems
from likewise_gateway.routes.orders import Patience, Previewed, TeacherClient, accepted


class Wish(Previewed):
    model: str = Field(max_length=1_000, description="Its name")
    precision: float = Field(ge=0.5, lt=1)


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
    async def calibrate(wish: Wish, timeout: Patience = 120) -> Receipt:
        """Preview calibrating a model on its spot checks or, with `apply`, promote the result."""
        id = wish.order_id()
        if not (receipt := await asyncio.to_thread(trail.receipt, id)):
            await have_feedback(link)
            try:
                model = teacher.store.current(wish.model)
                calibration = await asyncio.to_thread(_on_spot_checks, trail, model, wish.precision)
            except LikewiseError as error:
                raise HTTPException(422, str(error)) from None
            if wish.parent not in (None, model.ref.id):
                raise HTTPException(409, str(Stale()))
            order = Order(
                id=id,
                time=datetime.now(UTC),
                by=wish.by,
                digest=wish.digest,
                preview=not wish.apply,
                model=wish.model,
                parent=model.ref.id,
                calibration=calibration.model_dump(mode="json"),
            )
            receipt = await teacher.hand_in(order, timeout)
        return accepted(receipt, wish.digest)

    return router


def _on_spot_checks(trail: Trail, model: Model, precision: float) -> Calibration:
    """They are of routed decisions only, so the new version routes a part of what this one does."""
    calibration = recalibrated(model.manifest.calibration, reviews_of(trail, model), precision)
    assert calibration.promise
    calibration.promise.routed *= trail.routed_share(model.ref.name, versions_like(model))
    return calibration
