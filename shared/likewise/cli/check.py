"""`likewise check`."""

import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from likewise.cli.file_options import with_reading
from likewise.cli.listing import landmark_json, listed, named
from likewise.cli.options import DATA_HELP, Json, LanguageOption
from likewise.cli.stores import ModelInStore, open_model
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.example import Example
    from likewise.data.reading import Reading
    from likewise.model.folder import Model

SHOWN_DETAILS = 20
SEARCHED_CHARACTERS = 200_000  # for names. Of more, an even sample is searched

Report: TypeAlias = tuple[dict[str, Any], list[str]]  # as JSON, and as paragraphs


@with_reading()
def check(
    reading: "Reading",
    data: Annotated[list[Path] | None, typer.Argument(metavar="[DATA]...", help=DATA_HELP)] = None,
    model: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="List this sparse model's examples that their neighbours outvote."),
    ] = None,
    store: ModelInStore = None,
    language: LanguageOption = None,
    as_json: Json = False,
) -> None:
    """Summarise labelled data and suggest fixes for its problems, or find a model's mislabelled examples."""
    if not (data or model):
        raise LikewiseError("Name the files of labelled examples to check, or a model with --model.")
    from likewise.model.labels import reading_for

    if loaded := open_model(model, store) if model or store else None:
        reading, language = reading_for(loaded.config, reading), language or loaded.config.language
    figures, parts = _of_data(data, reading, language) if data else ({}, [])
    own_figures, own_parts = _of_model(loaded) if loaded else ({}, [])
    if as_json:
        print(json.dumps(figures | own_figures))
    else:
        print(printable("\n\n".join(parts + own_parts), keep_lines=True))


def _of_data(data: list[Path], reading: "Reading", language: str | None) -> Report:
    from likewise.data import checks
    from likewise.data.labelled import read_labelled
    from likewise.data.languages import language_code
    from likewise.data.masking import mask

    labelled, code = read_labelled(data, reading), language_code(language or "en")
    examples, findings = labelled.examples, checks.check(labelled, reading, code)
    counts = dict(checks.count_labels(examples).most_common())
    unquotable = sum(not example.quotable for example in examples)
    personal = sum(mask(example.text) != example.text for example in examples)
    figures = {"examples": len(examples), "labels": counts, "unquotable": unquotable, "personal": personal}
    parts = [f"{len(examples):,} examples with {len(counts):,} labels\n{checks.describe_counts(examples)}"]
    parts.append(checks.describe_sample(examples))
    if unquotable:
        parts.append(f"Examples that will be learned from, but never quoted: {unquotable:,}")
    if personal:
        parts.append(f"Examples with an e-mail address or a long number, masked in landmarks: {personal:,}")
    names, advice = _of_names([example for example in examples if example.quotable], code)
    parts += advice + ([finding.describe(SHOWN_DETAILS) for finding in findings] or ["Nothing looks wrong."])
    more = {"samples": checks.sample_of(examples), "findings": list(map(dataclasses.asdict, findings))}
    return figures | names | more, parts


def _of_names(examples: "list[Example]", language: str) -> Report:
    from likewise.data.example import list_places
    from likewise.language.downloads import parser_for
    from likewise.language.names import find_names

    sample = examples[:: math.ceil(sum(len(one.text) for one in examples) / SEARCHED_CHARACTERS) or 1]
    try:
        found = find_names(parser_for(language), [one.text for one in sample])
    except LikewiseError:
        return {"names": None}, ["People's names were not looked for, since no entity recogniser is at hand."]
    places = [one.place for one, names in zip(sample, found, strict=True) if names]
    among = f" of a sample of {len(sample):,}" * (len(sample) < len(examples))
    advice = (
        f"Examples that seem to hold a person's name: {len(places):,}{among} ({list_places(places)})\n"
        "Explanations may quote them to other people. To mask the names, train with --mask-names."
    )
    return {"names": len(places)}, [advice] * bool(places)


def _of_model(model: "Model") -> Report:
    from likewise.teaching.mislabels import suspects

    found, records = suspects(model), model.landmarks
    rows = [one._asdict() | landmark_json(records[one.landmark]) for one in found]
    lines = (
        f"{named(records[one.landmark])}\n  voted {one.voted}, like {named(records[one.nearest])}"
        for one in found
    )
    title = "Examples that their neighbours outvote, the likeliest mislabels first"
    parts = [*listed(title, lines, SHOWN_DETAILS)] or ["No example is outvoted by its neighbours."]
    return {"outvoted": rows}, parts + ["--json lists them all."] * (len(found) > SHOWN_DETAILS)
