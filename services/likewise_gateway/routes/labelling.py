"""New kinds of request in the traffic, and the order in which to review."""

import importlib.util
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import numpy as np
from cachetools import LRUCache
from fastapi import APIRouter, HTTPException

from likewise.audit.traffic import Arrival, unreviewed
from likewise.audit.trail import Trail
from likewise.core.arrays import Floats
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.progress import Progress
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.lessons import lessons_of
from likewise.privacy.origins import text_hash, text_key
from likewise_gateway.link import Link
from likewise_gateway.routes.common import problems

MOST_GROUPED, MOST_ORDERED = 5_000, 500  # of the latest decisions
ORDERED = 100
WAIT_SECONDS = 120  # for another reviewer's request


class Traffic:
    """The vectors of recent texts. The encoder is loaded only when they are first needed."""

    def __init__(self, link: Link, catalogue: Catalogue | None) -> None:
        self._settings, self._catalogue, self._lock = link.settings, catalogue, threading.Lock()
        self._vectors = LRUCache[tuple[str, str], Floats](2 * MOST_GROUPED)

    @contextmanager
    def working_on(self, name: str | None) -> Iterator[Model]:
        """One at a time, since this takes a core."""
        if not (self._catalogue and importlib.util.find_spec("sklearn")):
            raise HTTPException(501, "This needs LIKEWISE_MODELS, and Likewise's extra `labelling`.")
        if not self._lock.acquire(timeout=WAIT_SECONDS):
            raise HTTPException(429, "Another reviewer's texts are being grouped.", {"Retry-After": "10"})
        try:
            self._catalogue.refresh()
            yield Model(self._catalogue.folders[ref := self._catalogue.named(name)], name=ref.name)
        except (Refusal, LikewiseError) as error:
            raise HTTPException(404 if isinstance(error, Refusal) else 422, str(error)) from None
        finally:
            self._lock.release()

    def vectors(self, model: Model, arrivals: Sequence[Arrival]) -> Floats:
        from likewise.labelling.vectors import sentence_vectors
        from likewise.model.language import language_of

        keys = [(repr(model.manifest.encoder), text_hash(one.text)) for one in arrivals]
        found = {key: self._vectors[key] for key in keys if key in self._vectors}
        if new := {key: one.text for key, one in zip(keys, arrivals, strict=True) if key not in found}:
            encoded = sentence_vectors([*new.values()], language_of(model, self._settings), Progress(False))
            found.update(zip(new, encoded, strict=True))
            self._vectors.update(found)
        return np.array([found[key] for key in keys])


def routes(trail: Trail, link: Link, catalogue: Catalogue | None) -> APIRouter:
    router, traffic = APIRouter(responses=problems(404, 429, 501)), Traffic(link, catalogue)

    @router.get("/groups")
    def groups(
        model: str | None = None, since: datetime | None = None, until: datetime | None = None
    ) -> dict[str, Any]:
        """As `likewise discover --json`, of the latest 5,000 decisions, and with the texts' `sources`."""
        with traffic.working_on(model) as served:
            from likewise.labelling.discover import discover
            from likewise.labelling.vectors import require_sparse_labels

            require_sparse_labels(served)
            private = lessons_of(served).private
            latest = unreviewed(trail, served.ref.name, MOST_GROUPED, since, until)
            arrivals = [one for one in latest if one.text not in private]
            found = discover([one.text for one in arrivals], traffic.vectors(served, arrivals), served)
        own = (
            one.model_dump() | {"sources": [arrivals[i].source for i in one.positions]}
            for one in found.groups
        )
        return {"texts": len(arrivals), **found.model_dump(), "groups": [*own]}

    @router.get("/suggestions")
    def suggestions(model: str | None = None) -> list[str]:
        """The sources of the waiting abstentions that would teach the most, the best first."""
        with traffic.working_on(model) as served:
            from likewise.labelling.suggest import most_telling
            from likewise.labelling.vectors import known_to

            known = known_to(served)
            waiting = unreviewed(trail, served.ref.name, MOST_ORDERED, abstained=True)
            arrivals = [*{text_key(one.text): one for one in waiting}.values()]
            order = most_telling(traffic.vectors(served, arrivals), ORDERED, known) if arrivals else []
        return [arrivals[i].source for i in order]

    return router
