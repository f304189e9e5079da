"""The examples that are held out in turn, to fit the confidence."""

import numpy as np

from likewise.core.messages import NONE
from likewise.training.corpus import Corpus
from likewise.training.sampling import split_folds

HELD_OUT, LARGEST_FOLD = 500, 1_000  # examples
# Examples a label. With a pile, fewer were chosen for being typical, and so tell nothing of accuracy.
TYPICAL = 8
GROUPS, FEW = 4, 2_000  # of labels that are left out in turn, where there are only so many examples


def held_out(corpus: Corpus, tuning: bool, rng: np.random.Generator) -> list[list[int]]:
    """As many folds as make up enough examples: all five of small data, and one small one of large data.

    A label's name or description is like no text that the model will get, and so is never held out.
    """
    real = np.flatnonzero([one.kind == "example" for one in corpus.examples])
    if corpus.pile and len(real) < TYPICAL * len(set(corpus.labels)):
        return []
    folds = split_folds(corpus.subset(real).texts, max(10 if tuning else 5, len(real) // LARGEST_FOLD), rng)
    enough = 1 + int(np.searchsorted(np.cumsum([*map(len, folds)]), HELD_OUT))
    return [real[fold].tolist() for fold in folds[: 1 if tuning or corpus.pile else enough] if fold]


def left_out_labels(corpus: Corpus, rng: np.random.Generator) -> list[list[int]]:
    """The examples of each group of labels.

    Word vectors that were trained on a label keep it far from the others, and a new topic is not so kept.
    With many examples that matters less, and is not worth training again.
    """
    labels = sorted(set(corpus.labels) - {NONE})
    if len(labels) < GROUPS or len(corpus.labels) > FEW:
        return []
    groups = np.array_split(rng.permutation(labels), GROUPS)
    return [np.flatnonzero(np.isin(corpus.labels, own)).tolist() for own in groups]
