"""The UIUC questions, and the conditions under which they are timed."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from benchmarks.common import data
from likewise.data.example import Example
from likewise.data.labelled import read_examples
from likewise.kernels import nodes

TRAINING, TEST = "trec/train_5500.label", "trec/TREC_10.label"

Models = Callable[
    ..., Path
]  # from a preset, and perhaps other data than UIUC and options, to a trained model


def questions(part: str) -> list[Example]:
    return read_examples(data(part))


def texts(part: str) -> list[str]:
    return [example.text for example in questions(part)]


def forget_words() -> None:
    nodes.hashed.cache_clear()
    nodes._labels.cache_clear()


@contextmanager
def one_thread() -> Iterator[None]:
    with patch.dict(os.environ, LIKEWISE_THREADS="1"), threadpool_limits(1):
        yield
