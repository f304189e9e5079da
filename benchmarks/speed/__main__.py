"""Likewise's speed and memory, beside its peers'. Run it from the repository's root, on an idle machine.

python -m benchmarks.speed [PART]... [--models DIR]
"""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.common import cost, data
from benchmarks.speed.questions import TRAINING
from likewise.core.startup import collect_garbage_rarely

PARTS = (
    "one_core",
    "complaints",
    "kernel",
    "longest",
    "broker",
    "memory",
    "delivery",
    "workers",
    "storing",
    "commands",
)


def trained(folder: Path, preset: str, source: str = TRAINING, *options: str) -> Path:
    out = folder / f"{Path(source).parent}-{preset}{''.join(options)}"
    if not out.exists():
        seconds, memory = cost("train", data(source), "--preset", preset, "--out", out, *options)
        print(f"Trained {out.name} in {seconds:.0f} s and {memory:.1f} GB.", flush=True)
    return out


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    collect_garbage_rarely()  # as the commands and the services do
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or PARTS:
            module = importlib.import_module(f"benchmarks.speed.{part}")
            module.main(lambda *what: trained(arguments.models or Path(scratch), *what))
