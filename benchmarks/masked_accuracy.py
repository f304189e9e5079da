"""The accuracy of `sparse` with the default masking and without any."""

import argparse
import statistics
import tempfile
from pathlib import Path

import likewise
from benchmarks.common import SEEDS, data, header, percentages, row
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading

TASKS = {
    "uiuc6": ("trec/train_5500.label", "trec/TREC_10.label", Reading()),
    "newsgroups": (
        "newsgroups/train.csv",
        "newsgroups/test.csv",
        Reading(text_column=("subject", "body"), label_column="group"),
    ),
    "banking77": ("banking77/train.csv", "banking77/test.csv", Reading()),
}


def accuracy(train: list[Example], test: list[Example], mask: bool, seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        rows = [(one.text, one.label) for one in train]
        model = likewise.train(rows, Path(folder) / "model", mask=mask, seed=seed, progress=False)
        results = likewise.load(model).explain(one.text[:20_000] for one in test)
    pairs = zip(results, test, strict=True)
    return statistics.mean(getattr(result, "label", None) == one.label for result, one in pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    arguments = parser.parse_args()
    header("Task", "Masked", "Not masked")
    for name in arguments.tasks:
        *files, reading = TASKS[name]
        train, test = (read_examples(data(file), reading) for file in files)
        runs = [[accuracy(train, test, mask, seed) for seed in arguments.seeds] for mask in (True, False)]
        row(name, *map(percentages, runs))


if __name__ == "__main__":
    main()
