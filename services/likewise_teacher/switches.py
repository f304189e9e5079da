"""Orders that choose among a model's versions: a trial, a promotion or a rollback."""

from typing import Any

from likewise.core.errors import LikewiseError, Stale
from likewise.core.orders import Order
from likewise.model.folder import Model
from likewise.model.inheritance import LessonsLacking
from likewise.model.store import Store


def switch(order: Order, store: Store) -> dict[str, Any]:
    """The fields of its receipt. The order names its outcome, so doing it twice does no harm."""
    name, version = order.model or "", order.version or ""
    entry, outcome = store.entry(name), {"parent": order.parent, "version": version, "share": order.share}
    if order.switch != "shadow" and entry.current == version:
        return outcome
    if entry.current != order.parent or version not in entry.versions:
        raise Stale
    if order.share == 0:
        if not order.preview:
            store.end_shadow(name, version)
        return outcome
    store.check(version)
    outcome |= _differences(store, store.current(name), Model(store.path(version), name=name))
    if order.preview:
        return outcome
    if order.switch == "shadow":
        store.shadow(name, version, order.share)
    elif order.switch == "rollback":
        store.rollback(name, after=order.parent)
    else:
        try:
            store.promote(name, version, order.discard_lessons, after=order.parent)
        except LessonsLacking:  # whose remedy is for the command line
            raise LikewiseError(
                "This version lacks what was taught to the served one. Retrain it with the store, or give "
                "`discard_lessons`."
            ) from None
    return outcome


def _differences(store: Store, old: Model, new: Model) -> dict[str, Any]:
    try:
        store.inheritance(old.ref.name, new)
        lost = {}
    except LessonsLacking as lack:
        lost = lack.counts
    before, after = store.promise(old.ref.id), store.promise(new.ref.id)
    return {
        "new_labels": sorted(set(new.labels) - set(old.labels)),
        "lost_labels": sorted(set(old.labels) - set(new.labels)),
        "lost_lessons": lost,
        "promise": after and str(after),
        "lost_promise": str(before) if before and not after else None,
    }
