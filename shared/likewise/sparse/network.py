"""The sparse network at run time: word vectors below the kernel, and the active landmarks' vote above it."""

from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Arrays, Bools, Floats, slices, unit
from likewise.core.messages import Argument
from likewise.model.files import NETWORK
from likewise.model.folder import Model
from likewise.model.parts import Network
from likewise.sparse.function_words import is_function_word
from likewise.sparse.payloads import ACTIVE, Neighbours, Vote
from likewise.text.instance import Instance

ENCODED = frozenset({"contextual", "sentence", "pieces"})  # what it needs of the encoder
BATCH_WORDS = 1_024  # larger batches are no quicker, and their memory is never given back
USUAL = 100  # examples, of each frame, over which a landmark's usual similarity is taken


class WordVectors:
    def __init__(self, network: bytes, function_words: float) -> None:
        from likewise.core.onnx_runtime import open_session  # only now: most users of a model run no network

        self._session, self._function_words = open_session(network, 1), function_words

    def __call__(self, instances: Sequence[Instance]) -> list[Instance]:
        """From the encoder's vectors to the kernel's."""
        size = max(1, BATCH_WORDS // max((len(one.parse.words) for one in instances), default=1))
        starts = range(0, len(instances), size)
        return [one for start in starts for one in self._apply(instances[start : start + size])]

    def _apply(self, instances: Sequence[Instance]) -> list[Instance]:
        scales = [lengths(one, self._function_words) for one in instances]
        inputs = {
            "contextual": np.concatenate([one.vectors["contextual"] for one in instances], dtype=np.float32),
            "pieces": np.concatenate([one.vectors["pieces"] for one in instances], dtype=np.int64),
            "lengths": np.concatenate(scales),
        }
        (words,) = self._session.run(None, inputs)
        return [with_words(one, words[own]) for one, own in zip(instances, slices(scales), strict=True)]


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
    if "fields" in instance.vectors:
        vectors["fields"] = instance.vectors["fields"]
    return Instance(parse, vectors, instance.cut)


class SparseNetwork(Network[Neighbours, Vote]):
    """The landmarks' labels are an input of its graph, which so knows nothing of any landmark."""

    def __init__(self, model: Model, threads: int = 1) -> None:
        from likewise.core.onnx_runtime import open_session

        self._model, self._labels = model, model.label_matrix
        self._session = open_session(model.read(NETWORK), 1)

    def __call__(self, values: Sequence[Neighbours], arguments: Sequence[Argument | None]) -> list[Vote]:
        allowed = np.stack([self._model.allowed(argument) for argument in arguments])
        given = inputs(values, self._labels, allowed, multilabel=self._model.task == "labels")
        return list(map(Vote, values, *self._session.run(None, given)))


def inputs(neighbours: Sequence[Neighbours], label_matrix: Bools, allowed: Bools, multilabel: bool) -> Arrays:
    """The network's inputs. A place that no landmark takes has no label, and so gets no weight.

    With several labels a landmark may have none either, so a last column says that it is there.
    """
    count, width = len(neighbours), label_matrix.shape[1]
    similarities = np.zeros((count, ACTIVE), np.float32)
    gram = np.tile(np.eye(ACTIVE, dtype=np.float32), (count, 1, 1))
    labels = np.zeros((count, ACTIVE, width + multilabel), np.float32)
    for i, own in enumerate(neighbours):
        n = len(own.gram)
        similarities[i, :n], gram[i, :n, :n] = own.similarities[:n], own.gram
        labels[i, :n, :width], labels[i, :n, width:] = label_matrix[own.landmarks[:n]], 1
    return {
        "similarities": similarities,
        "gram": gram,
        "labels": labels,
        "allowed": allowed.astype(np.float32),
    }
