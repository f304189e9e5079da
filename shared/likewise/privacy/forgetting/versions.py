"""Replacing the versions in a store that hold a forgotten text."""

from collections.abc import Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.orders import Erased
from likewise.core.settings import Settings
from likewise.model.folder import Model
from likewise.model.quotes import forgotten_in, quotes_of
from likewise.model.store import Store
from likewise.privacy.ledger import Forgotten

DENSE = "It is dense, so it cannot lose a landmark."
FEW = "It would have fewer than two labels left."
REMEDY = "Train its successor with --store, promote that, and delete this one with `likewise models remove`."


def affected(store: Store, forgotten: Forgotten) -> Iterator[Erased]:
    for name, id in store.versions():
        try:
            if held := forgotten_in(model := Model(store.path(id)), forgotten):
                left = {
                    label
                    for i, one in enumerate(quotes_of(model).records)
                    if i not in held or held[i]
                    for label in one.labels
                }
                cause = DENSE if model.network != "sparse" else FEW if len(left) < 2 else None
                lost = [] if cause else sorted(set(model.labels) - left)
                yield Erased(model=name, version=id, obstacle=cause and f"{cause} {REMEDY}", lost_labels=lost)
        except LikewiseError as error:  # so nobody can say that it holds none
            yield Erased(model=name, version=id, obstacle=f"{error} {REMEDY}")


def replace_versions(store: Store, settings: Settings) -> list[Erased]:
    """It goes by all that the store has ever forgotten, and so finishes what an earlier run left."""
    with store.scratch() as scratch:
        forgotten, outcomes = store.forgotten(), dict[str, dict[str, str]]()
        found, current = (
            list(affected(store, forgotten)),
            {one.current for one in store.read().models.values()},
        )
        ids = dict.fromkeys(one.version for one in found if not one.obstacle)  # two names may share one
        for id in sorted(ids, key=lambda id: id not in current):  # first those that are quoting it now
            try:
                outcomes[id] = {"replacement": _replace(store, id, forgotten, scratch / "model", settings)}
            except LikewiseError as error:
                outcomes[id] = {"obstacle": f"{error} {REMEDY}"}
    store.sweep()
    return [one.model_copy(update=outcomes.get(one.version)) for one in found]


def _replace(store: Store, id: str, forgotten: Forgotten, folder: Path, settings: Settings) -> str:
    # Only now: a gateway previews an erasure, and has no use for the kernels.
    from likewise.teaching.leave_one_out import RecentVotes
    from likewise.teaching.revision import Revision
    from likewise.teaching.version import write_version

    old = Model(store.path(id))
    (revision := Revision(old, RecentVotes(settings))).forget(forgotten_in(old, forgotten))
    store.replace(id, new := write_version(revision, folder, in_place=True), revision.withdrawn)
    return new.ref.id
