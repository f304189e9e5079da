"""A child process with a log file, a readiness check, and no life after its parent's."""

import asyncio
import os
import subprocess
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path

from likewise.cli.stack.children import dying_with_parent
from likewise.cli.stack.log_file import copy_lines
from likewise.core.errors import LikewiseError

START_SECONDS = 180


class Process:
    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        state: Path,
        is_ready: Callable[[], Awaitable[bool]],
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.name, self.log, self.is_ready = name, state / "logs" / f"{name}.log", is_ready
        self._command, self._environment = command, {**os.environ, **(environment or {})}
        self.started_at = 0.0
        self._child: subprocess.Popen[bytes] | None = None
        self._copier: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self._finish_log()
        self.log.touch()
        self._child = subprocess.Popen(
            self._command,
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C reaches only the parent, which stops its children in order
            preexec_fn=dying_with_parent(),
        )
        self._copier = threading.Thread(target=copy_lines, args=(self._child.stdout, self.log), daemon=True)
        self._copier.start()

    async def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not await self.is_ready():
            if not self.running or time.monotonic() > deadline:
                self._finish_log()
                ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-5:])
                raise LikewiseError(f"{self.name} did not start. The end of {self.log}:\n{ending}")
            await asyncio.sleep(0.2)

    async def stop(self, grace_seconds: float = 15) -> None:
        """Ask it to stop, and kill it if it has not within the time."""
        if self._child is None:
            return
        self._child.terminate()
        deadline = time.monotonic() + grace_seconds
        while self.running and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        self._child.kill()
        self._child.wait()
        self._finish_log()

    def _finish_log(self) -> None:
        """Wait for an ended child's last lines. Not for ever, since a child of its own may hold the pipe."""
        if self._copier:
            self._copier.join(5)
