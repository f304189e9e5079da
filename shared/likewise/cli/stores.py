"""The options that name a model store."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.model.folder import Model
    from likewise.model.store import Store

StoreFolder = Annotated[
    Path | None,
    typer.Option("--store", metavar="DIR", help="The model store. Default: the one in LIKEWISE_MODELS."),
]
ModelInStore = Annotated[
    Path | None, typer.Option("--store", metavar="DIR", help="A model store, in which --model is a name.")
]


def open_model(model: Path | None, store: Path | None) -> "Model":
    from likewise.model.folder import Model, find_model

    if store and not model:
        raise LikewiseError("Name one of the store's models with --model.")
    return find_store(store).current(str(model)) if store else Model(find_model(model))


def find_store(folder: Path | None) -> "Store":
    from likewise.core.settings import read_settings
    from likewise.model.store import Store

    paths = [folder] if folder else read_settings().model_paths
    found = [path for path in paths if Store.exists(path)] or paths
    if len(found) != 1:
        raise LikewiseError("Name the store with --store DIR, or in LIKEWISE_MODELS.")
    return Store(found[0])
