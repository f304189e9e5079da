"""From a corpus to landmarks and a trained network."""

from collections.abc import Collection

from likewise.commands.training.learn import learn_commands
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.progress import Progress
from likewise.dense.training.learn import learn_dense
from likewise.model.config import Config, DenseConfig
from likewise.sparse.training.learn import learn_sparse
from likewise.training.corpus import Corpus
from likewise.training.learned import Learned


def require_two(labels: Collection[str]) -> None:
    if len(labels) < 2:
        raise LikewiseError(f"Training needs examples of at least two labels, but has only {list(labels)}.")


def learn(corpus: Corpus, config: Config, seed: int, progress: Progress, threads: int = 1) -> Learned:
    """`threads` are for the kernel and a fine-tuned encoder. torch has a setting of its own."""
    if not config.commands:
        require_two(set(corpus.labels))
    try:
        if isinstance(config, DenseConfig):
            return learn_dense(corpus, config, seed, progress, threads)
        if config.commands:
            return learn_commands(corpus, config, seed, progress)
        return learn_sparse(corpus, config, seed, progress, threads)
    except Refusal as refusal:  # a kernel that overflows
        raise LikewiseError(str(refusal)) from None
