"""How long a command takes from start to end, with downloads and compiled code cached."""

import statistics
import tempfile
from pathlib import Path

from benchmarks.common import cost, header, row
from benchmarks.speed.questions import Models, one_thread, texts

RUNS = 5


def main(models: Models) -> None:
    commands = {
        "`likewise --help`": ("--help",),
        "`likewise explain`, the starter model": ("explain", "Where is Oslo?"),
    }
    header("Command", f"Seconds, median of {RUNS}")
    for name, arguments in commands.items():
        row(name, f"{statistics.median(cost(*arguments)[0] for _ in range(RUNS)):.2f}")
    header("`likewise explain --input`, 10,003 lines", "Seconds")
    with tempfile.TemporaryDirectory() as scratch:
        lines = (" ".join(text.split()) + "\n" for text in texts("banking77/train.csv"))
        (file := Path(scratch, "texts.txt")).write_text("".join(lines), encoding="utf-8")
        command = "explain", "--input", file, "--json", "--model", models("sparse-fast")
        with one_thread():
            row("One core", f"{cost(*command)[0]:.1f}")
        row("Every core", f"{cost(*command)[0]:.1f}")
