"""`likewise suggest` and `likewise discover`."""

import importlib.util
import logging
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.file_options import FOR_TEXTS, with_reading
from likewise.cli.options import LanguageOption
from likewise.cli.stores import ModelInStore, StateFolder, find_store, find_trail, open_model
from likewise.cli.terminal.listing import quoted
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.data.reading import Reading
    from likewise.data.unlabelled import Text
    from likewise.labelling.discover import Discovery
    from likewise.model.folder import Model

log = logging.getLogger(__name__)

READING = (*FOR_TEXTS, "private_column", "quotable_column")
MOST_TEXTS = 20_000  # of a larger pile, a sample is enough to find what is typical
MOST_ARRIVALS = 100_000
SHOWN_GROUPS, SHOWN_TEXTS = 15, 3
TIMES = ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"]

ModelOrName = Annotated[
    Path | None, typer.Option("--model", metavar="DIR|NAME", help="A model folder or, with a store, a name.")
]


@with_reading(*READING)
def suggest(
    reading: "Reading",
    file: Annotated[Path, typer.Option("--input", metavar="FILE", help="The unlabelled texts.")],
    out: Annotated[
        Path, typer.Option(metavar="TABLE", help="The table to fill in: .csv, .tsv, .xlsx or .jsonl.")
    ],
    count: Annotated[int, typer.Option(min=1, help="How many texts to pick.")] = 100,
    model: ModelOrName = None,
    store: ModelInStore = None,
    language: LanguageOption = None,
    state: StateFolder = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the table in --out.")] = False,
) -> None:
    """Pick the texts that are most worth labelling, beyond what a model already knows."""
    _require_extra()
    import random

    from likewise.core.progress import Progress
    from likewise.core.settings import read_settings
    from likewise.data.languages import language_code
    from likewise.data.unlabelled import read_unlabelled
    from likewise.data.writing import check_table_name, write_table
    from likewise.labelling.suggest import most_telling
    from likewise.labelling.vectors import known_to, sentence_vectors
    from likewise.model.language import language_of
    from likewise.privacy.origins import text_hash, text_key
    from likewise.text.language import Language

    check_table_name(out)
    if out.exists() and not force:  # it may hold a day's labelling
        raise LikewiseError(f"{out} exists. Choose another name, or replace it with --force.")
    settings, progress = read_settings(), Progress()
    known, loaded = None, open_model(model, store) if model or store else None
    shown = _shown(read_unlabelled(file, reading), loaded, store, state)
    texts = [*{text_key(one.text): one for one in shown}.values()]
    if loaded:
        known, own = known_to(loaded), language_of(loaded, settings)
        labelled = {origin.exact for one in loaded.landmarks for origin in one.origins}
        texts = [one for one in texts if text_hash(one.text) not in labelled]
    else:
        own = Language.default(settings.encoder_dir, settings.cores, True, language_code(language or "en"))
    if not texts:
        raise LikewiseError("Every text is private, forgotten or labelled already.")
    texts = random.Random(0).sample(texts, min(len(texts), max(MOST_TEXTS, count)))
    vectors = sentence_vectors([one.text for one in texts], own, progress)
    progress.say("Choosing")
    chosen = [texts[i] for i in most_telling(vectors, count, known)]
    header = ["text", "label", *["id"] * any(one.id for one in chosen)]
    write_table(out, header, ([one.text, "", one.id][: len(header)] for one in chosen))
    print(
        printable(f"Wrote {out}: {len(chosen):,} texts, the most telling first. ")
        + "Fill in their labels, with (none) where none fits, and give the table to `train` or `teach`."
    )


@with_reading(*READING)
def discover(
    reading: "Reading",
    model: ModelOrName,
    file: Annotated[
        Path | None,
        typer.Option(
            "--input", metavar="FILE", help="Texts in the order of arrival. Default: the audit trail."
        ),
    ] = None,
    store: ModelInStore = None,
    state: StateFolder = None,
    since: Annotated[datetime | None, typer.Option(formats=TIMES, help="Of the audit trail, in UTC.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=TIMES, help="Exclusive.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with all of each group's texts.")
    ] = False,
) -> None:
    """Find groups of texts that a model's examples do not cover, and labels that should be one."""
    _require_extra()
    from likewise.audit.traffic import unreviewed
    from likewise.core.progress import Progress
    from likewise.core.settings import read_settings
    from likewise.data.unlabelled import Text, read_unlabelled
    from likewise.labelling import discover
    from likewise.labelling.vectors import require_sparse_labels, sentence_vectors
    from likewise.model.language import language_of

    require_sparse_labels(loaded := open_model(model, store))
    if file and (since or until):
        raise LikewiseError("--since and --until are for the audit trail, and not for --input.")
    if file:
        given = read_unlabelled(file, reading)
    elif trail := find_trail(state, find_store(store) if store else None):
        given = [Text(one.text) for one in unreviewed(trail, loaded.ref.name, MOST_ARRIVALS, since, until)]
    else:
        raise LikewiseError("There is no audit trail here. Name it with --state, or give --input.")
    if not (texts := [one.text for one in _shown(given, loaded, store, state)]):
        raise LikewiseError(f"There is no unlabelled text for {loaded.ref.name!r} to group.")
    vectors = sentence_vectors(texts, language_of(loaded, read_settings()), progress := Progress())
    progress.say("Grouping")
    found = discover.discover(texts, vectors, loaded)
    print(found.model_dump_json() if as_json else printable(_described(found, len(texts)), keep_lines=True))


def _require_extra() -> None:
    if not importlib.util.find_spec("sklearn"):
        raise LikewiseError("This needs scikit-learn. In Likewise's checkout: pip install '.[labelling]'")


def _shown(
    texts: "list[Text]", model: "Model | None", store: Path | None, state: Path | None
) -> "list[Text]":
    """Without those that are private or forgotten, which must not reach a table or a screen."""
    from likewise.audit.local import local_marks
    from likewise.core.settings import read_settings
    from likewise.model.lessons import lessons_of
    from likewise.privacy.ledger import Forgotten

    marks, found = local_marks(read_settings(), state), find_store(store) if store else None
    if model:
        marks |= lessons_of(model).private
    if model and found:
        marks |= found.private(model.ref)
    forgotten = found.forgotten() if found else Forgotten()
    kept = [
        one for one in texts if not (one.is_private or one.text in marks or forgotten.bars(one.text, one.id))
    ]
    if len(kept) < len(texts):
        log.warning("Texts that are private or forgotten, and are left out: %d", len(texts) - len(kept))
    return kept


def _described(found: "Discovery", count: int) -> str:
    parts = [f"Groups that the examples do not cover, among {count:,} texts: {len(found.groups) or 'none'}"]
    for one in found.groups[:SHOWN_GROUPS]:
        texts = "".join(f"\n  {quoted(text)}" for text in one.texts[:SHOWN_TEXTS])
        parts.append(f"{one.name}: {one.size:,} texts, {one.trend}, nearest to {one.nearest}{texts}")
    parts += ["--json lists them all."] * (len(found.groups) > SHOWN_GROUPS)
    if pairs := "".join(f"\n  {' and '.join(one.labels)}" for one in found.overlaps):
        parts.append(f"Labels whose examples are so mixed that they should be one:{pairs}")
    return "\n\n".join(parts)
