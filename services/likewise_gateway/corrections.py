"""The corrections that a model has not been taught yet."""

from collections import defaultdict
from contextlib import suppress

from pydantic import BaseModel

from likewise.audit.records import Record
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import Argument, Feedback, Source
from likewise.core.orders import Receipt
from likewise.model.lessons import lessons_of
from likewise.model.manifest import Manifest
from likewise.model.quotes import quotes_of
from likewise.model.store import Store
from likewise.privacy.marks import Mark, Private
from likewise.privacy.origins import text_hash
from likewise_gateway.history import note_changes


class Correction(BaseModel):
    """The last label that feedback gave a text.

    Attributes:
        id: The feedback's id.
        source: That of the decision that was corrected.
        text: The decision's text.
        argument: The decision's argument.
        decided_label: The label that the model gave.
        labels: The right label or, for a model of several, all that apply.
        private: Whether the text must never be quoted. It then cannot be taught, and waits for retraining.
    """

    id: str
    source: Source
    text: str
    argument: Argument | None
    decided_label: str
    labels: list[str]
    private: bool


def waiting(trail: Trail, store: Store, name: str) -> list[Correction]:
    """Oldest first. Feedback gives a label, which is too little to teach a command."""
    if store.current(name).config.task == "commands":
        return []
    feedback, private = trail.feedback(), Private(trail.marks())  # so that no text comes without its mark
    own = (
        one for one in feedback if one.model.name == name and (one.correction is not None or one.dismissed)
    )
    last = {(text_hash(one.text), one.argument): one for one in own}
    receipts, forgotten = in_force(trail, store, name), store.forgotten()
    applied = {id for receipt in receipts for id in receipt.corrections}
    changed = {
        text_hash(item.text): r.time for r in receipts for item in r.added + r.relabelled + r.withdrawn
    }
    quotes = quotes_of(store.current(name))

    def waits(one: Feedback) -> bool:
        if one.correction is None or one.id in applied:  # None: it was dismissed since
            return False
        if forgotten and forgotten.bars(one.text, request=request_of(one, trail)):
            return False
        if one.argument:  # the rest goes by the text, which may have several arguments
            return True
        numbers = quotes.made_from(one.text) or quotes.shown_as(one.text)
        # Training on the export leaves no receipt.
        is_known = any(set(quotes.records[i].labels) == set(_labels(one)) for i in numbers)
        hashes = {*Mark.of(one.text), *map(quotes.key, numbers)}
        return not (is_known or any(changed.get(hash, one.given_at) > one.given_at for hash in hashes))

    return [
        Correction(
            **one.model_dump(exclude={"labels", "private"}), labels=_labels(one), private=one.text in private
        )
        for one in sorted(filter(waits, last.values()), key=lambda one: one.given_at)
    ]


def request_of(feedback: Feedback, trail: Trail) -> tuple[str, ...]:
    """The hashes by which forgetting finds the example that is taught from it."""
    return Record(feedback.model_dump(mode="json"), trail.key_of(feedback.source)).origin


def _labels(feedback: Feedback) -> list[str]:
    return [feedback.label] if feedback.labels is None and feedback.label else feedback.labels or []


def in_force(trail: Trail, store: Store, name: str) -> list[Receipt]:
    """The changes that led to the current version, oldest first. A rollback undoes others."""
    note_changes(trail, store)
    receipts = [one for one in trail.changes() if one.model == name and not one.refusal][::-1]
    entry, earlier = store.read().models[name], defaultdict[str | None, set[str | None]](set)
    for receipt in receipts:  # they outlive pruned versions
        earlier[receipt.version].add(receipt.parent)
    for id, version in entry.versions.items():
        earlier[id].update(version.replaces or ())
        with suppress(LikewiseError):
            if changes := Manifest.read(store.path(id)).changes:
                earlier[id].add(changes.parent)
    with suppress(LikewiseError):
        earlier[entry.current].update(lessons_of(store.current(name)).ancestors)
    lineage, reached = set[str | None](), {entry.current}.union(earlier[entry.current])
    while reached := reached - lineage:
        lineage |= reached
        reached = {parent for id in reached for parent in earlier[id]}
    return [one for one in receipts if one.version in lineage]
