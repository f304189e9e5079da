"""The benchmarks take hours, so nothing runs them. But they must keep up with the names that they use."""

import subprocess
import sys

from tests.support import ROOT


def test_every_benchmark_can_be_imported():
    files = sorted(path.relative_to(ROOT).with_suffix("") for path in ROOT.glob("benchmarks/**/[!_]*.py"))
    program = "\n".join(f"import {'.'.join(path.parts)}" for path in files)
    assert "benchmarks.speed.kernel" in program
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
