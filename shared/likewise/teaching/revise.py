"""From an edit to a new version, in a folder or a store."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_folder
from likewise.model.destination import check_destination
from likewise.model.folder import PARTS, Model, find_model
from likewise.model.quotes import forgotten_in
from likewise.model.store import Store
from likewise.teaching.change import Change, Outvoted, as_outvoted, describe_change, rivals_of_taught
from likewise.teaching.edits import Edit
from likewise.teaching.jury import Juries, Jury, sparse_config
from likewise.teaching.revision import Revision
from likewise.teaching.version import write_version


@dataclass(frozen=True)
class Target:
    """Where a model comes from, and where its new version goes."""

    model: str | Path  # a folder or, with a store, a name
    out: Path | None = None
    store: Store | None = None
    force: bool = False
    dry_run: bool = False
    order: str | None = None  # the teacher's, for the store to remember

    def __post_init__(self) -> None:
        if (self.out and self.store) or not (self.out or self.store or self.dry_run):
            raise LikewiseError("Say where the new version goes: either --out DIR or --store DIR.")
        if self.out:
            check_destination(self.out, self.force)

    def read(self) -> Model:
        model = self.store.current(str(self.model)) if self.store else Model(find_model(self.model))
        sparse_config(model)
        return model

    def write(self, model: Model, parent: Model) -> bool:
        """False if another version was promoted meanwhile, whose changes this one would undo."""
        if self.dry_run or (self.store and model is parent):
            return True
        if self.store:
            return self.store.add(model, parent.ref.name, promote=True, after=parent.ref.id, order=self.order)
        assert self.out
        with atomic_folder(self.out) as draft:
            for part in model.manifest.checksums.keys() & PARTS:
                shutil.copyfile(model.folder / part, draft / part)
            chosen = parent.ref.name != parent.folder.resolve().name  # and so must stay, for the requests
            name = parent.ref.name if chosen else self.out.resolve().name
            model.manifest.model_copy(update={"name": name}).write(draft)
        return True


def revise(
    target: Target,
    edit: Edit,
    relabel: Callable[[list[Outvoted]], bool] = lambda _: False,
    announce: Callable[[Change], None] | None = None,
    juries: Juries | None = None,
    scratch: Path | None = None,
) -> Change:
    """`relabel` is asked about near-duplicates, and `announce` is told of the change before it is made."""
    while True:
        revision = Revision(target.read(), juries)
        if target.store:  # it holds some only if forgetting was cut short
            gone = forgotten_in(revision.parent, target.store.forgotten())
            revision.withdraw([revision.rows[i] for i in gone], private=True)
        edit(revision)
        with tempfile.TemporaryDirectory(dir=scratch) as drafts:
            after, rivals = _settled(revision, Path(drafts, "model"), relabel)
            change = describe_change(revision, after, rivals)
            if announce:
                announce(change)
            if target.write(after.model, revision.parent):
                return change


def _settled(
    revision: Revision, folder: Path, relabel: Callable[[list[Outvoted]], bool]
) -> tuple[Jury, dict[int, list[int]]]:
    """Relabelling one near-duplicate can bring the next into the evidence, so this goes round."""
    before = revision.before  # now, or it would push the new version's jury out
    while True:
        model = write_version(revision, folder)
        after = before if model is revision.parent else revision.juries(model)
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
