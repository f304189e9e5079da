"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Texts = Annotated[
    list[str] | None,
    typer.Argument(metavar="[TEXT]...", help="Texts, or requests as JSON objects.", show_default=False),
]
Input = Annotated[
    Path | None,
    typer.Option(
        "--input",
        metavar="FILE",
        help="A table, or a file with one request on each line. Use - for standard input.",
    ),
]
StyleOption = Annotated[
    Literal["basic", "multiplicative", "contrastive"] | None,
    typer.Option("--style", help="The style of the explanation, for requests that name none."),
]
About = Annotated[
    str | None, typer.Option(metavar="LABEL", help="Explain why this label was chosen, or why it was not.")
]
LanguageOption = Annotated[
    str | None,
    typer.Option(
        metavar="CODE", help="The texts' language: en (the default), de, zh, ..., or multi for a mix."
    ),
]
Fields = Annotated[
    list[str] | None,
    typer.Option("--field", metavar="NAME=VALUE", help="A field of the texts; repeat it for several."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, with one result on each line.")]
ModelFolder = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="DIR",
        help="A model folder, or a starter model: questions (the default) or questions-dense.",
    ),
]
DATA_HELP = (
    "Labelled examples: CSV, TSV, xlsx, JSON, Rasa, fastText, mail or a folder, or a list of labels. "
    "A later file's label overrides an earlier one's."
)
Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help=DATA_HELP)]
Bootstrap = Annotated[
    str | None,
    typer.Option(
        metavar="HOST:PORT", help="Kafka's address. Default: LIKEWISE_KAFKA_BOOTSTRAP, or 127.0.0.1:9092."
    ),
]
MaskPatterns = Annotated[
    list[str] | None,
    typer.Option("--mask-pattern", metavar="REGEX", help="Also mask what matches this. It can be repeated."),
]
MaskExempt = Annotated[
    list[str] | None,
    typer.Option("--mask-exempt", metavar="WORD", help="Never mask this word or phrase. It can be repeated."),
]
DiscardLessons = Annotated[
    bool,
    typer.Option("--discard-lessons", help="Drop what was taught to, or withdrawn from, the model replaced."),
]
UnlabelledFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Texts without labels. They are learned from, but never stored or quoted."
    ),
]
