"""`likewise models`: the model store."""

import json
import logging
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.options import DiscardLessons, Json
from likewise.cli.shadow import shadow
from likewise.cli.stores import StoreFolder, find_store
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.model.store import Store

log = logging.getLogger(__name__)

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Manage a model store, to switch versions without a restart.",
)
app.command()(shadow)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The model's name.")]


@app.command()
def add(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A model folder.")],
    store: StoreFolder = None,
    name: Annotated[
        str | None, typer.Option(help="The name to serve it under. Default: the model's own name.")
    ] = None,
    promote: Annotated[bool, typer.Option("--promote", help="Serve this version at once.")] = False,
    discard_lessons: DiscardLessons = False,
) -> None:
    """Copy a model into the store. The first version under a name is served at once."""
    from likewise.core.settings import read_settings
    from likewise.model.folder import Model
    from likewise.model.inheritance import LessonsLacking
    from likewise.pipeline.pipeline import Pipeline

    target, model = _with_marks(store), Model(folder)
    Pipeline(model, read_settings())  # what cannot be loaded here must not reach the services
    answers = target.add(model, name := name or model.ref.name, promote, discard_lessons=discard_lessons)
    print(
        printable(f"Added {name} {model.ref.id}. It answers {'now' if answers else 'once it is promoted'}.")
    )
    if not (answers or discard_lessons):
        try:
            target.inheritance(name, model)
        except LessonsLacking as lack:
            log.warning("Its promotion will be refused. %s", lack)


@app.command("list")
def list_versions(store: StoreFolder = None, as_json: Json = False) -> None:
    """List every version and what it changed, and mark those that are being served."""
    from likewise.model.folder import Model
    from likewise.model.manifest import Manifest
    from likewise.model.quotes import forgotten_in

    found = find_store(store)
    forgotten = found.forgotten()
    for name, entry in found.read().models.items():
        for id, version in entry.versions.items():
            current, changes, promise, held = id == entry.current, None, None, 0
            with suppress(LikewiseError):  # a damaged version must be listed too
                manifest = Manifest.read(found.path(id))
                changes, promise = manifest.changes, manifest.calibration and manifest.calibration.promise
                held = len(forgotten_in(Model(found.path(id)), forgotten))
            if as_json:
                fields = {"name": name, "id": id, "current": current, **version.model_dump(mode="json")}
                print(json.dumps(fields | {"changes": changes and changes.model_dump(), "forgotten": held}))
            else:
                state = entry.state(id) + ", shadow" * bool(entry.shadow and entry.shadow.version == id)
                line = f"{name}  {id}  added {version.added:%Y-%m-%dT%H:%MZ}  {state}  {changes or ''}"
                line += f"  ({promise})" if promise else ""
                replaces = f"  replaces {', '.join(version.replaces)}" if version.replaces else ""
                unfinished = f"  holds {held:,} forgotten: run `likewise forget --resume`" * bool(held)
                print(printable(line.rstrip() + replaces + unfinished))


@app.command()
def promote(
    name: Name,
    version: Annotated[
        str | None,
        typer.Argument(
            metavar="[ID]", help="A version's id, or a prefix of it. Default: the newest version."
        ),
    ] = None,
    store: StoreFolder = None,
    discard_lessons: DiscardLessons = False,
) -> None:
    """Serve this version for all new requests."""
    before = (found := _with_marks(store)).entry(name).current
    after = found.promote(name, version, discard_lessons)
    print(printable(f"{name} is {'already' if after == before else 'now'} {after}."))


@app.command()
def rollback(name: Name, store: StoreFolder = None) -> None:
    """Undo the last promotion."""
    print(printable(f"{name} is now {find_store(store).rollback(name)}."))


@app.command()
def remove(
    name: Name,
    version: Annotated[str, typer.Argument(metavar="ID", help="A version's whole id.")],
    store: StoreFolder = None,
) -> None:
    """Delete one version that is not being served."""
    find_store(store).remove(name, version)
    print(printable(f"Removed {name} {version}."))


@app.command()
def prune(
    store: StoreFolder = None,
    days: Annotated[
        float,
        typer.Option(
            min=0, max=36_500, help="Keep versions that were added or retired within this many days."
        ),
    ] = 7,
) -> None:
    """Remove old versions that are not being served."""
    removed = [f"Removed {name} {id}." for name, id in find_store(store).prune(timedelta(days=days))]
    print(
        printable(
            "\n".join(removed) or "No version has been unused for so long, so none was removed.",
            keep_lines=True,
        )
    )


def _with_marks(folder: Path | None) -> "Store":
    from likewise.audit.local import local_marks
    from likewise.core.settings import read_settings
    from likewise.model.store import Store

    return Store(find_store(folder).folder, local_marks(read_settings()))
