"""The simple classifiers that Likewise is measured beside. They need the `benchmarks` extra."""

import functools
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from likewise.text.encoder import load_encoder
from likewise.text.parse import Parse, Word


def tf_idf() -> Pipeline:
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC())


def minilm(remember: bool = False) -> Pipeline:
    """Logistic regression on the sentence vectors of the encoder that Likewise uses."""
    folds = KFold(3, shuffle=True, random_state=0)
    regression = GridSearchCV(LogisticRegression(max_iter=500), {"C": [1, 10, 100]}, cv=folds)
    return make_pipeline(FunctionTransformer(_remembered if remember else _vectors), regression)


def _vectors(texts: Sequence[str]) -> np.ndarray:
    parses = [Parse(text, (Word("", "", "", -1, 0, 1),)) for text in texts]
    encoded = load_encoder(None, 1).encode(parses, {"sentence"})
    return np.concatenate([one.vectors["sentence"] for one in encoded], dtype=np.float32)


def _remembered(texts: Sequence[str]) -> np.ndarray:
    return np.array([_vector(text) for text in texts])


@functools.cache
def _vector(text: str) -> np.ndarray:
    return _vectors([text])[0]
