"""`likewise landmarks`."""

import json
from typing import Annotated

import typer

from likewise.cli.options import Json, ModelFolder
from likewise.cli.stores import ModelInStore, StateFolder, hidden_in, open_model
from likewise.cli.terminal.listing import landmark_json
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable


def landmarks(
    model: ModelFolder = None,
    store: ModelInStore = None,
    search: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="List only those that contain this text or have this id."),
    ] = None,
    label: Annotated[str | None, typer.Option(help="List only those with this label.")] = None,
    state: StateFolder = None,
    as_json: Json = False,
) -> None:
    """List a model's landmarks: the examples that it can quote."""
    from likewise.core.progress import Progress
    from likewise.privacy.origins import text_key

    loaded = open_model(model, store)
    if label is not None and label not in loaded.labels:
        raise LikewiseError(f"The model has no label {label!r}. Its labels are: {', '.join(loaded.labels)}.")
    hidden, wanted = hidden_in(loaded, store, state), text_key(search or "")
    numbers = (n for n, one in enumerate(loaded.landmarks) if label in (None, *one.labels))
    shown = ((number, hidden.landmark(number)) for number in numbers)
    found = {number: one for number, one in shown if wanted in text_key(one.text) or search in one.ids}
    width = max((len(one.label) for one in found.values()), default=0)
    for number, one in found.items():
        if as_json:
            print(json.dumps({"landmark": number, **landmark_json(one)}))
        else:
            phrase = f'"{one.text[slice(*one.argument.span)]}" in ' if one.argument else ""
            source = f"  (id {one.id})" if one.id else f"  (its {one.kind})" * (one.kind != "example")
            print(printable(f"{number:>5}  {one.label:<{width}}  {phrase}{one.text}{source}"))
    Progress().say(f"{len(found):,} of {len(loaded.landmarks):,} landmarks")
