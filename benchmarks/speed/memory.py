"""Each service's peak memory on Linux, in a new environment without extras, as the image has."""

import asyncio
import subprocess
import tempfile
import venv
from pathlib import Path

from benchmarks.common import header, longest_text, row
from benchmarks.speed.broker import BANKING, PRESETS, tickets
from benchmarks.speed.questions import Models
from likewise import Client, Decision
from likewise.model.folder import Model
from tests.streaming.stack import SERVICES, Stack
from tests.support import ROOT


def installed(folder: Path) -> Path:
    """Its Python."""
    venv.create(folder, with_pip=True)
    install = "-m", "pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", ROOT
    subprocess.run([python := folder / "bin/python", *install], check=True)
    return python


async def peaks(stack: Stack, model: Model) -> list[int]:
    """Resident MB, after a thousand short texts and eight of the greatest length."""
    async with Client(stack.bootstrap) as client:
        await client.explain(tickets()[0])
        results = await client.explain([longest_text(model.config.scope.characters)] * 8, timeout=120)
    assert all(isinstance(result, Decision) for result in results)
    reports = (Path(f"/proc/{stack.child(f'likewise_{name}').pid}/status").read_text() for name in SERVICES)
    return [round(int(report.split("VmHWM:")[1].split()[0]) * 1.024e-3) for report in reports]


def measure(python: Path, folder: Path) -> list[int]:
    with tempfile.TemporaryDirectory() as state:
        stack = Stack(Path(state), folder)
        stack.command[0] = python
        with stack:
            return asyncio.run(peaks(stack, Model(folder)))


def main(models: Models) -> None:
    folders = {preset: models(preset, BANKING) for preset in PRESETS}
    folders["sparse --language de"] = models("sparse", "xsid/de-train.csv", "--language=de")
    with tempfile.TemporaryDirectory() as scratch:
        python = installed(Path(scratch))
        header("Peak MB", *SERVICES)
        for name, folder in folders.items():
            measure(python, folder)  # at its first start, numba compiles the code that it then keeps
            row(f"`{name}`", *measure(python, folder))
