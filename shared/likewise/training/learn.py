"""From a corpus to landmarks and a trained network."""

from collections.abc import Collection

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.progress import Progress
from likewise.model.config import Config
from likewise.pipeline.kinds import learner_for
from likewise.training.corpus import Corpus
from likewise.training.learned import Learned


def require_two(labels: Collection[str]) -> None:
    if len(labels) < 2:
        raise LikewiseError(f"Training needs examples of at least two labels, but has only {list(labels)}.")


def learn(corpus: Corpus, config: Config, seed: int, progress: Progress, threads: int = 1) -> Learned:
    """`threads` are for the kernel and a fine-tuned encoder. torch has a setting of its own."""
    if config.task != "commands":
        require_two(set(corpus.labels))
    try:
        learned: Learned = learner_for(config)(corpus, config, seed, progress, threads)
        return learned
    except Refusal as refusal:  # a kernel that overflows
        raise LikewiseError(str(refusal)) from None
