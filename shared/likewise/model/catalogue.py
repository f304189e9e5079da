"""The models that a service or a process answers with."""

import logging
import reprlib
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from cachetools import LRUCache, cachedmethod

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import ModelRef
from likewise.core.settings import Settings
from likewise.model import manifest
from likewise.model.folder import Model
from likewise.model.presets import read_toml
from likewise.model.quotes import Quotes, forgotten_in
from likewise.model.store import Store
from likewise.model.store_index import Shadow
from likewise.privacy.hidden import Hidden
from likewise.privacy.ledger import Forgotten, read_ledger
from likewise.privacy.marks import Private

log = logging.getLogger(__name__)

LAG_SECONDS = 2  # a network file system may show the parser a new index before it shows the others
INDEX_SECONDS = 20  # for an index that cannot be read, and may be being copied
SURPLUS_SECONDS = 10  # for all but a name's last used old version, or teaching would fill the memory


class Successor(NamedTuple):
    """What took the place of a version that was erased."""

    ref: ModelRef
    gone: list[int]  # the erased version's landmarks that it lacks


class Catalogue:
    """Models in folders and in stores, which may change while they are served."""

    def __init__(
        self,
        models: Sequence[Model],
        stores: Sequence[Store] = (),
        default: str | None = None,
        explanation: Mapping[str, Any] | None = None,
        idle_seconds: float = 600,
        follow: bool = False,
    ) -> None:
        """Without a `default`, the first model answers the requests that name none.

        With `follow`, each of the `models` gives way to the next one that is written to its folder.
        """
        self._fixed, self.stores, self._explanation = models, stores, explanation
        self._follow, self._chosen_default, self._default = follow, default, ""
        self._open, self._idle_seconds = {model.ref: model for model in models}, idle_seconds
        self._used: dict[ModelRef, float] = {}
        self._read()
        self.marks = Private()  # those that came on the stream
        self._hidden: dict[ModelRef, tuple[object, Hidden]] = {}
        self._trouble = ""
        self._missed, self._barred = set[ModelRef](), LRUCache[Any, bool](100)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        if not (paths := settings.model_paths):
            raise LikewiseError("No model is given. Set LIKEWISE_MODELS to a model folder or a store.")
        overrides = read_explanation(settings.explanation_config)
        folders = [folder for path in paths if not Store.exists(path) for folder in _model_folders(path)]
        stores = [Store(path) for path in paths if Store.exists(path)]
        models = [Model(folder, overrides) for folder in folders]
        return cls(
            models, stores, settings.default_model, overrides, settings.model_idle_seconds, follow=True
        )

    @property
    def current(self) -> list[ModelRef]:
        """The version of each name that answers new requests."""
        return list(self._current.values())

    @property
    def names(self) -> list[str]:
        """The default first."""
        return sorted(self._current, key=lambda name: name != self._default)

    @property
    def folders(self) -> dict[ModelRef, Path]:
        """Every version, those that answer first."""
        every = {model.ref: model.folder for model in self._fixed} | self._folders
        return {ref: every[ref] for ref in (*self.current, *reversed(every)) if ref in every}

    def store_of(self, ref: ModelRef) -> Store | None:
        return next((store for store in self.stores if store.path(ref.id) == self._folders.get(ref)), None)

    def is_stored(self, ref: ModelRef) -> bool:
        return ref in self._folders

    def forgotten(self) -> Forgotten:
        return Forgotten(read_ledger(store.folder) for store in self.stores)

    def hidden(self, quotes: Quotes) -> Hidden:
        """What must not be quoted of a version, as of the last `refresh`."""
        stored = self._marked.get(quotes.ref, ())
        state = self.marks, stored, self._forgotten.state
        if (known := self._hidden.get(quotes.ref)) is None or known[0] != state:
            known = state, Hidden(quotes, self.marks | Private(stored), self._forgotten)
            self._hidden[quotes.ref] = known
        return known[1]

    def refresh(self) -> None:
        """Read the folders and the stores again. If that fails, what was read last goes on being served."""
        try:
            self._read()
        except LikewiseError as error:
            if self._trouble != str(error):
                log.error(
                    "Cannot reload the list of models, so the previous versions are still served. %s", error
                )
            self._trouble = str(error)
        else:
            self._trouble = ""

    def named(self, name: str | None) -> ModelRef:
        if ref := self._current.get(name or self._default):
            return ref
        if ref := next((one for one in (*self.current, *self._folders) if one.id == name), None):
            if ref not in self.current and self._is_barred(
                ref, self.forgotten().state, self.file_states(ref)
            ):
                raise Refusal("unknown_model", f"The version {ref.id} holds a forgotten text, or is damaged.")
            return ref
        raise Refusal("unknown_model", f"There is no model {reprlib.repr(name)}; {_served(self._current)}.")

    @cachedmethod(lambda self: self._barred)
    def _is_barred(self, ref: ModelRef, *states: object) -> bool:
        """Now, since the stages would wait for a damaged one. The answer holds while the `states` do."""
        try:
            (model := Model(self._folders[ref])).verify()
            return bool(forgotten_in(model, self.forgotten()))
        except LikewiseError:
            return True

    def shadow_of(self, name: str) -> Shadow | None:
        entries = (store.read().models.get(name) for store in self.stores)
        return next((entry.shadow for entry in entries if entry), None)

    def open(self, ref: ModelRef) -> Model:
        """The very version that the parser chose for a request. Only a listed one is ever looked for."""
        if ref not in self._open:
            self.refresh()
            if ref not in self.folders and (self.stores or self._follow):
                self._wait_for(ref)
            if ref not in self.folders and self._trouble:
                raise OSError(self._trouble)  # it may well be in the store, so the request must wait
            if ref not in self.folders:
                raise Refusal(
                    "unknown_model",
                    f"The model {ref.name!r} with id {ref.id} is no longer served. Send the request again.",
                )
            self._open[ref] = Model(self.folders[ref], self._explanation, ref.name)
        self._used[ref] = time.monotonic()
        return self._open[ref]

    def _wait_for(self, ref: ModelRef) -> None:
        """Only once for a version that a readable index does not list, since it was probably pruned."""
        start, patience = time.monotonic(), 0 if ref in self._missed else LAG_SECONDS
        self._missed.add(ref)
        while ref not in self.folders:
            if time.monotonic() - start >= (INDEX_SECONDS if self._trouble else patience):
                return
            time.sleep(0.2)
            self.refresh()

    def file_states(self, ref: ModelRef) -> object:
        """Something that changes when a version's files do."""
        try:
            files = self.folders[ref].iterdir()
            return frozenset((file.name, (state := file.stat()).st_size, state.st_ctime_ns) for file in files)
        except (KeyError, OSError):
            return None

    def close_idle(self) -> list[ModelRef]:
        """Forget, and return, the versions that neither answer nor have been used lately."""
        now, old = time.monotonic(), sorted(self._used.keys() - self.current, key=self._used.__getitem__)
        last = {ref.name: ref for ref in old if ref not in self.successors}
        patience = dict.fromkeys(last.values(), self._idle_seconds)
        surplus = min(SURPLUS_SECONDS, self._idle_seconds)
        idle = [ref for ref in old if now - self._used[ref] > patience.get(ref, surplus)]
        for ref in idle:
            del self._open[ref], self._used[ref]
            self._hidden.pop(ref, None)
        return idle

    def _read(self) -> None:
        fixed = list(map(self._latest, self._fixed)) if self._follow else self._fixed
        successors, marked, forgotten = {}, {}, self.forgotten()
        served, folders = [(model.ref, model.folder) for model in fixed], dict[ModelRef, Path]()
        for store in self.stores:
            for name, entry in store.read().models.items():
                served.append((ModelRef(name=name, id=entry.current), store.folder))
                for id, version in entry.versions.items():
                    folders[ref := ModelRef(name=name, id=id)] = store.path(id)
                    marked[ref] = version.private
                    for old, gone in (version.replaces or {}).items():
                        successors[ModelRef(name=name, id=old)] = Successor(ref, gone)
        places: dict[str, Path] = {}
        for ref, place in served:
            if ref.name in places:
                raise LikewiseError(
                    f"{places[ref.name]} and {place} are both named {ref.name!r}. "
                    f"Rename one of them in its {manifest.FILE}, or keep both in a store."
                )
            places[ref.name] = place
        if not places:
            raise LikewiseError(
                f"{self.stores[0].folder} holds no model. Add one with `likewise models add`."
            )
        default = self._chosen_default or (self._default if self._default in places else next(iter(places)))
        if default not in places:
            raise LikewiseError(f"LIKEWISE_DEFAULT_MODEL is {default!r}, but {_served(places)}.")
        self._fixed, self._default = fixed, default
        self._current, self._folders = {ref.name: ref for ref, _ in served}, folders
        self.successors, self._marked, self._forgotten = successors, marked, forgotten

    def _latest(self, model: Model) -> Model:
        """The model that is in its folder now. A stage that restarts will find no other."""
        folder = model.folder
        if not (folder / manifest.FILE).exists() and folder.exists() and not folder.stat().st_nlink:
            # A container's mount shows the deleted folder until the container starts again.
            raise OSError(f"{folder} was replaced outside its mount, so the service must restart.")
        found = manifest.Manifest.read(folder)
        is_same = (found.name, found.id) == (model.ref.name, model.ref.id)
        return model if is_same else Model(folder, self._explanation)


def _served(names: Iterable[str]) -> str:
    return f"the models are: {', '.join(names)}"


def read_explanation(path: Path | None) -> dict[str, Any]:
    """The [explanation] table of a configuration file."""
    table = read_toml(path).get("explanation") if path else {}
    if not isinstance(table, dict):
        raise LikewiseError(f"{path} has no [explanation] table.")
    return table


def _model_folders(path: Path) -> list[Path]:
    """`path` itself, or the models within it. Hidden folders are drafts."""
    within = [] if (path / manifest.FILE).is_file() else sorted(path.glob(f"[!.]*/{manifest.FILE}"))
    return [file.parent for file in within] or [path]
