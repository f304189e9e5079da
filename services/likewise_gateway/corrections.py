"""The corrections that a model has not been taught yet."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from pydantic import BaseModel

from likewise.audit.facts import question_of
from likewise.audit.records import Record
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import Argument, CorrectFrame, Feedback, Source
from likewise.core.orders import Receipt
from likewise.data.example import pair
from likewise.data.fields import coarse, is_within
from likewise.model.config import Config
from likewise.model.labels import is_none
from likewise.model.lessons import lessons_of
from likewise.model.manifest import Manifest
from likewise.model.quotes import Quotes, quotes_of
from likewise.model.store import Store
from likewise.privacy.marks import Mark, Private
from likewise.privacy.origins import text_hash
from likewise.privacy.phrases import Phrase, Words
from likewise_gateway.history import note_changes


class Correction(BaseModel):
    """The last label that feedback gave a text.

    Attributes:
        id: The feedback's id.
        source: That of the decision that was corrected.
        text: The decision's text.
        argument: The decision's argument.
        fields: The decision's fields.
        decided_label: The label that the model gave.
        labels: The right label or, for a model of several, all that apply.
        parents: The group of each that is new, or stands under several.
        frames: For a model of commands, all that the text holds.
        private: Whether the text must never be quoted. It then cannot be taught, and waits for retraining.
    """

    id: str
    source: Source
    text: str
    argument: Argument | None
    fields: dict[str, str] = {}
    decided_label: str
    labels: list[str]
    parents: dict[str, str] = {}
    frames: list[CorrectFrame] | None = None
    private: bool


def waiting(trail: Trail, store: Store, name: str) -> list[Correction]:
    """Oldest first."""
    feedback, private = trail.feedback(), Private(trail.marks())  # so that no text comes without its mark
    last = standing(one for one in feedback if one.model.name == name)
    receipts, forgotten = in_force(trail, store, name), store.forgotten()
    applied = {id for receipt in receipts for id in receipt.corrections}
    changed = {
        text_hash(item.text): r.time for r in receipts for item in r.added + r.relabelled + r.withdrawn
    }
    quotes = quotes_of(model := store.current(name))

    def waits(one: Feedback) -> bool:
        if one.correction is None or one.id in applied:  # None: it was dismissed since
            return False
        if model.task == "commands" and one.frames is None:  # a label is too little to teach
            return False
        if forgotten and forgotten.bars(one.text, request=request_of(one, trail)):
            return False
        if one.argument:  # the rest goes by the text, which may have several arguments
            return True
        numbers = landmarks_of(one, quotes, model.config)
        # Training on the export leaves no receipt.
        is_known = is_labelled_so(one, quotes, numbers)
        if one.fields:  # a receipt does not say which of the tickets with these words it changed
            return not is_known
        hashes = {*Mark.of(one.text), *map(quotes.key, numbers)}
        return not (is_known or any(changed.get(hash, one.given_at) > one.given_at for hash in hashes))

    return [
        Correction(
            **one.model_dump(exclude={"labels", "private"}), labels=_labels(one), private=one.text in private
        )
        for one in sorted(filter(waits, last), key=lambda one: one.given_at)
    ]


def standing(feedback: Iterable[Feedback]) -> list[Feedback]:
    """For each text, the label or dismissal that counts, by the rules of `note_feedback`."""
    answers = defaultdict[str, list[Feedback]](list)
    for one in feedback:
        own = answers[question_of(one)]
        if one.dismissed is not None:
            own[:] = (
                old for old in own if not (old.source == one.source if one.dismissed else old.dismissed)
            )
        if one.is_answer:
            own.append(one)
    return [own[-1] for own in answers.values() if own]


def landmarks_of(feedback: Feedback, quotes: Quotes, config: Config) -> list[int]:
    """Those that have its text, and no other fields."""
    fields = coarse(tuple(feedback.fields.items()), config.fields)
    numbers = quotes.made_from(feedback.text) or quotes.shown_as(feedback.text)
    return [i for i in numbers if is_within(quotes.records[i].fields, fields)]


def is_labelled_so(feedback: Feedback, quotes: Quotes, numbers: list[int]) -> bool:
    """Whether the landmarks of its text have its labels."""
    if feedback.frames is not None:
        return bool(numbers) and _is_marked_so(feedback.text, feedback.frames, quotes, numbers)
    labels, parents = set(_labels(feedback)), feedback.parents.items()
    return any(
        set(quotes.records[i].labels) == labels and parents <= set(quotes.records[i].parents) for i in numbers
    )


def _is_marked_so(text: str, frames: list[CorrectFrame], quotes: Quotes, numbers: list[int]) -> bool:
    """A command has a landmark for each part. Masks move their offsets, so arguments go by their words."""
    parts = [i for i in numbers if not is_none(quotes.records[i].label)]

    def has(label: str, words: str | None = None) -> bool:
        own = ((quotes.text(i), quotes.argument(i)) for i in parts if quotes.records[i].label == label)
        phrases = (Phrase(shown[slice(*argument.span)]) for shown, argument in own if argument)
        return any(words is None or phrase.is_all_of(Words(words)) for phrase in phrases)

    found = [has(one.frame) for one in frames]
    found += (
        has(pair(one.frame, own.role), text[slice(*own.span)]) for one in frames for own in one.arguments
    )
    return all(found) and len(found) == len(parts)


def request_of(feedback: Feedback, trail: Trail) -> tuple[str, ...]:
    """The hashes by which forgetting finds the example that is taught from it."""
    return Record(feedback.model_dump(mode="json"), trail.key_of(feedback.source)).origin


def _labels(feedback: Feedback) -> list[str]:
    return [feedback.label] if feedback.labels is None and feedback.label else feedback.labels or []


def in_force(trail: Trail, store: Store, name: str) -> list[Receipt]:
    """The changes that led to the current version, oldest first. A rollback undoes others."""
    note_changes(trail, store)
    receipts = [
        one for one in trail.changes() if one.model == name and one.makes_version and not one.refusal
    ][::-1]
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
