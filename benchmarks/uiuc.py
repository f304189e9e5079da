"""UIUC's six classes through the command line: accuracy, cost, and the last preset's explanations."""

import json
import subprocess
import sys
import tempfile
from typing import Any

from benchmarks.common import (
    LIKEWISE,
    SEEDS,
    cost,
    data,
    header,
    longest_text,
    percentages,
    rankings_table,
    row,
)


def evaluate(*model: str) -> Any:
    command = [*LIKEWISE, "evaluate", str(data("trec/TREC_10.label")), "--json", *model]
    return json.loads(subprocess.check_output(command))


def worst(costs: list[tuple[float, float]]) -> str:
    seconds, memory = map(max, zip(*costs, strict=True))
    return f"{seconds:.0f} s, {memory:.1f} GB"


def main() -> None:
    header("Model", "Accuracy (seeds)", "Training", "`explain` of the longest text")
    for preset in sys.argv[1:] or ("paper", "accurate", "sparse"):
        trainings, explanations, figures = [], [], []
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as out:
                options = (f"--out={out}", f"--preset={preset}", f"--seed={seed}")
                trainings.append(cost("train", str(data("trec/train_5500.label")), *options))
                explanations.append(cost("explain", longest_text(), "--model", out))
                figures.append(evaluate("--model", out))
        row(preset, percentages([run["accuracy"] for run in figures]), worst(trainings), worst(explanations))
    for starter in ("questions", "questions-dense"):
        row(f"the starter {starter}", f"{100 * evaluate('--model', starter)['accuracy']:.1f}", "", "")
    rankings_table(figures)


if __name__ == "__main__":
    main()
