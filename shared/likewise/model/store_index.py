"""A store's index: each model's versions, and which of them answers."""

import itertools
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from likewise.core.errors import LikewiseError, Stale
from likewise.privacy.marks import Mark

FORMAT = 1

Id = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]  # the only thing that becomes part of a path


class Version(BaseModel):
    added: datetime
    retired: datetime | None = None
    order: str | None = None  # the id of the order that the teacher made it for
    # The erased versions that it stands for, each with the numbers of the landmarks that were forgotten.
    replaces: dict[Id, list[int]] | None = None
    discards: Id | None = None  # the version whose lessons it was allowed to drop when it was added
    private: tuple[Mark, ...] = ()  # the marks on its landmarks that `teach` has read since


class Shadow(BaseModel):
    version: Id
    share: float  # of the live decisions, which it judges too
    since: datetime


class Versions(BaseModel):
    versions: dict[Id, Version] = {}  # the oldest first
    promoted: list[Id] = []  # the last one answers, and a rollback returns to the one before
    shadow: Shadow | None = None

    @property
    def current(self) -> str:
        return self.promoted[-1]

    @property
    def previous(self) -> str | None:
        """The one that a rollback returns to."""
        return self.promoted[-2] if len(self.promoted) > 1 else None

    def state(self, id: str) -> Literal["current", "retired", "never promoted"]:
        return (
            "current" if id == self.current else "retired" if self.versions[id].retired else "never promoted"
        )

    def to_promote(self, name: str, version: str | None) -> str:
        """The id that begins with `version` or, without one, that of the version that is waiting."""
        if version:
            if len(found := [id for id in self.versions if id.startswith(version)]) != 1:
                raise LikewiseError(f"Name one of the versions of {name!r}: {', '.join(self.versions)}.")
            return found[0]
        if (newest := [*self.versions][-1]) != self.current:
            return newest
        if waiting := [id for id, own in self.versions.items() if id != newest and not own.retired]:
            return waiting[-1]  # the served one was taught after it was added
        raise LikewiseError(
            f"No version of {name!r} is waiting: {newest} is the newest, and is being served. "
            f"Add one with `likewise models add DIR --name {name}`."
        )

    def promote(self, id: str) -> None:
        self.end_shadow(id)
        if self.promoted[-1:] != [id]:
            if self.promoted:
                self.versions[self.current].retired = datetime.now(UTC)
            self.promoted.append(id)

    def drop(self, id: str) -> None:
        del self.versions[id]
        self.end_shadow(id)
        self.promoted = [kept for kept, _ in itertools.groupby(p for p in self.promoted if p != id)]

    def end_shadow(self, id: str) -> None:
        if self.shadow and self.shadow.version == id:
            self.shadow = None

    def replace(self, old: str, new: str, gone: list[int]) -> None:
        """`new` takes the place of `old`, in the order of rollbacks too."""
        version = self.versions[old]
        if self.shadow and self.shadow.version == old:
            self.shadow.version = new
        earlier = {id: _both(first, gone) for id, first in (version.replaces or {}).items()}
        version.replaces = earlier | {old: gone}
        self.versions = {new if id == old else id: own for id, own in self.versions.items() if id != new}
        self.promoted = [id for id, _ in itertools.groupby(new if p == old else p for p in self.promoted)]


class Index(BaseModel):
    format: int = FORMAT
    models: dict[str, Versions] = {}

    @property
    def ids(self) -> set[str]:
        return {id for entry in self.models.values() for id in entry.versions}

    def entry(self, name: str, current: str | None = None) -> Versions:
        """With `current`, only while that version is served."""
        if name not in self.models:
            raise LikewiseError(f"The store has no model {name!r}. It has: {', '.join(self.models)}.")
        if current and self.models[name].current != current:
            raise Stale
        return self.models[name]


def _both(first: list[int], then: list[int]) -> list[int]:
    """Two sets of deleted positions as one. The second counts among what the first left."""
    left = sorted(set(range(len(first) + max(then, default=0) + 1)).difference(first))
    return sorted([*first, *(left[i] for i in then)])
