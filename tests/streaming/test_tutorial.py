import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.streaming.stack import Stack
from tests.support import ROOT

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("own stacks")]


def test_the_tutorials_commands_do_what_it_says(broker, tmp_path):
    blocks = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/guide/first-model.md").read_text(encoding="utf-8"), re.DOTALL
    )
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = []
    with ExitStack() as running:
        for command in "".join(blocks).splitlines():
            if command.startswith("likewise up --model"):  # on ports of its own
                stack = running.enter_context(Stack(tmp_path / "state", tmp_path / command.split()[-1]))
                env["LIKEWISE_KAFKA_BOOTSTRAP"] = stack.bootstrap
            else:
                printed.append(subprocess.check_output(command, shell=True, cwd=tmp_path, env=env, text=True))
    check, _, late, landmarks, _, _, vase, _, _, compare, _, mail, sent = printed
    assert "Rows with no label: 1" in check
    assert '"My package is a week late" is delivery' in late
    assert "Stop charging my card [number]" in landmarks
    assert "damaged vase" in vase
    assert "delivery -> returns" in compare
    assert '"I cannot remember my password" is account' in sent
    assert 'billing, since "I was charged twice in May' in mail
    assert all((tmp_path / name).stat().st_size for name in ("report.html", "explained.xlsx"))
