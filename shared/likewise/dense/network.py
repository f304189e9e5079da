"""The paper's network: a Nyström layer over all landmarks, hidden layers, and a classification layer."""

from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from likewise.core.arrays import softmax
from likewise.core.messages import Argument
from likewise.dense.payloads import KernelValues, Scores
from likewise.dense.weights import Weights
from likewise.model.files import NETWORK, WEIGHTS
from likewise.model.folder import Model
from likewise.model.parts import Network


class DenseNetwork(Network[KernelValues, Scores]):
    def __init__(self, model: Model, threads: int) -> None:
        from likewise.core.onnx_runtime import open_session  # only now: the explainer reads only the weights

        self._model, self._session = model, open_session(model.read(NETWORK), threads)

    def __call__(self, values: Sequence[KernelValues], arguments: Sequence[Argument | None]) -> list[Scores]:
        (logits,) = self._session.run(None, {"c": np.stack([one.similarities for one in values])})
        allowed = np.stack([self._model.allowed(argument) for argument in arguments])
        return list(map(Scores, values, softmax(np.where(allowed, logits, -np.inf))))


def read_weights(model: Model) -> Weights:
    return Weights.from_arrays(safetensors.numpy.load(model.read(WEIGHTS)))
