"""The `likewise` command. Each command imports what it needs when it runs, so that --help is quick."""

import logging
import os
import sys
from typing import Annotated

import typer

from likewise.cli import (
    calibrate,
    check,
    compare,
    console,
    download,
    evaluate,
    explain,
    forget,
    labelling,
    landmarks,
    models,
    rejected,
    retrain,
    send,
    status,
    study,
    teach,
    train,
    up,
    watch,
    withdraw,
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    explain.explain,
    check.check,
    train.train,
    retrain.retrain,
    labelling.suggest,
    labelling.discover,
    calibrate.calibrate,
    teach.teach,
    withdraw.withdraw,
    forget.forget,
    evaluate.evaluate,
    compare.compare,
    landmarks.landmarks,
    up.up,
    console.console,
    send.send,
    watch.watch,
    status.status,
    rejected.rejected,
    download.download,
):
    app.command()(command)
app.add_typer(models.app, name="models")
app.add_typer(study.app, name="study")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"likewise {version('likewise')}")
        raise typer.Exit


@app.callback()
def _likewise(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Classify texts, and explain each decision by analogy with labelled examples."""


def main() -> None:
    from likewise.core.startup import collect_garbage_rarely

    collect_garbage_rarely()
    # numpy reads it when it is imported. Otherwise its threads spin for a long while after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    run(sys.argv[1:])


def run(arguments: list[str]) -> None:
    """Carry out a command, and exit with its status."""
    from likewise.core.errors import LikewiseError
    from likewise.core.terminal import SafeFormatter, printable

    handler = logging.StreamHandler()
    handler.setFormatter(SafeFormatter())
    logging.getLogger("likewise").addHandler(handler)
    logging.getLogger("likewise").setLevel(logging.INFO)
    logging.getLogger("aiokafka").addHandler(logging.NullHandler())  # its errors reach the user as ours
    try:
        app(arguments, prog_name="likewise")
    except (LikewiseError, OSError) as error:
        print(f"Error: {printable(str(error), keep_lines=True)}", file=sys.stderr)
        sys.exit(2)
