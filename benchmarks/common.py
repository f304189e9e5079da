"""What the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from likewise.core.messages import MAX_CHARACTERS
from likewise.core.settings import read_settings

CORES = read_settings().cores
SEEDS = (0, 1, 2)
LIKEWISE = [sys.executable, "-m", "likewise"]

os.environ.setdefault("LIKEWISE_TRAINING_CACHE_MB", "0")  # or a second run would seem quick


def data(name: str) -> Path:
    folder = os.environ.get("LIKEWISE_DATA_DIR")
    if not folder or not (Path(folder) / name).exists():
        sys.exit(f"Set LIKEWISE_DATA_DIR to a folder that holds {name}. See docs/reference/benchmarks.md.")
    return Path(folder) / name


def longest_text(characters: int = MAX_CHARACTERS) -> str:
    """Codes such as w017, which take several word pieces each. No two are the same."""
    return " ".join(f"{'wxyz'[number // 1_000]}{number % 1_000:03}" for number in range(characters // 5))


def cost(*arguments: str | Path) -> tuple[float, float]:
    """A command's seconds, and its peak memory in GB."""
    start = time.monotonic()
    process = subprocess.Popen([*LIKEWISE, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"likewise {arguments[0]} failed.")
    return time.monotonic() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def percentages(shares: Sequence[float]) -> str:
    """The mean, and each run."""
    return f"{100 * statistics.mean(shares):.1f} ({', '.join(f'{100 * share:.1f}' for share in shares)})"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def rankings_table(runs: Sequence[dict[str, Any]]) -> None:
    """The explanation measures of `likewise evaluate`, as means over `runs`."""
    header("Ranking", "Agreement", "Drop", "Drop, first", "Unexplained", "Relevance share", "Distinct")
    formats = {
        "agreement": ".1%",
        "drop": ".2f",
        "drop_first": ".2f",
        "unexplained": ".1%",
        "relevance_share": ".1%",
        "distinct_landmarks": ".0f",
    }
    for name in runs[0]["rankings"]:
        means = {key: statistics.mean(run["rankings"][name][key] for run in runs) for key in formats}
        row(name, *(format(means[key], spec) for key, spec in formats.items()))
