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
    typer.Option("--input", metavar="FILE", help="A table, or one request a line; - for standard input."),
]
StyleOption = Annotated[
    Literal["basic", "multiplicative", "contrastive"] | None,
    typer.Option("--style", help="The explanatory model, for requests that name none."),
]
About = Annotated[str | None, typer.Option(metavar="LABEL", help="Say why, or why not, this label.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON, one line a result.")]
ModelFolder = Annotated[
    Path | None, typer.Option("--model", metavar="DIR", help="A model folder; else the starter model.")
]
Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...",
        help="Labelled examples: CSV, TSV, xlsx, JSON, Rasa, fastText, UIUC, KeLP or HuRIC. "
        "A later file's label overrides an earlier one's.",
    ),
]
Bootstrap = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Kafka; else LIKEWISE_KAFKA_BOOTSTRAP or 127.0.0.1:9092."),
]
