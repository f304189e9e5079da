"""Fitting the lexical term to a part of a corpus."""

from collections.abc import Callable

import numpy as np

from likewise.core.arrays import Bools, Ints
from likewise.model.config import SparseConfig
from likewise.sparse.fields import features_of, scales, shared_features
from likewise.sparse.lexicon import Lexicon, count_features, nearness
from likewise.sparse.lexicon_fit import SUBJECT, FieldRows, are_long, find_anchors, fit_lexicon, targets_of
from likewise.sparse.network import with_words
from likewise.training.corpus import Corpus


def lexicon_fitter(
    corpus: Corpus, landmarks: Corpus, label_matrix: Bools, config: SparseConfig
) -> Callable[[Ints, Ints], Lexicon | None]:
    """What fits a lexicon, given the positions of some examples and of some landmarks."""
    if not config.similarity.lexical:
        return lambda *_: None
    own, theirs = (
        [count_features(one.parse, SUBJECT) for one in part.instances] for part in (corpus, landmarks)
    )
    topics = np.concatenate([with_words(one, np.empty(0)).vectors["sentence"] for one in corpus.instances])
    # A student's contextual vectors stay in the parser stage, so the kernel stage could not use anchors.
    wanted = config.task == "labels" and not config.student
    anchors = find_anchors(landmarks.instances) if wanted else np.empty((0, 0), np.float32)
    near = np.stack([nearness(one, anchors) for one in corpus.instances])
    fields, stored = features_of(corpus.instances), features_of(landmarks.instances)
    targets = targets_of(label_matrix, [one.parents for one in corpus.examples])
    return lambda train, voting: fit_lexicon(
        [own[i] for i in train],
        topics[train],
        near[train],
        FieldRows(fields[train], scales(config.similarity), shared_features(stored[voting])),
        targets[train],
        [theirs[i] for i in voting],
        config.task == "labels",
        are_long(corpus.texts),
    )._replace(anchors=anchors)
