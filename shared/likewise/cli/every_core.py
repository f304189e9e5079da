"""Explaining a long input with a process for each core."""

import copy
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from threadpoolctl import threadpool_limits

from likewise.audit.local import local_marks
from likewise.cli.helpers import helpers
from likewise.core.messages import Result
from likewise.core.payloads import BATCH
from likewise.core.settings import read_settings
from likewise.core.startup import collect_garbage_rarely
from likewise.model.folder import Model
from likewise.pipeline.pipeline import Pipeline
from likewise.text.without_torch import keep_torch_from_spacy

SHORT = 8  # full batches. A helper takes about as long to start
AHEAD = 2  # batches that a helper is given at once, so that it never waits for the next

T = TypeVar("T")
_Batch = tuple[int, list[bytes]]  # with the number of its first request

_pipeline: Pipeline | None = None  # a helper's


def explain_all(model: Model, batches: Iterable[list[bytes]], finish: Callable[[Result], T]) -> Iterator[T]:
    """What `finish` makes of each result, in order. It runs in the helpers, so it must be picklable."""
    unread = copy.copy(model)  # helpers read its files themselves
    return _explain(_pipeline_of(model), unread, _numbered(batches), finish)


def _pipeline_of(model: Model) -> Pipeline:
    keep_torch_from_spacy()
    settings = read_settings()
    return Pipeline(model, settings, marks=local_marks(settings))


def _explain(
    pipeline: Pipeline, model: Model, batches: Iterator[_Batch], finish: Callable[[Result], T]
) -> Iterator[T]:
    cores, full = read_settings().cores, 0
    for first, batch in batches:
        yield from map(finish, pipeline.explain([batch], first))
        full += len(batch) == BATCH
        if full == SHORT and cores > 1:
            break
    else:
        return
    with helpers(cores, partial(_start_helper, model)) as pool:
        started = _start(pool, cores)
        for first, batch in batches:
            yield from map(finish, pipeline.explain([batch], first))
            if any(one.done() for one in started):
                break
        yield from _in_order(
            (pool.submit(_help, first, batch, finish) if batch else None for first, batch in batches),
            AHEAD * cores,
        )


def _start(pool: ProcessPoolExecutor, cores: int) -> list[Future[int]]:
    """The helpers inherit the mask, so Ctrl-C is left to this process even while they import."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return [pool.submit(os.getpid) for _ in range(cores)]
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _numbered(batches: Iterable[list[bytes]]) -> Iterator[_Batch]:
    first = 1
    for batch in batches:
        yield first, batch
        first += len(batch)


def _in_order(tasks: Iterator[Future[list[T]] | None], ahead: int) -> Iterator[T]:
    """None stands for a pause in the input, which must hold nothing back. Nor must a fault in it."""
    pending: deque[Future[list[T]]] = deque()
    while True:
        try:
            task = next(tasks)
        except Exception as end:
            for one in pending:
                yield from one.result()
            if isinstance(end, StopIteration):
                return
            raise
        if task:
            pending.append(task)
        while pending and (not task or len(pending) > ahead or pending[0].done()):
            yield from pending.popleft().result()


def _start_helper(model: Model) -> None:
    global _pipeline
    os.environ["LIKEWISE_THREADS"] = "1"
    collect_garbage_rarely()
    _pipeline = _pipeline_of(model)
    threadpool_limits(1)


def _help(first: int, batch: list[bytes], finish: Callable[[Result], T]) -> list[T]:
    assert _pipeline
    return list(map(finish, _pipeline.explain([batch], first)))
