"""Training's time and memory and a text's time as the rows grow, and unlabelled piles.

The rows are Banking77's training texts, made distinct by a greeting and a closing.
"""

import itertools
import random
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import cost, data, header, row
from likewise import load
from likewise.data.labelled import read_examples
from likewise.data.writing import write_table

GREETINGS = ("", "Hi. ", "Hello, ", "Good morning. ")
CLOSINGS = ("", " Thanks.", " Please help.")


def distinct_rows() -> list[tuple[str, str]]:
    combinations = itertools.product(read_examples(data("banking77/train.csv")), GREETINGS, CLOSINGS)
    rows = [(greeting + example.text + closing, example.label) for example, greeting, closing in combinations]
    random.Random(0).shuffle(rows)
    return rows


def growth(scratch: Path, sizes: list[int]) -> None:
    rows = distinct_rows()
    header("Rows", "Seconds", "GB", "Landmarks", "CPU ms a text, in batches", "One at a time")
    for size in sizes:
        write_table(scratch / "rows.csv", ("text", "label"), rows[:size])
        seconds, memory = cost("train", scratch / "rows.csv", "--out", scratch / str(size))
        row(f"{size:,}", f"{seconds:.0f}", f"{memory:.1f}", *serving(scratch / str(size)))


def serving(folder: Path) -> tuple[str, str, str]:
    """The number of landmarks, and the time that a text takes."""
    classifier, milliseconds = load(folder), []
    texts = [example.text for example in read_examples(data("banking77/test.csv"))]
    classifier.explain(texts[2::6])
    for batches in ([texts[::6]], texts[1::6]):
        start = time.process_time()
        for batch in batches:
            classifier.explain(batch)
        milliseconds.append(f"{1e3 * (time.process_time() - start) / len(texts[::6]):.1f}")
    return f"{len(classifier.landmarks):,}", *milliseconds


def piles(scratch: Path, sizes: list[int]) -> None:
    rows, pile, model = distinct_rows(), scratch / "pile.csv", scratch / "model"
    cost("train", few := data("banking77/train-10.csv"), "--out", model)
    commands = {
        "suggest": ("--input", pile, "--model", model, "--out", scratch / "asked.csv", "--force"),
        "discover": ("--input", pile, "--model", model),
        "train": (few, "--unlabelled", pile, "--out", scratch / "new", "--force"),
    }
    header("Unlabelled texts", "Command", "Seconds", "GB")
    for size in sizes:
        write_table(pile, ("text",), (one[:1] for one in rows[:size]))
        for name, arguments in commands.items():
            seconds, memory = cost(name, *arguments)
            row(f"{size:,}", name, f"{seconds:.0f}", f"{memory:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:] == ["piles"]:
            piles(Path(folder), [10_000, 100_000])
        else:
            growth(Path(folder), [int(size) for size in sys.argv[1:]] or [10_000, 100_000])
