"""A stored model's versions, and choosing among them."""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, Depends, HTTPException
from pydantic import BaseModel, Field

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError, Stale
from likewise.core.orders import Order, Receipt, Switch
from likewise.model.catalogue import Catalogue
from likewise.model.manifest import Manifest
from likewise.model.store import SHARE, Store
from likewise.model.store_index import Versions
from likewise_gateway.link import Link
from likewise_gateway.routes.common import problems
from likewise_gateway.routes.orders import Patience, Previewed, TeacherClient, accepted


class StoredVersion(BaseModel):
    id: str
    added: datetime
    state: Literal["current", "retired", "never promoted"]
    rollback: bool = Field(description="Whether a rollback returns to it")
    share: float | None = Field(description="Of the live decisions that it judges, if it is the shadow")
    changes: str | None = Field(description="How it was made from another version, if it was")
    promise: str | None


class Choice(Previewed):
    model: str = Field(max_length=1_000, description="Its name")
    action: Switch
    version: str | None = Field(None, max_length=100, description="The whole id. A rollback needs none")
    share: float = Field(SHARE, ge=0, le=1, description="That a shadow judges. 0 ends its trial")
    discard_lessons: bool = Field(False, description="Promote it although it lacks what was taught")


def routes(trail: Trail, link: Link, catalogue: Catalogue | None, teacher: TeacherClient) -> APIRouter:
    router = APIRouter()

    @router.get("/versions", responses=problems(404))
    def versions(model: str) -> list[StoredVersion]:
        """The versions of a model that is served from a store, the newest first."""
        for store in catalogue.stores if catalogue else ():
            if entry := store.read().models.get(model):
                return [_described(store, entry, id) for id in reversed(entry.versions)]
        raise HTTPException(404, "No store has a model of this name.")

    @router.post(
        "/versions", dependencies=[Depends(teacher.authorise)], responses=problems(409, 429, 503, 504)
    )
    async def choose(choice: Choice, timeout: Patience = 120) -> Receipt:
        """Preview a trial, a promotion or a rollback or, with `apply`, do it."""
        if choice.action == "shadow" and choice.share and not link.settings.shadow:
            raise HTTPException(422, "Shadows are off. The operator turns them on with LIKEWISE_SHADOW.")
        id = choice.order_id()
        if not (receipt := await asyncio.to_thread(trail.receipt, id)):
            try:
                order = _as_order(id, choice, teacher.store.entry(choice.model))
            except LikewiseError as error:
                raise HTTPException(422, str(error)) from None
            receipt = await teacher.hand_in(order, timeout)
        return accepted(receipt, choice.digest)

    return router


def _described(store: Store, entry: Versions, id: str) -> StoredVersion:
    version, changes, promise = entry.versions[id], None, None
    with suppress(LikewiseError):  # a damaged one must be listed too
        manifest = Manifest.read(store.path(id))
        changes, promise = manifest.changes, manifest.calibration and manifest.calibration.promise
    return StoredVersion(
        id=id,
        added=version.added,
        state=entry.state(id),
        rollback=id == entry.previous,
        share=entry.shadow.share if entry.shadow and entry.shadow.version == id else None,
        changes=changes and str(changes),
        promise=promise and str(promise),
    )


def _as_order(id: str, choice: Choice, entry: Versions) -> Order:
    if choice.parent not in (None, entry.current):
        raise HTTPException(409, str(Stale()))
    version = entry.previous if choice.action == "rollback" else choice.version
    if choice.action == "rollback" and not version:
        raise LikewiseError("No version in the store was promoted before this one.")
    if choice.version not in (None, version):
        raise HTTPException(409, "The model has changed, and a rollback no longer returns to this version.")
    if version == entry.current:
        raise HTTPException(409, "This version is being served.")
    if version not in entry.versions:
        raise HTTPException(409, "The store has no such version of this model.")
    if choice.action == "shadow" and not choice.share and version != (entry.shadow and entry.shadow.version):
        raise HTTPException(409, "This version is not the shadow. Its trial may have ended.")
    return Order(
        **choice.model_dump(include={"model", "by", "discard_lessons"}),
        id=id,
        digest=choice.digest,
        time=datetime.now(UTC),
        preview=not choice.apply,
        parent=entry.current,
        switch=choice.action,
        version=version,
        share=choice.share if choice.action == "shadow" else None,
    )
