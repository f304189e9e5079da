"""What `sparse-fast` costs to train, how accurate it is, and how far its parses agree with spaCy's.

python -m benchmarks.student [--models DIR]
"""

import argparse
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import cost, data, header, row
from likewise.core.progress import Progress
from likewise.core.settings import Settings, read_settings
from likewise.data.labelled import read_examples
from likewise.evaluation.evaluate import evaluate
from likewise.model.folder import Model
from likewise.model.language import language_of
from likewise.text.language import Language
from likewise.text.parse import ROOT, Parse

SOURCES = ("trec/train_5500.label", "trec/TREC_10.label"), ("banking77/train.csv", "banking77/test.csv")


def agreement(model: Model, texts: Sequence[str]) -> list[float]:
    """The shares of spaCy's words with the same head, head and relation, and tag. A missing one is wrong."""

    def by_start(parse: Parse) -> dict[int, tuple[int, str, str]]:
        words = parse.words
        return {w.start: (ROOT if w.head == ROOT else words[w.head].start, w.relation, w.tag) for w in words}

    settings, inputs, rows = read_settings(), [(text, None) for text in texts], []
    languages = Language.default(settings.encoder_dir, settings.cores), language_of(model, settings)
    for taught, own in zip(*(map(by_start, one.parser.parse(inputs)) for one in languages), strict=True):
        for start, expected in taught.items():
            found = own.get(start, (None,) * 3)
            rows.append((found[0] == expected[0], found[:2] == expected[:2], found[2] == expected[2]))
    return [statistics.mean(column) for column in zip(*rows, strict=True)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="keep the models here, as benchmarks.speed names them")
    kept = parser.parse_args().models
    header("Data", "Training, s", "Memory", "Accuracy", "Same head", "and relation", "Same tag")
    with tempfile.TemporaryDirectory() as scratch:
        for training, testing in SOURCES:
            out = Path(kept or scratch, f"{Path(training).parent}-sparse-fast")
            seconds, memory = cost("train", data(training), "--preset", "sparse-fast", "--out", out)
            model, test = Model(out), read_examples(data(testing))
            run = evaluate(model, test, Settings(), Progress(shown=False))
            shares = run["accuracy"], *agreement(model, [one.text for one in test])
            row(
                Path(training).parent,
                f"{seconds:.0f}",
                f"{memory:.1f} GB",
                *(f"{100 * one:.1f}" for one in shares),
            )
