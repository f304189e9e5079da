"""`likewise evaluate`."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.file_options import with_reading
from likewise.cli.options import Data, Json, ModelFolder
from likewise.core.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.reading import Reading


log = logging.getLogger(__name__)


@with_reading()
def evaluate(
    reading: "Reading",
    data: Data,
    model: ModelFolder = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write an HTML report, such as report.html.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure a model's accuracy and its explanations on labelled examples."""
    from likewise.cli.terminal.figures import show_commands, show_evaluation
    from likewise.core.progress import Progress
    from likewise.core.settings import read_settings
    from likewise.data.labelled import read_labelled
    from likewise.evaluation import evaluate
    from likewise.evaluation.commands import Tally
    from likewise.evaluation.report import Report
    from likewise.model.folder import Model, find_model
    from likewise.model.labels import reading_for

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise LikewiseError(f"The report is a web page, so {report} should end in .html.")
    loaded = Model(find_model(model))
    labelled = read_labelled(data, reading := reading_for(loaded.config, reading))
    labelled.warn(reading)
    if loaded.task == "commands":
        if report:
            raise LikewiseError("There is no report for a model of commands. Leave --report out.")
        (tally := Tally()).add_model(loaded, labelled.examples, read_settings(), Progress())
        figures = {"model": loaded.ref.model_dump()} | tally.figures()
        return print(json.dumps(figures)) if as_json else show_commands(figures)
    page = Report(loaded, labelled.private, read_settings())
    figures = evaluate.evaluate(loaded, labelled.examples, read_settings(), Progress(), page.add)
    if report:
        page.write(report, figures)
        log.info("Wrote %s", report)
    return print(json.dumps(figures)) if as_json else show_evaluation(figures)
