"""The sparse network at run time: word vectors below the kernel, and the active landmarks' vote above it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Arrays, Bools, Floats, Ints, unit
from likewise.sparse.function_words import is_function_word
from likewise.sparse.payloads import ACTIVE, Neighbours
from likewise.text.instance import Instance

WORD_VECTORS = "word_vectors.onnx"  # its file in a model folder
ENCODED = frozenset({"contextual", "sentence", "pieces"})  # what it needs of the encoder
USUAL = 100  # examples, of each frame, over which a landmark's usual similarity is taken


class Vote(NamedTuple):
    alpha: Floats  # float32 [ACTIVE]: the Nyström layer's output, a weight for each active landmark
    coverage: Floats  # float32 [1]: cᵀα, how much of the text they account for


class WordVectors:
    def __init__(self, network: bytes, function_words: float) -> None:
        from likewise.core.onnx_runtime import open_session  # only now: most users of a model run no network

        self._session, self._function_words = open_session(network, 1), function_words

    def __call__(self, instance: Instance) -> Instance:
        """From the encoder's vectors to the kernel's. One text at a time, or its batch would change them."""
        inputs = {
            "contextual": instance.vectors["contextual"].astype(np.float32),
            "pieces": instance.vectors["pieces"].astype(np.int64),
            "lengths": lengths(instance, self._function_words),
        }
        return with_words(instance, self._session.run(None, inputs)[0])


def lengths(instance: Instance, function_words: float) -> Floats:
    """[words]: what each word's vector is scaled by."""
    return np.array([function_words if is_function_word(w) else 1 for w in instance.parse.words], np.float32)


def with_words(instance: Instance, words: Floats) -> Instance:
    """As the kernel takes it, and as a model stores it. An argument's topic is that of its own words."""
    parse, topic = instance.parse, instance.vectors["sentence"]
    if parse.argument:
        topic = unit(
            instance.vectors["contextual"][parse.focus()].sum(axis=0, keepdims=True, dtype=np.float32)
        )
    vectors = {"words": words.astype(np.float16), "sentence": topic.astype(np.float16)}
    return Instance(parse, vectors, instance.cut)


class SparseNetwork:
    def __init__(self, network: bytes, classes: Ints) -> None:
        """`classes` [landmarks] are an input of the graph, which so knows nothing of any landmark."""
        from likewise.core.onnx_runtime import open_session

        self._session, self._classes = open_session(network, 1), classes

    def __call__(self, neighbours: Sequence[Neighbours], allowed: Bools) -> tuple[Floats, list[Vote]]:
        """The probabilities [batch, classes], and each text's vote."""
        probabilities, alpha, coverage = self._session.run(None, inputs(neighbours, self._classes, allowed))
        return probabilities, list(map(Vote, alpha, coverage))


def inputs(neighbours: Sequence[Neighbours], classes: Ints, allowed: Bools) -> Arrays:
    """A place that no landmark takes has no label, and so gets no weight.

    With several labels a landmark may have none either, so a last column says that it is there.
    """
    similarities = np.zeros((len(neighbours), ACTIVE), np.float32)
    gram = np.tile(np.eye(ACTIVE, dtype=np.float32), (len(neighbours), 1, 1))
    several = classes.ndim == 2
    labels = np.zeros((len(neighbours), ACTIVE, allowed.shape[1] + several), np.float32)
    for i, own in enumerate(neighbours):
        n = len(own.gram)
        similarities[i, :n], gram[i, :n, :n] = own.similarities[:n], own.gram
        if several:
            labels[i, :n, :-1], labels[i, :n, -1] = classes[own.landmarks[:n]], 1
        else:
            labels[i, range(n), classes[own.landmarks[:n]]] = 1
    return {
        "similarities": similarities,
        "gram": gram,
        "labels": labels,
        "allowed": allowed.astype(np.float32),
    }
