"""What the benchmarks share."""

import os
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

SEEDS = (0, 1, 2)


def data(name: str) -> Path:
    folder = os.environ.get("LIKEWISE_DATA_DIR")
    if not folder or not (Path(folder) / name).exists():
        sys.exit(f"Set LIKEWISE_DATA_DIR to a folder that holds {name}. See docs/benchmarks.md.")
    return Path(folder) / name


def percentages(shares: Sequence[float]) -> str:
    """The mean, and each run."""
    return f"{100 * statistics.mean(shares):.1f} ({', '.join(f'{100 * share:.1f}' for share in shares)})"


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
