"""How precise a served model is, as its spot checks show."""

import asyncio
import logging
import math

from prometheus_client import Gauge
from pydantic import BaseModel, Field

from likewise.audit.trail import Trail
from likewise.calibrating.fit import Review
from likewise.core.errors import LikewiseError, Refusal
from likewise.evaluation.findings import wilson
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.lessons import lessons_of

log = logging.getLogger("likewise.gateway")

PAUSE_SECONDS = 30
PRECISION = Gauge(
    "likewise_precision",
    "The share of routed decisions that is right: measured, low, high or promised",
    ["model", "value"],
)
SPOT_CHECKS = Gauge("likewise_spot_checks", "The spot checks that the precision is measured on", ["model"])


class Precision(BaseModel):
    model: str
    checked: int = Field(description="The spot checks since the model was last trained or calibrated")
    measured: float | None = Field(description="The share of them that is right")
    low: float = Field(description="This and `high` are its 95% interval")
    high: float
    promised: float | None
    stale: bool = Field(description="Whether the model has been taught much since it was calibrated")


def versions_like(model: Model) -> list[str]:
    """It, and the versions that it was taught from, which have its calibration."""
    calibration = model.manifest.calibration
    return [*(lessons_of(model).ancestors[calibration.generation :] if calibration else ()), model.ref.id]


def reviews_of(trail: Trail, model: Model) -> list[Review]:
    return [
        Review.of(decision, feedback.labels or [feedback.label or ""], bool(model.manifest.calibration))
        for decision, feedback in trail.spot_checks(model.ref.name, versions_like(model))
    ]


def precision_of(trail: Trail, model: Model) -> Precision:
    reviews, calibration = reviews_of(trail, model), model.manifest.calibration
    right = sum(one.is_right for one in reviews)
    low, high = wilson(right, len(reviews)) if reviews else (0, 1)
    return Precision(
        model=model.ref.name,
        checked=len(reviews),
        measured=right / len(reviews) if reviews else None,
        low=low,
        high=high,
        promised=calibration.promise.precision if calibration and calibration.promise else None,
        stale=model.manifest.is_calibration_stale,
    )


def measurable(catalogue: Catalogue | None) -> list[Model]:
    """The served models, except those of commands, which cannot be calibrated."""
    if not catalogue:
        return []
    catalogue.refresh()
    return [model for model in map(catalogue.open, catalogue.current) if model.task != "commands"]


def served_precisions(trail: Trail, catalogue: Catalogue | None) -> list[Precision]:
    return [precision_of(trail, model) for model in measurable(catalogue)]


async def keep_measuring(trail: Trail, catalogue: Catalogue) -> None:
    while True:
        try:
            for one in await asyncio.to_thread(served_precisions, trail, catalogue):
                SPOT_CHECKS.labels(one.model).set(one.checked)
                for name, value in one.model_dump(include={"measured", "low", "high", "promised"}).items():
                    PRECISION.labels(one.model, name).set(math.nan if value is None else value)
        except (LikewiseError, OSError, Refusal) as error:
            log.warning("Cannot measure the precision: %s", error)
        await asyncio.sleep(PAUSE_SECONDS)
