"""The random choices of training: development split, folds and landmarks."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from likewise.core.errors import LikewiseError
from likewise.model.config import Config, DenseConfig
from likewise.privacy.origins import text_key
from likewise.training.corpus import Corpus

log = logging.getLogger(__name__)


def split_dev(corpus: Corpus, share: float, rng: np.random.Generator) -> tuple[list[int], list[int]]:
    """Training and development positions.

    Each class gives up about `share`, but neither its last example nor the last that may be quoted, nor a
    lesson.
    """
    kinds = [(label, example.quotable) for label, example in zip(corpus.labels, corpus.examples, strict=True)]
    remaining = Counter(kinds)
    quota = {label: int(count * share + rng.random()) for label, count in Counter(corpus.labels).items()}
    train: list[int] = []
    dev: list[int] = []
    for group in _groups(corpus.texts, rng):
        counts = Counter(kinds[i] for i in group)
        wanted = sum(quota[label] for label in {label for label, _ in counts}) > 0
        wanted = wanted and not any(corpus.examples[i].taught for i in group)
        if wanted and all(remaining[kind] > count for kind, count in counts.items()):
            dev += group
            remaining -= counts
            for (label, _), count in counts.items():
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
    """Positions of distinct training examples that may be quoted, drawn without replacement."""
    quotable = ((corpus.examples[i], i) for i in train if corpus.examples[i].quotable)
    distinct = {(example.text, example.argument, example.as_stored.fields): i for example, i in quotable}
    if not distinct:
        raise LikewiseError(
            "No example may be quoted, but a model needs examples to quote, its landmarks. "
            "Mark some examples of each label as quotable. "
            "In a column of quotable rows, a blank means no."
        )
    if config.selection == "uniform":
        candidates = rng.permutation(list(distinct.values())).tolist()
    else:
        # Texts that differ only in what is masked are one landmark.
        stored = ((corpus.examples[i].as_stored, i) for i in distinct.values())
        kept = {example.identity: i for example, i in stored}
        # Each text draws its own lot, so that a few more examples change only a few landmarks.
        lots = sorted(kept, key=lambda key: hashlib.sha256(ascii((seed, key)).encode()).digest())
        candidates = _in_turns([kept[key] for key in lots], corpus.labels)
    if taught := {i for i in candidates if corpus.examples[i].taught}:
        firsts = {corpus.labels[i]: i for i in reversed(candidates)}
        needed = taught.union(firsts.values())
        candidates.sort(key=lambda i: i not in needed)
    chosen: list[int] = candidates[: config.landmarks]
    if config.landmark_words:
        words = np.cumsum([len(corpus.instances[i].parse.words) for i in chosen])
        chosen = chosen[: max(int((words <= config.landmark_words).sum()), 3 * len(set(corpus.labels)))]
    if not taught.issubset(chosen):
        raise LikewiseError(f"Each of the {len(taught):,} lessons must be a landmark. Raise --landmarks.")
    bare = sorted(set(corpus.all_labels(config)) - set(corpus.subset(chosen).all_labels(config)))
    if bare and (config.selection == "stratified" or not all(e.quotable for e in corpus.examples)):
        log.warning(
            "No landmark has the label %s, so %s. Give it examples that may be quoted, or raise --landmarks.",
            " or ".join(bare),
            "no example can be cited for it"
            if isinstance(config, DenseConfig)
            else "the model will never give it",
        )
    return chosen


def _in_turns(candidates: list[int], labels: Sequence[str]) -> list[int]:
    """Each class gets one landmark before any gets two; after that, in proportion to its size."""
    sizes, drawn, turn = Counter(labels[i] for i in candidates), Counter[str](), {}
    for i in candidates:
        turn[i] = drawn[labels[i]] / sizes[labels[i]]
        drawn[labels[i]] += 1
    return sorted(candidates, key=turn.__getitem__)


def _groups(texts: Sequence[str], rng: np.random.Generator) -> list[list[int]]:
    """Positions by text, shuffled. Duplicates, and a command's arguments, must stay on one side."""
    positions = defaultdict(list)
    for i, text in enumerate(texts):
        positions[text_key(text)].append(i)
    groups = list(positions.values())
    return [groups[i] for i in rng.permutation(len(groups))]
