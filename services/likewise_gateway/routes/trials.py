"""How a shadow compares with the live version."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from likewise.audit.trail import Trail
from likewise.audit.trials import Trial
from likewise.model.catalogue import Catalogue
from likewise_gateway.routes.common import problems


def routes(trail: Trail, catalogue: Catalogue | None) -> APIRouter:
    router = APIRouter()

    @router.get("/shadow", responses=problems(404))
    def shadow(
        model: str | None = None,
        version: Annotated[str | None, Query(description="The shadow of a past trial")] = None,
        live_version: Annotated[str | None, Query(description="What that was compared with")] = None,
        limit: Annotated[int, Query(ge=0, le=500, description="Of the disagreements")] = 20,
    ) -> Trial:
        """How a model's shadow, or its last one, compares with it."""
        if not (name := model or (catalogue and catalogue.names[0])):
            raise HTTPException(404, "Name the model with ?model=.")
        if catalogue and (running := catalogue.shadow_of(name)):
            catalogue.refresh()
            live = catalogue.named(name).id
            if version in (None, running.version) and live_version in (None, live):
                found = trail.trial(name, running.version, live, limit)
                return found.model_copy(update={"share": running.share})
        return trail.trial(name, version, live_version, limit)

    @router.get("/shadow/draw")
    def draw(model: str, version: str, live_version: str) -> list[str]:
        """The sources of up to 100 disagreements, at random. Label them in this order, with `trial`."""
        return trail.draw_disagreements(model, version, live_version)

    return router
