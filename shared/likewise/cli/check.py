"""`likewise check`."""

import dataclasses
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from likewise.cli.file_options import with_reading
from likewise.cli.options import DATA_HELP, Json, LanguageOption, MaskExempt, MaskPatterns
from likewise.cli.stores import ModelInStore, hidden_in, open_model
from likewise.cli.terminal.listing import landmark_json, listed, named
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.reading import Reading
    from likewise.model.config import Config
    from likewise.model.folder import Model

SHOWN_DETAILS = 20
MASKED_CHARACTERS = 1_000_000  # of more, an even sample is masked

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
    mask_patterns: MaskPatterns = None,
    mask_exempt: MaskExempt = None,
    as_json: Json = False,
) -> None:
    """Summarise labelled data and suggest fixes for its problems, or find a model's mislabelled examples."""
    if not (data or model):
        raise LikewiseError("Name the files of labelled examples to check, or a model with --model.")
    from likewise.data.languages import language_code
    from likewise.model.labels import reading_for
    from likewise.model.presets import read_config

    if loaded := open_model(model, store) if model or store else None:
        reading, language = reading_for(loaded.config, reading), language or loaded.config.language
    config = read_config(
        language=language_code(language or "en"),
        mask_patterns=mask_patterns or (loaded and loaded.config.mask_patterns),
        mask_exempt=mask_exempt or (loaded and loaded.config.mask_exempt),
    )
    figures, parts = _of_data(data, reading, config) if data else ({}, [])
    own_figures, own_parts = _of_model(loaded, store) if loaded else ({}, [])
    if as_json:
        print(json.dumps(figures | own_figures))
    else:
        print(printable("\n\n".join(parts + own_parts), keep_lines=True))


def _of_data(data: list[Path], reading: "Reading", config: "Config") -> Report:
    from likewise.data import checks
    from likewise.data.labelled import read_labelled
    from likewise.data.parents import with_parents
    from likewise.model.redaction import Redactor
    from likewise.text.downloads import parser_for

    labelled = read_labelled(data, reading, language=config.language)
    with_parents(labelled.examples)  # which refuses what training would
    examples, findings = labelled.examples, checks.check(labelled, reading, config.language)
    counts = dict(checks.count_labels(examples).most_common())
    quotable = [example for example in examples if example.quotable]
    stride = math.ceil(sum(len(one.text) for one in quotable) / MASKED_CHARACTERS) or 1
    redactor = Redactor(config, parser_for(config.language), dict.fromkeys(one.text for one in examples))
    sample = redactor.examples(quotable[::stride])
    parts = [f"{checks.describe_size(examples, len(counts))}\n{checks.describe_counts(examples)}"]
    parts.append(checks.describe_sample(sample))
    if unquotable := len(examples) - len(quotable):
        parts.append(f"Examples that will be learned from, but never quoted: {unquotable:,}")
    parts.append(f"In a sample of {len(sample):,}:\n" * (stride > 1) + checks.describe_masking(sample))
    parts += [finding.describe(SHOWN_DETAILS) for finding in findings] or ["Nothing looks wrong."]
    return {
        "examples": len(examples),
        "labels": counts,
        "unquotable": unquotable,
        "searched": len(sample),
        "personal": len(checks.masked_ones(sample)),
        "names": checks.count_masks(sample)["[name]"],
        "samples": checks.sample_of(sample),
        "findings": list(map(dataclasses.asdict, findings)),
    }, parts


def _of_model(model: "Model", store: Path | None) -> Report:
    from likewise.core.settings import read_settings
    from likewise.teaching.mislabels import suspects

    found, hidden = suspects(model, read_settings()), hidden_in(model, store)
    records = {number: hidden.landmark(number) for one in found for number in (one.landmark, one.nearest)}
    rows = [one._asdict() | landmark_json(records[one.landmark]) for one in found]
    lines = (
        f"{named(records[one.landmark])}\n  voted {one.voted}, like {named(records[one.nearest])}"
        for one in found
    )
    title = "Examples that their neighbours outvote, the likeliest mislabels first"
    parts = [*listed(title, lines, SHOWN_DETAILS)] or ["No example is outvoted by its neighbours."]
    return {"outvoted": rows}, parts + ["--json lists them all."] * (len(found) > SHOWN_DETAILS)
