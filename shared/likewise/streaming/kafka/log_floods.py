"""Keeping aiokafka's log short in an outage."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


class Unrepeated(logging.Filter):
    """While the broker is unreachable, aiokafka logs the same few errors many times a second."""

    def __init__(self) -> None:
        self._last: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka") or record.levelno < logging.WARNING:
            return True
        place = record.pathname, record.lineno
        if fresh := record.created - self._last.get(place, 0) > 10:
            self._last[place] = record.created
        return fresh


@contextmanager
def without_floods() -> Iterator[None]:
    """For a user's program, whose handlers are not ours to change. A logger's filter misses its children."""
    names = [name for name in logging.root.manager.loggerDict if name.partition(".")[0] == "aiokafka"]
    unrepeated = Unrepeated()
    for name in names:
        logging.getLogger(name).addFilter(unrepeated)
    try:
        yield
    finally:
        for name in names:
            logging.getLogger(name).removeFilter(unrepeated)
