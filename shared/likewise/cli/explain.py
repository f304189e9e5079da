"""`likewise explain`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from likewise.cli.file_options import FOR_REQUESTS, with_reading
from likewise.cli.options import About, Fields, Input, Json, ModelFolder, StyleOption, Texts
from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.core.messages import Result
    from likewise.data.reading import Reading

log = logging.getLogger(__name__)


@with_reading(*FOR_REQUESTS)
def explain(
    reading: "Reading",
    texts: Texts = None,
    file: Input = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "--output", metavar="FILE", help="Write a table: .csv, .tsv, .xlsx or .jsonl."),
    ] = None,
    model: ModelFolder = None,
    field: Fields = None,
    style: StyleOption = None,
    about: About = None,
    ranking: Annotated[
        str | None, typer.Option(help="How the cited examples are chosen: analogy or paper.")
    ] = None,
    wording: Annotated[
        str | None, typer.Option(help="The wording of explanations: plain, paper, de or zh.")
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A TOML file whose [explanation] table overrides the model's."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Classify and explain texts in this process, without Kafka."""
    from likewise.cli.explained_table import open_input, write_explained
    from likewise.cli.input_batches import given_fields, request_batches
    from likewise.model.folder import Model, find_model
    from likewise.model.labels import with_fields_of
    from likewise.model.manifest import Manifest

    reading = with_fields_of(reading, Manifest.read(find_model(model)).config)
    defaults: dict[str, Any] = {"style": style, "about": about, "fields": given_fields(field)}
    table = open_input(texts, file, out, as_json, reading)
    batches = iter(()) if table else request_batches(texts, file, reading, with_cells=True)

    from likewise.cli.every_core import explain_all
    from likewise.cli.terminal.render import show, write
    from likewise.core.messages import Rejection
    from likewise.core.payloads import to_payload
    from likewise.model.catalogue import read_explanation

    named = {name: value for name, value in (("ranking", ranking), ("wording", wording)) if value}
    loaded = Model(find_model(model), read_explanation(config) | named)
    if about and not any(label == about or label.endswith(f".{about}") for label in loaded.labels):
        raise LikewiseError(f"The model has no label {about!r}. Its labels are: {', '.join(loaded.labels)}.")
    if table:
        return write_explained(table, loaded, out, **defaults)
    payloads = ([to_payload(request, **defaults) for request in batch] for batch in batches)
    finish, rejected = _as_line if as_json else _as_it_is, 0
    for result in explain_all(loaded, payloads, finish):
        if isinstance(result, bytes):
            write(result)
        else:
            show(result, as_json)
        rejected += isinstance(result, Rejection)
    if rejected and (file or as_json):
        log.warning("Requests rejected: %d", rejected)
    elif rejected:
        raise typer.Exit(2)
    return None


def _as_it_is(result: "Result") -> "Result | bytes":
    return result


def _as_line(result: "Result") -> "Result | bytes":
    """A rejection stays as it is, to be counted."""
    from likewise.cli.terminal.render import json_line
    from likewise.core.messages import Rejection

    return result if isinstance(result, Rejection) else json_line(result)
