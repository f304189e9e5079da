"""`likewise up`."""

import os
from pathlib import Path
from typing import Annotated

import typer


def up(
    models: Annotated[
        list[Path] | None,
        typer.Option(
            "--model",
            metavar="DIR",
            help="A model folder or a model store to serve. Repeat it for several: the first answers "
            "requests that name none. Default: the two starter models.",
        ),
    ] = None,
    kafka_port: Annotated[int, typer.Option(min=1, max=65535, help="Kafka's port.")] = 9092,
    port: Annotated[
        int, typer.Option(min=1, max=65535, help="The gateway's port, for the console and the API.")
    ] = 8470,
    state: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="The folder for Kafka's data, the audit trail and the logs. "
            "Default: your user's state folder.",
        ),
    ] = None,
    scale: Annotated[
        list[str] | None,
        typer.Option(metavar="SERVICE=N", help="Run several workers of a service, as in kernel=2."),
    ] = None,
    teaching: Annotated[
        bool,
        typer.Option("--teaching", help="Let the console and the API change the models in the store."),
    ] = False,
) -> None:
    """Run Kafka, Redis and the services on this machine, until Ctrl-C."""
    import platformdirs

    from likewise.cli.stack.supervisor import run_stack
    from likewise.model.folder import STARTERS, find_model

    if teaching:
        os.environ["LIKEWISE_TEACHING"] = "true"  # which the services inherit
    run_stack(
        list(map(find_model, models or [STARTERS])),
        kafka_port,
        port,
        state or platformdirs.user_state_path("likewise"),
        scale or [],
    )
