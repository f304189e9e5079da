"""The random choices of training: development split, folds and landmarks."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from likewise.model.config import Config
from likewise.training.corpus import Corpus

log = logging.getLogger(__name__)


def split_dev(corpus: Corpus, share: float, rng: np.random.Generator) -> tuple[list[int], list[int]]:
    """Training and development positions. Each class gives up about `share`, but never its last example."""
    remaining = Counter(corpus.labels)
    quota = {label: int(count * share + rng.random()) for label, count in remaining.items()}
    train: list[int] = []
    dev: list[int] = []
    for group in _groups(corpus.texts, rng):
        counts = Counter(corpus.labels[i] for i in group)
        if sum(quota[label] for label in counts) > 0 and all(remaining[c] > n for c, n in counts.items()):
            dev += group
            for label, count in counts.items():
                remaining[label] -= count
                quota[label] -= count
        else:
            train += group
    return train, dev


def split_folds(texts: Sequence[str], folds: int, rng: np.random.Generator) -> list[list[int]]:
    groups = _groups(texts, rng)
    return [sorted(i for group in groups[fold::folds] for i in group) for fold in range(folds)]


def draw_landmarks(
    corpus: Corpus, train: list[int], config: Config, rng: np.random.Generator, seed: int = 0
) -> list[int]:
    """Positions of distinct training examples, drawn without replacement."""
    parses = ((corpus.instances[i].parse, i) for i in train)
    distinct = {(parse.text, parse.argument): i for parse, i in parses}
    if config.selection == "uniform":
        candidates = rng.permutation(list(distinct.values()))
    else:
        # Each text draws its own lot, so that a few more examples change only a few landmarks.
        lots = sorted(distinct, key=lambda key: hashlib.sha256(ascii((seed, key)).encode()).digest())
        candidates = np.array([distinct[key] for key in lots])
        # Each class gets one landmark before any gets two; after that, in proportion to its size.
        sizes, drawn = Counter(corpus.labels[i] for i in candidates), Counter[str]()
        turns = []
        for label in (corpus.labels[i] for i in candidates):
            turns.append(drawn[label] / sizes[label])
            drawn[label] += 1
        candidates = candidates[np.argsort(turns, kind="stable")]
    chosen = [int(i) for i in candidates[: config.landmarks]]
    if config.abstain and (bare := sorted(set(corpus.labels) - {corpus.labels[i] for i in chosen})):
        log.warning(
            "No landmark has the label %s, so the model will abstain whenever it chooses that. "
            "Raise --landmarks, or give it examples of its own.",
            " or ".join(bare),
        )
    return chosen


def _groups(texts: Sequence[str], rng: np.random.Generator) -> list[list[int]]:
    """Positions by text, shuffled. Duplicates, and a command's arguments, must stay on one side."""
    positions = defaultdict(list)
    for i, text in enumerate(texts):
        positions[" ".join(text.lower().split())].append(i)
    groups = list(positions.values())
    return [groups[i] for i in rng.permutation(len(groups))]
