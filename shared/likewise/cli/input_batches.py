"""Requests from the command line, in batches of whatever has arrived."""

import itertools
import queue
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.payloads import BATCH, batched
from likewise.core.request_lines import request_lines
from likewise.data.reading import Reading
from likewise.data.requests import RequestTable, is_table


def given_fields(options: list[str] | None) -> dict[str, str] | None:
    if bare := [one for one in options or () if "=" not in one]:
        raise LikewiseError(f"--field needs NAME=VALUE, and {bare[0]!r} has no value.")
    return dict(one.split("=", 1) for one in options) if options else None


def request_batches(
    texts: list[str] | None, file: Path | None, reading: Reading, with_cells: bool = False
) -> Iterator[list[bytes]]:
    """The arguments, then the file's rows or lines. A missing file is noticed before anything is done."""
    if not texts and file is None:
        raise LikewiseError("Give a text, or a file with --input (- for standard input).")
    requests = iter([text.encode(errors="surrogateescape") for text in texts or []])
    if file is not None and is_table(file, reading):
        table = RequestTable(file, reading)
        requests = itertools.chain(requests, (table.payload(row, with_cells) for row in table))
    elif file is not None:
        piped = str(file) == "-"
        try:
            # Not sys.stdin itself, whose lock a waiting thread would hold against the interpreter's exit.
            lines = open(sys.stdin.fileno() if piped else file, "rb", closefd=not piped)  # noqa: SIM115
        except OSError as error:
            raise LikewiseError(f"Cannot read {file}: {error.strerror}.") from None
        name = "standard input" if piped else str(file)
        requests = itertools.chain(requests, request_lines(lines, name, reading.encoding))
    return batched(requests) if file is None else _as_they_arrive(requests)


def _as_they_arrive(requests: Iterator[bytes]) -> Iterator[list[bytes]]:
    """A slow pipe must not hold back the lines that it has given. While it is silent, batches are empty."""
    arrived: queue.Queue[bytes | Exception | None] = queue.Queue(4 * BATCH)

    def read() -> None:
        try:
            for request in requests:
                arrived.put(request)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        batch: list[bytes] = []
        while len(batch) < BATCH:
            try:
                item = arrived.get(timeout=0.005 if batch else 0.2)
            except queue.Empty:
                break
            if not isinstance(item, bytes):
                yield batch
                if item:
                    raise item
                return
            batch.append(item)
        yield batch
