"""`likewise download`."""

import logging
from typing import Annotated

import typer

log = logging.getLogger(__name__)


def download(
    stack: Annotated[
        bool, typer.Option("--stack", help="Also download Kafka, Redis and Java for `likewise up`.")
    ] = False,
    language: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CODE", help="Also download what models of this language need. It can be repeated."
        ),
    ] = None,
) -> None:
    """Download the parser and the encoder for offline use."""
    from likewise.cli.stack import servers
    from likewise.core.settings import read_settings
    from likewise.data.languages import language_code
    from likewise.model.folder import DENSE_STARTER, STARTER, Model
    from likewise.pipeline.pipeline import Pipeline
    from likewise.text import multilingual
    from likewise.text.downloads import FLAT, encoder_files, parser_folder, parser_for

    print(f"parser: {parser_folder()}")
    print(f"encoder: {encoder_files(read_settings().encoder_dir)[1].parent}")
    for code in set(map(language_code, language or ())) - {"en"}:
        if (parser := parser_for(code)) != FLAT:
            print(f"parser ({code}): {parser_folder(parser)}")
        print(f"encoder ({code}): {multilingual.encoder_files()[1].parent}")
    if stack:
        print(f"java: {servers.java()}\nkafka: {servers.kafka_jars()}\nredis: {servers.redis_server()}")
    log.info("Compiling the kernels")
    for starter in (STARTER, DENSE_STARTER):
        list(Pipeline(Model(starter), read_settings()).explain([[b"Is everything in place?"]]))
