"""The corrections that a model has not been taught yet."""

from pydantic import BaseModel

from likewise.audit.trail import Trail
from likewise.core.messages import Argument, Feedback, Source
from likewise.data.example import text_hash
from likewise.data.marks import Mark, Private
from likewise.model.quotes import quotes_of
from likewise.model.store import Store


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
    """Oldest first."""
    feedback, private = trail.feedback(), Private(trail.marks())  # so that no text comes without its mark
    own = (one for one in feedback if one.model.name == name and one.correction is not None)
    last = {(text_hash(one.text), one.argument): one for one in own}
    applied, forgotten = _applied(trail, store, name), store.forgotten()
    # Retraining and `likewise teach` leave no receipt.
    known = {(text_hash(one.text), frozenset(one.every_label)) for one in quotes_of(store.current(name))}
    return [
        Correction(
            **one.model_dump(exclude={"labels", "private"}), labels=labels, private=one.text in private
        )
        for one in sorted(last.values(), key=lambda one: one.given_at)
        if one.id not in applied and one.text not in forgotten
        for labels in [_labels(one)]
        if one.argument or known.isdisjoint((hash, frozenset(labels)) for hash in Mark.of(one.text))
    ]


def _labels(feedback: Feedback) -> list[str]:
    return [feedback.label] if feedback.labels is None and feedback.label else feedback.labels or []


def _applied(trail: Trail, store: Store, name: str) -> set[str]:
    """The ids of the feedback that was taught, and not rolled back."""
    entry = store.read().models[name]
    undone = {
        one
        for id, version in entry.versions.items()
        if id not in entry.promoted
        for one in (id, *(version.replaces or ()))
    }
    done = (one for one in trail.changes() if not one.refusal and one.version not in undone)
    return {id for receipt in done for id in receipt.corrections}
