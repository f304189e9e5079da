"""The fields' weights, by how much each helps a ridge regression on the text to predict held-out labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from likewise.core.arrays import Floats
from likewise.core.messages import Pairs
from likewise.kernels.config import FieldConfig, SimilarityConfig
from likewise.model.config import SparseConfig
from likewise.sparse.fields import features, shared_features
from likewise.sparse.kernel import sentences_of
from likewise.sparse.lexicon import count_features
from likewise.sparse.lexicon_fit import BLURRED_TOPIC, MOST_FEATURES, RIDGE, SUBJECT, text_rows
from likewise.sparse.training.settings import LEXICAL
from likewise.training.corpus import Corpus

WEIGHTS = (0.1, 0.3, 1.0, 3.0)
SAMPLE = 2_000  # examples
CLEARLY = 2.5  # standard errors, by which a field must help to count at all
BIAS = 10.0  # a constant in the kernel, which stands for the regression's bias


def weighed(corpus: Corpus, config: SparseConfig, seed: int) -> tuple[Corpus, SparseConfig]:
    """A field that says nothing gets no weight and leaves the examples, so the model is as without it."""
    if not config.fields:
        return corpus, config
    distinct = {(one.as_stored.identity, one.label): i for i, one in enumerate(corpus.examples)}
    fields = _weights(
        corpus.subset(np.random.default_rng(seed).permutation([*distinct.values()])[:SAMPLE]), config
    )
    counted = {name for name, one in fields.items() if one.weight}
    examples = [
        replace(one, stored=replace(own, fields=tuple(pair for pair in own.fields if pair[0] in counted)))
        for one, own in ((one, one.as_stored) for one in corpus.examples)
    ]
    lexical = LEXICAL if counted and config.similarity.lexical is None else config.similarity.lexical
    return replace(corpus, examples=examples), config.with_similarity(fields=fields, lexical=lexical)


def _weights(sample: Corpus, config: SparseConfig) -> dict[str, FieldConfig]:
    """One field after another, the most telling first, each beside those before it."""
    counts = [count_features(one.parse, SUBJECT) for one in sample.instances]
    rows, topics = text_rows(counts, counts, MOST_FEATURES)[0], sentences_of(sample.instances)
    words = sparse.csr_array((rows.values, rows.columns, rows.starts))
    gram = (words @ words.T).toarray() + BLURRED_TOPIC**2 * topics @ topics.T + BIAS
    targets = sample.label_matrix(sample.all_labels(config), config).astype(float)
    values = [one.as_stored.fields for one in sample.examples]
    matches = {name: _matches(values, name, one) for name, one in config.fields.items()}
    alone = {name: _errors(gram + WEIGHTS[1] * own, targets).sum() for name, own in matches.items()}
    found, errors = dict(config.fields), _errors(gram, targets)
    for name in sorted(found, key=alone.__getitem__):
        if (weight := found[name].weight) is None:
            gains = {one: errors - _errors(gram + one * matches[name], targets) for one in WEIGHTS}
            clear = [
                one for one, own in gains.items() if own.mean() > CLEARLY * own.std() / len(own) ** 0.5 + 1e-6
            ]
            weight = max(clear, key=lambda one: gains[one].sum(), default=0)
        if weight:
            errors = _errors(gram := gram + weight * matches[name], targets)
        found[name] = found[name].model_copy(update={"weight": weight, "learned": found[name].weight is None})
    return found


def _matches(values: Sequence[Pairs], name: str, field: FieldConfig) -> Floats:
    """[examples, examples]: the share of this field's features that two have in common."""
    alone = SimilarityConfig(fields={name: field.model_copy(update={"weight": 1})})
    rows = np.stack([features(own, alone) for own in values])
    is_shared = np.isin(rows, shared_features(rows))
    same = ((own[:, None] == own) & known for own, known in zip(rows.T, is_shared.T, strict=True))
    shares: Floats = sum(same, np.zeros((len(rows),) * 2, np.float32)) / rows.shape[1]
    return shares


def _errors(gram: Floats, targets: Floats) -> Floats:
    """[examples]: each one's squared error when it is left out, which ridge regression has in closed form."""
    inverse = np.linalg.inv(gram + RIDGE * np.eye(len(gram)))
    errors: Floats = ((inverse @ targets / inverse.diagonal()[:, None]) ** 2).sum(axis=1)
    return errors
