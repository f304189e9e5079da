"""From an edit to a new version, in a folder or a store."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_folder, draft_folder
from likewise.core.settings import Settings
from likewise.model.destination import check_destination, taught_model_in
from likewise.model.files import PARTS
from likewise.model.folder import Model, find_model
from likewise.model.inheritance import inherited
from likewise.model.lessons import lessons_of
from likewise.model.manifest import copy_manifest
from likewise.model.quotes import forgotten_in
from likewise.model.store import DRAFTS, Store
from likewise.teaching.change import Change, Outvoted, as_outvoted, describe_change, rivals_of_taught
from likewise.teaching.edits import Edit
from likewise.teaching.leave_one_out import LeaveOneOut, RecentVotes
from likewise.teaching.revision import Revision
from likewise.teaching.version import write_version


@dataclass(frozen=True)
class Target:
    """Where a model comes from, and where its new version goes."""

    model: str | Path  # a folder or, with a store, a name
    settings: Settings
    out: Path | None = None
    store: Store | None = None
    force: bool = False
    dry_run: bool = False
    order: str | None = None  # the teacher's, for the store to remember
    discard_lessons: bool = False  # those of the model in `out`

    def __post_init__(self) -> None:
        if (self.out and self.store) or not (self.out or self.store or self.dry_run):
            raise LikewiseError("Say where the new version goes: either --out DIR or --store DIR.")
        if self.out:
            check_destination(self.out, self.force)

    @property
    def drafts(self) -> Path:
        """A place where forgetting finds what a killed process has left."""
        if self.store and os.access(self.store.folder, os.W_OK):
            return self.store.folder / DRAFTS
        return self.settings.drafts

    def current(self) -> Model:
        return self.store.current(str(self.model)) if self.store else Model(find_model(self.model))

    def read(self) -> Model:
        """The model, for changing its landmarks."""
        model = self.current()
        _ = model.sparse  # which refuses a dense one
        return model

    def write(self, model: Model, parent: Model) -> bool:
        """False if another version was promoted meanwhile, whose changes this one would undo."""
        if self.dry_run or (self.store and model is parent):
            return True
        if self.store:
            return self.store.add(model, parent.ref.name, promote=True, after=parent.ref.id, order=self.order)
        assert self.out
        if not self.discard_lessons and (old := taught_model_in(self.out)) and old.ref.id != model.ref.id:
            inherited(old, model.landmarks, lessons_of(model), f"To keep them, change {self.out} itself.")
        with atomic_folder(self.out) as draft:
            for part in model.manifest.checksums.keys() & PARTS:
                shutil.copyfile(model.folder / part, draft / part)
            chosen = parent.ref.name != parent.folder.resolve().name  # and so must stay, for the requests
            name = parent.ref.name if chosen else self.out.resolve().name
            copy_manifest(model.folder, draft, name)
        return True


def revise(
    target: Target,
    edit: Edit,
    relabel: Callable[[list[Outvoted]], bool] = lambda _: False,
    announce: Callable[[Change], None] | None = None,
    recent: RecentVotes | None = None,
) -> Change:
    """`relabel` is asked about near-duplicates, and `announce` is told of the change before it is made."""
    while True:
        revision = Revision(target.read(), recent or RecentVotes(target.settings))
        if store := target.store:  # the version may have been rolled back to, or forgetting cut short
            revision.forget(forgotten_in(revision.parent, store.forgotten()))
            marked = revision.quotes.marked(store.private(revision.parent.ref))
            revision.withdraw(revision.rows_at(marked), private=True)
        edit(revision)
        with draft_folder(target.drafts) as drafts:
            after, rivals = _settled(revision, drafts / "model", relabel)
            change = describe_change(revision, after, rivals)
            if announce:
                announce(change)
            if store and revision.private and not target.dry_run:
                store.mark(revision.private)
            if target.write(after.model, revision.parent):
                return change


def _settled(
    revision: Revision, folder: Path, relabel: Callable[[list[Outvoted]], bool]
) -> tuple[LeaveOneOut, dict[int, list[int]]]:
    """Relabelling one near-duplicate can bring the next into the evidence, so this goes round."""
    before = revision.before  # now, or it would push the new version's votes out
    while True:
        model = write_version(revision, folder)
        after = before if model is revision.parent else revision.recent(model)
        rivals = rivals_of_taught(revision, after)
        mendable = {i: own for i, own in rivals.items() if own}
        if not (mendable and relabel(as_outvoted(revision, mendable))):
            return after, rivals
        for i, own in mendable.items():
            lesson = revision.rows[i].lesson
            assert lesson
            for row in (revision.rows[j] for j in own):
                revision.relabel(row, lesson)
                row.settled = True  # or two lessons could take it from each other for ever
