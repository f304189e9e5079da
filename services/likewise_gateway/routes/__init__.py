"""The HTTP application."""

import json
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles

from likewise.audit.trail import Trail
from likewise.model.catalogue import Catalogue
from likewise_gateway.link import Link
from likewise_gateway.routes import (
    audit,
    changes,
    claims,
    explain,
    feedback,
    forget,
    labelling,
    models,
    precision,
    trials,
    versions,
)
from likewise_gateway.routes.common import problems
from likewise_gateway.routes.orders import TeacherClient


def create_app(
    trail: Trail, link: Link, catalogue: Catalogue | None, teacher: TeacherClient | None = None
) -> FastAPI:
    teacher = teacher or TeacherClient(trail, link, None, None)
    # No /docs: that page loads its scripts from elsewhere.
    app = FastAPI(title="Likewise", version=version("likewise"), docs_url=None, redoc_url=None)

    @app.exception_handler(RequestValidationError)
    def invalid(_: object, error: RequestValidationError) -> Response:
        # A body is one request or a list, and pydantic also says why it is not the other.
        other = "Request" if isinstance(error.body, list) else "list[Request]"
        findings = (
            f"{'.'.join(str(step) for step in one['loc'] if 'Request' not in str(step))}: {one['msg']}"
            for one in error.errors()[:6]
            if other not in one["loc"]
        )
        return Response(
            json.dumps({"detail": "; ".join(findings)[:1_000]}), 422, media_type="application/json"
        )

    @app.get("/live", response_class=PlainTextResponse, openapi_extra={"security": []})
    async def live() -> str:
        return "live\n"

    @app.get("/ready", response_class=PlainTextResponse, openapi_extra={"security": []})
    async def ready() -> Response:
        return PlainTextResponse("ready\n") if link.ready else PlainTextResponse("not ready\n", 503)

    app.include_router(
        models.routes(trail, link, catalogue, teacher.is_open), prefix="/v1", responses=problems(401)
    )
    for router in (
        explain.routes(trail, link),
        audit.routes(trail, link),
        feedback.routes(trail, link, catalogue),
        claims.routes(trail),
        changes.routes(trail, link, catalogue, teacher),
        precision.routes(trail, link, catalogue, teacher),
        trials.routes(trail, catalogue),
        versions.routes(trail, link, catalogue, teacher),
        labelling.routes(trail, link, catalogue),
        forget.routes(trail, link, teacher),
    ):
        app.include_router(router, prefix="/v1", responses=problems(401, 403, 422))
    app.mount("/", StaticFiles(directory=Path(__file__).parent.parent / "console", html=True))
    description = app.openapi()  # FastAPI keeps it, and knows nothing of the guard
    description["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}, {}]
    return app
