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
    from likewise.cli.figures import show_evaluation
    from likewise.core.progress import Progress
    from likewise.data.labelled import read_labelled
    from likewise.evaluation import evaluate
    from likewise.evaluation.report import Report
    from likewise.model.folder import Model, find_model
    from likewise.model.labels import reading_for

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise LikewiseError(f"The report is a web page, so {report} should end in .html.")
    loaded = Model(find_model(model))
    labelled = read_labelled(data, reading := reading_for(loaded.config, reading))
    labelled.warn(reading)
    page = Report(loaded, labelled.private)
    figures = evaluate.evaluate(loaded, labelled.examples, Progress(), page.add)
    if report:
        page.write(report, figures)
        log.info("Wrote %s", report)
    if as_json:
        print(json.dumps(figures))
    else:
        show_evaluation(figures)
