"""A child's output, in a file that is rotated while the child runs."""

import logging
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import IO

LOG_BYTES = 10_000_000


def copy_lines(output: IO[bytes], path: Path) -> None:
    """Until `output` ends. A full NAME.log becomes NAME.old.log, between two lines."""
    # Latin-1 passes every byte through. On a full disk the handler reports and goes on, so no child blocks.
    file = RotatingFileHandler(path, maxBytes=LOG_BYTES, backupCount=1, encoding="latin-1", delay=True)
    file.terminator, file.namer = "", lambda _: str(path.with_suffix(".old.log"))
    with output, closing(file):
        for line in output:
            file.handle(logging.makeLogRecord({"msg": line.decode("latin-1")}))
