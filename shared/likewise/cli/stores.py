"""The options that name a model store, and the audit trail beside it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.audit.trail import Trail
    from likewise.model.folder import Model
    from likewise.model.store import Store
    from likewise.privacy.hidden import Hidden

StoreFolder = Annotated[
    Path | None,
    typer.Option("--store", metavar="DIR", help="The model store. Default: the one in LIKEWISE_MODELS."),
]
StateFolder = Annotated[
    Path | None,
    typer.Option(
        "--state",
        metavar="DIR",
        help="The state folder of `likewise up`. It has the audit trail, unless LIKEWISE_AUDIT_DB is set.",
    ),
]
ModelInStore = Annotated[
    Path | None, typer.Option("--store", metavar="DIR", help="A model store, in which --model is a name.")
]


def open_model(model: Path | None, store: Path | None) -> "Model":
    from likewise.model.folder import Model, find_model

    if store and not model:
        raise LikewiseError("Name one of the store's models with --model.")
    return find_store(store).current(str(model)) if store else Model(find_model(model))


def hidden_in(model: "Model", folder: Path | None, state: Path | None = None) -> "Hidden":
    """What its store, and the audit trail on this machine, forbid to quote."""
    from likewise.audit.local import local_marks
    from likewise.core.settings import read_settings
    from likewise.model.quotes import Quotes
    from likewise.privacy.hidden import Hidden
    from likewise.privacy.ledger import Forgotten
    from likewise.privacy.marks import Private

    store = find_store(folder) if folder else None
    private = local_marks(read_settings(), state)
    private |= store.private(model.ref) if store else Private()
    return Hidden(Quotes(model), private, store.forgotten() if store else Forgotten())


def find_store(folder: Path | None) -> "Store":
    from likewise.core.settings import read_settings
    from likewise.model.store import Store

    paths = [folder] if folder else read_settings().model_paths
    found = [path for path in paths if Store.exists(path)] or paths
    if len(found) != 1:
        raise LikewiseError("Name the store with --store DIR, or in LIKEWISE_MODELS.")
    return Store(found[0])


def find_trail(state: Path | None, store: "Store | None") -> "Trail | None":
    from likewise.audit.local import local_trail
    from likewise.audit.trail import Trail
    from likewise.core.settings import read_settings
    from likewise.privacy.ledger import Forgotten

    path = local_trail(read_settings(), state)
    return Trail(path, forgotten=store.forgotten if store else Forgotten) if path else None
