"""Accuracy on UIUC's six classes, the cost of training, and the last preset's explanations."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

from common import SEEDS, data, header, percentages, rankings_table, row

LIKEWISE = [sys.executable, "-m", "likewise"]


def train(preset: str, seed: int, out: str) -> tuple[float, float]:
    """Seconds, and peak memory in GB."""
    command = [*LIKEWISE, "train", str(data("trec/train_5500.label")), f"--out={out}", f"--preset={preset}"]
    start = time.monotonic()
    process = subprocess.Popen([*command, f"--seed={seed}"], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("Training failed.")
    return time.monotonic() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def evaluate(*model: str) -> Any:
    command = [*LIKEWISE, "evaluate", str(data("trec/TREC_10.label")), "--json", *model]
    return json.loads(subprocess.check_output(command))


def main() -> None:
    header("Model", "Accuracy (seeds)", "Longest training", "Peak memory")
    for preset in sys.argv[1:] or ("paper", "accurate"):
        runs = []
        for seed in SEEDS:
            with tempfile.TemporaryDirectory() as out:
                runs.append((*train(preset, seed, out), evaluate("--model", out)))
        seconds, memory, figures = zip(*runs, strict=True)
        accuracies = [run["accuracy"] for run in figures]
        row(preset, percentages(accuracies), f"{max(seconds):.0f} s", f"{max(memory):.1f} GB")
    row("starter", f"{100 * evaluate()['accuracy']:.1f}", "", "")
    rankings_table(figures)


if __name__ == "__main__":
    main()
