"""Learning a model's lessons again, together with the training data."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from likewise.core.errors import LikewiseError
from likewise.core.messages import PREDICATE, Argument
from likewise.data.example import Example, Part, joined, warn_of
from likewise.data.fields import is_within
from likewise.data.frames import first_frame
from likewise.model.config import Config
from likewise.model.folder import Landmark, Model
from likewise.model.inheritance import DISCARD, by_example, inherited
from likewise.model.labels import is_none, labels_of, without_frame
from likewise.model.lessons import Lessons, Withdrawal, lessons_of, withdrawals
from likewise.model.quotes import forgotten_in, quotes_of
from likewise.model.store import Store
from likewise.privacy.marks import Private
from likewise.privacy.origins import every_hash, own_hashes
from likewise.text.masks import MASK

log = logging.getLogger(__name__)


class Predecessor:
    """The model that a new one succeeds."""

    def __init__(self, model: Model, store: Store | None = None) -> None:
        self.model, lessons, quotes = model, lessons_of(model), quotes_of(model)
        self._origins = forgotten_in(model, store.forgotten()) if store else {}
        marked = quotes.marked(store.private(model.ref)) if store else set()
        left = [i for i in range(len(quotes.records)) if i not in marked and self._origins.get(i, True)]
        self._taught = sorted(set(left).intersection(lessons.taught))
        self._trained = sorted(set(left).difference(lessons.taught))
        self.withdrawn = (
            *lessons.withdrawn,
            *withdrawals(quotes, sorted(marked), (), marked, lessons.taught),
        )
        self.ancestors = (*lessons.ancestors, model.ref.id)
        if lessons.untraced:
            log.warning(
                "Changes that are lost, since the versions before them are gone: %d", lessons.untraced
            )

    def examples(self, config: Config, private: Private, taught: bool = True) -> list[Example]:
        """Its taught landmarks, or its others, as examples for a model of this kind."""
        model, records = self.model, quotes_of(self.model).records
        is_alike = model.task == config.task or {model.task, config.task} == {"label", "labels"}
        if self._taught and not (is_alike and model.config.fine_labels == config.fine_labels):
            raise LikewiseError(f"{model.ref.name!r} has lessons, but for another kind of model. {DISCARD}")
        examples = []
        for numbers in by_example(model, self._taught if taught else self._trained):
            first = records[numbers[0]]
            origins = self._origins.get(numbers[0], first.origins)
            example = Example(
                first.text,
                first.labels,
                f"{model.ref.name}, landmark {numbers[0]}",
                id=first.id if origins == first.origins else None,
                quotable=not private.covers(first.text, origins),
                origins=origins,
                taught=taught,
                kind=first.kind,
                fields=tuple(pair for pair in first.fields if pair[0] in config.fields),
                parents=first.parents,
            )
            examples.append(_labelled(example, [records[i] for i in numbers], config))
        return examples


def lessons_to_keep(predecessor: Predecessor | None, withdrawn: Iterable[Sequence[str]]) -> Lessons:
    """Those of a new model, but for its landmarks' numbers. `withdrawn` are hashes from its data."""
    earlier = predecessor.withdrawn if predecessor else ()
    known = {one.hashes for one in earlier}
    given = (Withdrawal(hashes=tuple(hashes)) for hashes in withdrawn if tuple(hashes) not in known)
    return Lessons(withdrawn=(*earlier, *given), ancestors=predecessor.ancestors if predecessor else ())


def overruled(examples: Sequence[Example], lessons: Lessons, config: Config) -> list[Example]:
    """Leave out the rows that were withdrawn, and those that a taught example stands for.

    All have their `stored` form, since a lesson is about every row that is masked like it.
    """
    taught = [one for one in examples if one.taught]
    positions = defaultdict(list)
    for i, one in enumerate(taught):
        for hash in own_hashes(one.as_stored.text, one.as_stored.origins):
            positions[hash, one.as_stored.argument].append(i)
    kept, relabelled, withdrawn = [], [], []
    for row in (one for one in examples if not one.taught):
        stored = row.as_stored
        hashes = every_hash(stored.text, stored.origins)
        reasons = lessons.withdrawals_of(hashes, _classes(row, config))
        alike = (i for hash in hashes for i in positions.get((hash, stored.argument), ()))
        if found := [i for i in alike if is_within(taught[i].as_stored.fields, stored.fields)]:
            lesson = taught[max(found)] = _with_origins_of(row, taught[max(found)])
            if _classes(row, config) != _classes(lesson, config):
                relabelled.append(f"{row.place}: {row.label} -> {lesson.label}")
        elif not all(one.private for one in reasons):
            withdrawn.append(row.place)
        else:
            kept.append(_as_private(row, reasons, config) if reasons else row)
    warn_of(relabelled, "Rows that get the label which was taught for them")
    warn_of(withdrawn, "Rows that were withdrawn, and are left out")
    return kept + taught


def require_lessons_of(old: Model, examples: Sequence[Example], lessons: Lessons, config: Config) -> None:
    """Refuse now, rather than after the training, unless the examples hold them."""
    records = [
        Landmark(text=one.text, argument=argument, label=joined(labels), labels=labels, origins=one.origins)
        for one in (example.as_stored for example in examples if example.quotable)
        for argument, labels in _answers(one, config)
    ]
    inherited(old, records, lessons, f"To keep them, add --from {old.folder}.")


def _answers(example: Example, config: Config) -> list[tuple[Argument | None, tuple[str, ...]]]:
    """The labels of its text or, in a command, of each of its parts."""
    parts = [(argument, (label,)) for argument, label in example.parts or ()]
    return [*parts] or [(example.argument, labels_of(example, config))]


def _labelled(example: Example, landmarks: Sequence[Landmark], config: Config) -> Example:
    """With the labels of its landmarks, in the form that a file gives them."""
    first = landmarks[0]
    if config.task == "commands":
        parts = (
            Part(one.argument, one.label) for one in landmarks if one.argument and not is_none(one.label)
        )
        ordered = tuple(
            sorted(parts, key=lambda one: (one.argument.predicate, one.argument.frame != PREDICATE))
        )
        return replace(example, labels=(first_frame(ordered),), parts=ordered)
    if config.task == "labels":
        return example
    if len(first.labels) != 1:
        raise LikewiseError(f"Some lessons have several labels. Add --several-labels keep. {DISCARD}")
    label = without_frame(first.label, first.argument)
    fine_label = label if config.fine_labels else first.fine_label
    return replace(example, labels=(label,), argument=first.argument, fine_label=fine_label)


def _classes(example: Example, config: Config) -> set[str]:
    return {label for _, labels in _answers(example, config) for label in labels}


def _as_private(row: Example, reasons: Iterable[Withdrawal], config: Config) -> Example:
    """It is still learned from, with the label that was taught for it."""
    row = replace(row, quotable=False, stored=replace(row.as_stored, quotable=False))
    for labels in (one.taught for one in reasons if one.taught is not None):
        if config.task == "labels" or (len(labels) == 1 and not config.fine_labels):
            row = replace(row, labels=labels, parents=tuple(own for own in row.parents if own[0] in labels))
    return row


def _with_origins_of(row: Example, lesson: Example) -> Example:
    """A masked row is a copy of the lesson, and must not keep it alive when its sender is forgotten."""
    if not row.quotable or MASK.search(row.text):
        return lesson
    own, theirs = lesson.as_stored, row.as_stored
    origins = tuple(dict.fromkeys(own.origins + theirs.origins))
    return replace(lesson, stored=replace(own, origins=origins, id=own.id or theirs.id))
