"""What a new model must respect of those before it: their lessons, and what their store has forgotten."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from likewise.audit.local import local_marks
from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example
from likewise.data.labelled import Labelled
from likewise.data.parents import by_label, with_parents
from likewise.model.config import Config
from likewise.model.destination import check_destination, taught_model_in
from likewise.model.folder import Model, find_model
from likewise.model.lessons import Lessons
from likewise.model.redaction import for_training
from likewise.model.selection import unforgotten
from likewise.model.store import Store
from likewise.privacy.marks import Private
from likewise.training.lessons import Predecessor, lessons_to_keep, overruled, require_lessons_of

log = logging.getLogger(__name__)


class Destination(NamedTuple):
    """Where a new model goes, and which models came before it."""

    out: Path | None = None
    name: str | None = None
    force: bool = False
    store: str | Path | None = None
    from_model: str | Path | None = None
    discard_lessons: bool = False
    state: Path | None = None  # the folder of the audit trail, if that is not the usual one


@dataclass(frozen=True)
class Succession:
    store: Store | None = None
    predecessor: Predecessor | None = None  # whose lessons are learned
    replaced: Model | None = None  # that is written over, and has lessons
    marks: Private = field(default_factory=Private)  # from the audit trail

    @classmethod
    def of(cls, destination: Destination, settings: Settings) -> Self:
        out, name, force, store, from_model, discard_lessons, state = destination
        if out:
            check_destination(out, force)
        found = Store(Path(store)) if store else None
        if from_model:
            model: Model | None = Model(find_model(from_model))
        else:
            name = name or (out.resolve().name if out else None)
            model = _served(found, name) if found and name and not discard_lessons else None
        replaced = taught_model_in(out) if out and not discard_lessons else None
        marks = local_marks(settings, state) if found or model or state else Private()
        return cls(found, Predecessor(model, found) if model else None, replaced, marks)

    def prepare(self, data: Labelled, config: Config, progress: Progress) -> tuple[list[Example], Lessons]:
        """The examples to learn, with their `stored` form, and the lessons that the new model records."""
        examples, predecessor, taught = data.examples, self.predecessor, list[Example]()
        if self.store and not (examples := unforgotten(examples, self.store)):
            raise LikewiseError(f"{self.store.folder} has forgotten every example.")
        if marks := self.marks:
            examples = [replace(one, quotable=False) if one.text in marks else one for one in examples]
        if predecessor:
            if lost := _lost_columns(predecessor.model.config, config):
                log.warning("The earlier model had these columns, and this one will not: %s", ", ".join(lost))
            taught = predecessor.examples(config, data.private | marks)
            ref, withdrawn = predecessor.model.ref, len(predecessor.withdrawn)
            progress.say(
                f"The lessons of {ref.name} {ref.id}: {len(taught):,} taught, {withdrawn:,} withdrawn"
            )
        elif data.lessons:
            examples = [replace(one, taught=one.place in data.lessons) for one in examples]
        examples = for_training(_with_parents(examples, taught), config)
        lessons = lessons_to_keep(predecessor, data.withdrawn)
        if (taught or lessons or data.lessons) and not (examples := overruled(examples, lessons, config)):
            raise LikewiseError("Every example has been withdrawn.")
        if self.replaced and self.replaced.ref.id not in lessons.ancestors:
            require_lessons_of(self.replaced, examples, lessons, config)
            if not predecessor:  # the data holds them all, but the next training must know them as lessons
                heir = Succession(self.store, Predecessor(self.replaced, self.store), None, marks)
                return heir.prepare(data, config, progress)
        return examples, lessons


def _lost_columns(old: Config, new: Config) -> list[str]:
    fields = [name for name, one in old.fields.items() if one.weight and name not in new.fields]
    return fields + ([old.parent_column] if old.parent_column and not new.parent_column else [])


def _with_parents(rows: list[Example], taught: list[Example]) -> list[Example]:
    """The data says how labels are grouped now. A lesson keeps its own parent only where that is open."""
    groups = by_label(tuple(pair for pair in one.parents if pair[0] in one.labels) for one in rows)

    def regrouped(lesson: Example) -> Example:
        kept = tuple((label, own) for label, own in lesson.parents if len(groups.get(label, ())) != 1)
        return replace(lesson, parents=kept if groups else ())

    return with_parents([*rows, *map(regrouped, taught)])


def _served(store: Store, name: str) -> Model | None:
    if name in (names := store.read().models):
        return store.current(name)
    if taught := [other for other, entry in names.items() if taught_model_in(store.path(entry.current))]:
        log.warning(
            "The store has no model %r, so no lessons are learned. To keep those of %s, give that as --name.",
            name,
            " or ".join(taught),
        )
    return None
