"""The model store: a folder with every version of every model, and an index of which ones answer."""

import errno
import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_file, atomic_folder, sweep_drafts
from likewise.core.messages import ModelRef
from likewise.core.orders import Erasure
from likewise.core.settings import Settings
from likewise.model import manifest
from likewise.model.calibration import Promise
from likewise.model.files import PARTS, VECTORS
from likewise.model.folder import Model
from likewise.model.inheritance import continues, inherited
from likewise.model.lessons import Lessons, is_derived, lessons_of
from likewise.model.quotes import forgotten_in, quotes_of
from likewise.model.store_index import FORMAT, Index, Shadow, Version, Versions
from likewise.privacy.ledger import Forgotten, read_ledger
from likewise.privacy.marks import Private

log = logging.getLogger(__name__)

SHARE = 0.1  # that a shadow judges, unless it is told
INDEX, SCRATCH, DRAFTS = "store.json", ".scratch", ".drafts"


class Store:
    def __init__(self, folder: Path, marks: Private | None = None) -> None:
        """A new version need not keep the lessons that the `marks` make private."""
        self.folder, self._marks = folder, marks or Private()

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / INDEX).is_file()

    def read(self) -> Index:
        path = self.folder / INDEX
        try:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise LikewiseError(
                    f"{path} has the format {fields['format']}, which is too new for this release. "
                    "Upgrade Likewise."
                )
            index = Index.model_validate(fields)
            if not all(one.current in one.versions for one in index.models.values()):
                raise ValueError("a promoted version is missing")
        except FileNotFoundError:
            raise LikewiseError(
                f"{self.folder} is not a model store. `likewise models add` makes one."
            ) from None
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise LikewiseError(f"{path} cannot be read: {str(error)[:300]}") from None
        return index

    def path(self, id: str) -> Path:
        return self.folder / "versions" / id

    def current(self, name: str) -> Model:
        return Model(self.path(self.read().entry(name).current), name=name)

    def entry(self, name: str) -> Versions:
        return self.read().entry(name)

    def versions(self) -> list[tuple[str, str]]:
        """Each as its name and id."""
        return [(name, id) for name, entry in self.read().models.items() for id in entry.versions]

    def readable(self) -> Iterator[tuple[Model, Version]]:
        """Every version whose manifest and landmarks can be read."""
        for name, entry in self.read().models.items():
            for id, version in entry.versions.items():
                with suppress(LikewiseError):
                    quotes_of(model := Model(self.path(id), name=name))
                    yield model, version

    def add(
        self,
        model: Model,
        name: str,
        promote: bool = False,
        after: str | None = None,
        order: str | None = None,
        discard_lessons: bool = False,
    ) -> bool:
        """Copy a version into the store, and return whether it now answers, as a name's first one does.

        Nothing is added unless the version `after`, if one is given, is still the current one.
        """
        others = (path for path in self.folder.glob("[!.]*") if path.name != "lost+found")  # of a new volume
        if not Store.exists(self.folder) and any(others):
            raise LikewiseError(f"{self.folder} is neither a model store nor empty. Choose another --store.")
        with self._changing(create=True) as index:
            if after and index.entry(name).current != after:
                return False
            self._refuse_forgotten(model)
            entry = index.models.setdefault(name, Versions())
            served = entry.current if entry.promoted else None
            lessons = self.inheritance(name, model) if promote and served and not discard_lessons else None
            try:
                Model(self.path(model.ref.id)).verify()
            except LikewiseError:  # it is new, or adding it again mends it
                self._copy(model, served)
            known = entry.versions.pop(model.ref.id, None)
            kept = known.model_dump(include={"replaces", "private"}) if known else {}
            if after:  # it has that one's landmarks
                kept["private"] = tuple(sorted({*kept.get("private", ()), *entry.versions[after].private}))
            entry.versions[model.ref.id] = Version(
                added=datetime.now(UTC), order=order, discards=served if discard_lessons else None, **kept
            )
            if lessons:
                lessons.write_beside(Model(self.path(model.ref.id)))
            if promote or not entry.promoted:
                self._promote(entry, model.ref.id)
        return entry.current == model.ref.id

    def inheritance(self, name: str, new: Model) -> Lessons | None:
        """All that `new` must record to succeed the served version, if that is more than it does.

        It raises `LessonsLacking` if a lesson would be lost.
        """
        entry, own = self.entry(name), lessons_of(new)
        ids = {entry.current, *(entry.versions[entry.current].replaces or ())}
        try:
            served = lessons_of(old := self.current(name))
            if new.ref.id in ids or not served or continues(own, served, ids):
                return None
            marks = self.private(old.ref) | self._marks
            hidden = quotes_of(old).marked(marks).union(forgotten_in(old, self.forgotten()))
        except LikewiseError:  # it is damaged, so nothing is left to lose
            return None
        remedy = f"To keep them, train with --store {self.folder} --name {name}."
        return inherited(old, quotes_of(new).records, own, remedy, hidden)

    def _copy(self, model: Model, beside: str | None) -> None:
        """A file that the version `beside` has too, such as an encoder, is a hard link to it."""
        with atomic_folder(self.path(model.ref.id)) as draft:
            shutil.copyfile(model.folder / manifest.FILE, draft / manifest.FILE)
            for part in model.manifest.checksums.keys() & PARTS:
                content = model.read(part)
                with suppress(OSError):  # not every file system has hard links
                    if beside and (twin := self.path(beside) / part).read_bytes() == content:
                        os.link(twin, draft / part)
                        continue
                (draft / part).write_bytes(content)

    def promote(
        self, name: str, version: str | None = None, discard_lessons: bool = False, after: str | None = None
    ) -> str:
        """Serve a version, given by its id or the beginning of that. By default, the one added last."""
        with self._changing() as index:
            entry = index.entry(name, after)
            self.check(id := entry.to_promote(name, version))
            model, may_discard = Model(self.path(id)), entry.versions[id].discards == entry.current
            if not (discard_lessons or may_discard) and (lessons := self.inheritance(name, model)):
                lessons.write_beside(model)
            self._promote(entry, id)
        return entry.current

    def _promote(self, entry: Versions, id: str) -> None:
        if entry.promoted and (promise := self.promise(entry.current)) and not self.promise(id):
            log.warning("The version %s lacks its predecessor's promise (%s). Calibrate it.", id, promise)
        entry.promote(id)

    def promise(self, id: str) -> Promise | None:
        with suppress(LikewiseError):  # it may be damaged
            return own.promise if (own := manifest.Manifest.read(self.path(id)).calibration) else None
        return None

    def shadow(self, name: str, version: str | None, share: float | None) -> Shadow:
        """`version` is an id or its beginning; without one, the version added last, or the shadow so far."""
        with self._changing() as index:
            entry = index.entry(name)
            newest, running = [*entry.versions][-1], entry.shadow
            is_new = not running or (newest != entry.current and entry.versions[newest].added > running.since)
            wanted = version or (running.version if running and not is_new else newest)
            others = [id for id in entry.versions if id != entry.current]
            if len(found := [id for id in others if id.startswith(wanted)]) != 1:
                raise LikewiseError(
                    f"Name a version of {name!r} that is not being served: "
                    f"{', '.join(others) or 'add one first'}."
                )
            self.check(found[0])
            if not (entry.shadow and entry.shadow.version == found[0]):
                entry.shadow = Shadow(version=found[0], share=SHARE, since=datetime.now(UTC))
            shadow = entry.shadow
            shadow.share = share or shadow.share
        return shadow

    def end_shadow(self, name: str, version: str | None = None) -> None:
        """With a `version`, only if that is the shadow."""
        with self._changing() as index:
            if (entry := index.entry(name)).shadow:
                entry.end_shadow(version or entry.shadow.version)

    def rollback(self, name: str, after: str | None = None) -> str:
        with self._changing() as index:
            entry = index.entry(name, after)
            if not entry.previous:
                raise LikewiseError(f"No version of {name!r} in the store was promoted before this one.")
            entry.versions[entry.promoted.pop()].retired = datetime.now(UTC)
            self.check(entry.current)
            entry.end_shadow(entry.current)
        return entry.current

    def check(self, id: str) -> None:
        """Raise if this version cannot be served."""
        (model := Model(self.path(id))).verify()
        self._refuse_forgotten(model)

    def _refuse_forgotten(self, model: Model) -> None:
        if gone := forgotten_in(model, self.forgotten()):
            raise LikewiseError(
                f"The version {model.ref.id} holds texts that this store has forgotten ({len(gone):,}), "
                "so it cannot be served. Train it again with --store."
            )

    def remove(self, name: str, id: str) -> None:
        with self._changing() as index:
            entry = index.entry(name)
            if id not in entry.versions:
                raise LikewiseError(f"Name one of the versions of {name!r}: {', '.join(entry.versions)}.")
            if id == entry.current:
                raise LikewiseError(f"{id} is being served. Promote another version of {name!r} first.")
            entry.drop(id)

    def prune(self, unused_for: timedelta) -> list[tuple[str, str]]:
        """Remove, and return, the versions that have not answered for so long."""
        sweep_drafts(self.folder / DRAFTS)
        with self._changing() as index:
            limit = datetime.now(UTC) - unused_for
            old = [
                (name, id)
                for name, entry in index.models.items()
                for id, version in entry.versions.items()
                if id not in (entry.current, entry.shadow and entry.shadow.version)
                if (version.retired or version.added) <= limit
            ]
            for name, id in old:
                index.models[name].drop(id)
        return old

    def forgotten(self) -> Forgotten:
        return Forgotten([read_ledger(self.folder)])

    def remember(self, erasure: Erasure) -> None:
        """Add to what is forgotten."""
        with self._changing():
            read_ledger(self.folder).adding(erasure).write(self.folder)

    def mark(self, private: Private) -> None:
        """Note these marks on each version that holds one of their texts, so that no rollback quotes it."""
        with self._changing() as index:
            for id, version in (pair for entry in index.models.values() for pair in entry.versions.items()):
                with suppress(LikewiseError):  # a damaged one quotes nothing
                    quotes = quotes_of(Model(self.path(id)))
                    version.private = tuple(
                        sorted({*version.private, *filter(quotes.marked_by, private.marks)})
                    )

    def private(self, ref: ModelRef) -> Private:
        entry = self.read().models.get(ref.name)
        version = entry.versions.get(ref.id) if entry else None
        return Private(version.private if version else ())

    def replace(self, old: str, new: Model, gone: list[int]) -> None:
        """Erase the version `old`, for one that lacks its landmarks `gone`."""
        with self._changing() as index:
            if entries := [entry for entry in index.models.values() if old in entry.versions]:
                self._copy(new, old)
            for entry in entries:
                entry.replace(old, new.ref.id, gone)

    def sweep(self) -> None:
        """Delete the drafts and the unlisted versions that a killed process left."""
        with self._changing() as index:
            for folder in set(self.path("").glob("*/")) - set(map(self.path, index.ids)):
                shutil.rmtree(folder)
        sweep_drafts(self.folder / DRAFTS)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for one process at a time, where what a killed one leaves is found and deleted."""
        with FileLock(self.folder / f"{SCRATCH}.lock"):
            shutil.rmtree(folder := self.folder / SCRATCH, ignore_errors=True)
            folder.mkdir()
            try:
                yield folder
            finally:
                shutil.rmtree(folder)

    @contextmanager
    def _changing(self, create: bool = False) -> Iterator[Index]:
        """Services take no lock. A version's folder appears before the index names it, and goes after."""
        if not create:
            self.read()
        with FileLock(self.folder / ".lock"):
            if not Store.exists(self.folder):
                self._write(Index())
            index = self.read()
            before = index.ids
            yield index
            if dropped := before - index.ids:
                self._delete(dropped, index)
            else:
                self._write(index)

    def _delete(self, dropped: set[str], index: Index) -> None:
        """On a full disk, the versions' vectors go first, to make room for what has to be written."""
        try:
            self._write_without_ancestors(index)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            for id in dropped:
                (self.path(id) / VECTORS).unlink(missing_ok=True)
            self._write_without_ancestors(index)
        for id in dropped:
            shutil.rmtree(self.path(id), ignore_errors=True)

    def _write_without_ancestors(self, index: Index) -> None:
        """First record the lessons that are known only by comparing a served version with its ancestors."""
        for entry in index.models.values():
            with suppress(LikewiseError):
                if is_derived(model := Model(self.path(entry.current))):
                    lessons_of(model).write_beside(model)
        self._write(index)

    def _write(self, index: Index) -> None:
        with atomic_file(self.folder / INDEX) as draft:
            draft.write_text(index.model_dump_json(indent=2) + "\n", encoding="utf-8")


def taught_store(settings: Settings) -> Store:
    """The one that the teacher changes."""
    if len(stores := list(filter(Store.exists, settings.model_paths))) != 1:
        raise LikewiseError(
            f"Teaching needs exactly one model store among the models that are served, and there are "
            f"{len(stores)}. `likewise models add DIR --store STORE` makes one."
        )
    return Store(stores[0])
