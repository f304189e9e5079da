"""The data of the accuracy benchmarks, and CLINC150's way of scoring."""

import functools
import json
import random
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.common import data, header, percentages, row
from likewise.data.example import Example
from likewise.data.labelled import read_examples

Split = tuple[list[Example], list[Example]]  # to train on, and to test on

OUT_OF_SCOPE_RECALL = 0.7
# Of the 100 validation queries. A threshold that catches this many catches 70% of all such queries with 95%
# confidence, where one that catches just 70 falls short half of the time.
CAUGHT = 78


def uiuc() -> Split:
    return read_examples(data("trec/train_5500.label")), read_examples(data("trec/TREC_10.label"))


def banking77() -> Split:
    return read_examples(data("banking77/train.csv")), read_examples(data("banking77/test.csv"))


def few(examples: Sequence[Example], each: int, seed: int) -> list[Example]:
    """So many of each label, drawn by the seed."""
    rng, by_label = random.Random(seed), defaultdict(list)
    for example in examples:
        by_label[example.label].append(example)
    return [example for own in by_label.values() for example in rng.sample(own, each)]


@functools.cache
def clinc(part: str) -> list[Example]:
    rows = json.loads(data("clinc150/data_full.json").read_text())[part]
    return [Example(text, (label,), part) for text, label in rows]


def clinc_domains() -> Split:
    domains = json.loads(data("clinc150/domains.json").read_text())
    domain_of = {intent: domain for domain, intents in domains.items() for intent in intents}
    train, test = (
        [Example(e.text, (domain_of[e.label],), part, fine_label=e.label) for e in clinc(part)]
        for part in ("train", "test")
    )
    return train, test


def clinc_figures(
    labels: Sequence[str], inside: Sequence[float], validation: Sequence[float], outside: Sequence[float]
) -> list[float]:
    """From the test queries' labels, and the scores to abstain on: theirs, and the out-of-scope ones'."""
    right = np.array(labels) == [example.label for example in clinc("test")]
    threshold, on_test_curve = sorted(validation)[CAUGHT - 1], np.quantile(outside, OUT_OF_SCOPE_RECALL)
    own, out = np.array(inside), np.array(outside)
    shares = (right & (own > threshold), out <= threshold, right & (own > on_test_curve), right)
    return [share.mean() for share in shares]


def clinc_table(runs: Sequence[list[float]]) -> None:
    header("Task", "In-scope accuracy", "Out-of-scope recall", "At 70% on the test curve", "Never abstaining")
    row("CLINC150", *map(percentages, zip(*runs, strict=True)))
