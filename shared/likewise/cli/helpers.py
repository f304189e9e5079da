"""Processes that help a command, and end with it."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager

from likewise.core.errors import LikewiseError


@contextmanager
def helpers(count: int, start: Callable[[], None]) -> Iterator[ProcessPoolExecutor]:
    """Each helper first calls `start`."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin, (start,))
    try:
        yield pool
    except BrokenExecutor:
        raise LikewiseError(
            "A helper process died, perhaps for lack of memory. Set LIKEWISE_THREADS to use fewer."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(start: Callable[[], None]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    start()


def _end_with_parent() -> None:
    """A pool's processes would wait for ever if the command were killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
