"""Options that several commands share."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from likewise.errors import LikewiseError

Texts = Annotated[
    list[str] | None,
    typer.Argument(metavar="[TEXT]...", help="Texts, or requests as JSON objects.", show_default=False),
]
Input = Annotated[
    Path | None, typer.Option("--input", metavar="FILE", help="One request a line; - for standard input.")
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
    Path, typer.Argument(help="Labelled examples: .csv, .tsv, .jsonl, .label, or HuRIC's folder.")
]
Bootstrap = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Kafka; else LIKEWISE_KAFKA_BOOTSTRAP or 127.0.0.1:9092."),
]


def requests(texts: list[str] | None, file: Path | None) -> Iterator[bytes]:
    """The arguments, then the file's lines. A missing file is noticed before anything is done."""
    import itertools

    from likewise.data.text import request_lines

    if not texts and file is None:
        raise LikewiseError("Give a text, or a file with --input (- for standard input).")
    given = [text.encode(errors="surrogateescape") for text in texts or []]
    if file is None:
        return iter(given)
    try:
        lines = open(sys.stdin.fileno(), "rb", closefd=False) if str(file) == "-" else file.open("rb")  # noqa: SIM115
    except OSError as error:
        raise LikewiseError(f"Cannot read {file}: {error.strerror}.") from None
    return itertools.chain(given, request_lines(lines))
