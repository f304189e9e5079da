"""Receipts for the changes that were made by command, so that the trail has every change."""

from contextlib import suppress

from likewise.audit.trail import Arrival, Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import PRIVATE
from likewise.core.orders import Item, Receipt
from likewise.model.folder import Model
from likewise.model.lessons import Difference, hashes_in, lessons_of
from likewise.model.quotes import Quotes, quotes_of
from likewise.model.store import Store
from likewise.model.store_index import Versions
from likewise.privacy.hidden import Hidden

BY_COMMAND = "the command line"


def note_changes(trail: Trail, store: Store) -> None:
    """Store a receipt for each version that has been served, and that the teacher did not make."""
    for name, entry in store.read().models.items():
        for id, version in entry.versions.items():
            was_served, time = version.retired or id == entry.current, version.added.timestamp()
            if version.order or not (was_served and trail.keeps(time)):
                continue
            if any(trail.has_receipt(_id_of(name, one)) for one in (id, *(version.replaces or ()))):
                continue
            with suppress(LikewiseError):  # it is damaged, or was pruned meanwhile
                if changes := (model := Model(store.path(id), name=name)).manifest.changes:
                    receipt = _receipt(store, entry, model, changes.parent)
                    trail.write([Arrival(receipt, receipt.model_dump_json(), None, time)], {})


def _id_of(name: str, version: str) -> str:
    return f"{name}@{version}"  # which no change through the API can have


def _receipt(store: Store, entry: Versions, model: Model, parent: str) -> Receipt:
    """It lists no examples if the parent has been pruned."""
    name, changes = model.ref.name, model.manifest.changes
    receipt = Receipt(
        id=_id_of(name, model.ref.id),
        kind="teach"
        if changes and (changes.added or changes.relabelled or changes.withdrawn)
        else "calibrate",
        preview=False,
        time=entry.versions[model.ref.id].added,
        by=BY_COMMAND,
        model=name,
        parent=parent,
        version=model.ref.id,
    )
    for id, version in entry.versions.items():
        if parent in (id, *(version.replaces or ())):
            return receipt.model_copy(update=_items(store, Model(store.path(id), name=name), model))
    return receipt


def _items(store: Store, parent: Model, model: Model) -> dict[str, object]:
    old, new, lessons = quotes_of(parent), quotes_of(model), lessons_of(model)
    difference = Difference.between(old.records, new.records)
    private, forgotten = store.private(parent.ref) | store.private(model.ref), store.forgotten()
    hidden = {quotes: Hidden(quotes, private, forgotten) for quotes in (old, new)}

    def item(quotes: Quotes, number: int, before: str | None = None) -> Item:
        record = quotes.records[number]
        reasons = lessons.withdrawals_of(hashes_in(quotes, number), record.labels)
        placeholder = PRIVATE if any(one.private for one in reasons) else hidden[quotes].placeholder(number)
        return Item(id=record.id, text=placeholder or quotes.text(number), label=record.label, before=before)

    return {
        "added": [item(new, i) for i in difference.added],
        "relabelled": [item(new, j, old.records[i].label) for i, j in difference.relabelled.items()],
        "withdrawn": [item(old, i) for i in difference.withdrawn],
        "new_labels": sorted(set(model.labels) - set(parent.labels)),
        "lost_labels": sorted(set(parent.labels) - set(model.labels)),
    }
