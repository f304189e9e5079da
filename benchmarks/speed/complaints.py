"""What real complaints cost, which are some 200 words long: training on them, and deciding on unseen ones."""

import json
import os
import tempfile
from pathlib import Path

from benchmarks.common import cost, data, header, row
from benchmarks.speed.one_core import by_stage
from benchmarks.speed.questions import Models, one_thread
from likewise.core.messages import MAX_MESSAGE_CHARACTERS
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.model.folder import Model
from likewise.pipeline.pipeline import Pipeline

TEXT, LABEL = "Consumer complaint narrative", "Sub-product"
WARMING = 300  # training texts


def requests(file: Path, reading: Reading) -> list[str]:
    """As JSON, since a complaint may begin with a brace."""
    return [json.dumps({"text": one.text[:MAX_MESSAGE_CHARACTERS]}) for one in read_examples(file, reading)]


def main(_: Models) -> None:
    files, reading = (
        (data("cfpb/train.csv"), data("cfpb/test.csv")),
        Reading.of(text_column=TEXT, label_column=LABEL),
    )
    seen, unseen = (requests(file, reading) for file in files)
    with tempfile.TemporaryDirectory() as scratch:
        out, before = Path(scratch, "model"), os.times()
        seconds, memory = cost(
            "train", files[0], "--text-column", TEXT, "--label-column", LABEL, "--out", out
        )
        used = sum(os.times()[2:4]) - sum(before[2:4])
        with one_thread():
            by_stage(pipeline := Pipeline(Model(out), Settings()), seen[:WARMING])
            stages = by_stage(pipeline, unseen)[1]
    header("Training, s", "CPU-seconds", "Memory", "Texts a CPU-second", "Each stage's CPU ms a text")
    each = ", ".join(f"{1e3 * one:.2f}" for one in stages)
    row(f"{seconds:.0f}", f"{used:.0f}", f"{memory:.1f} GB", f"{1 / sum(stages):.1f}", each)
