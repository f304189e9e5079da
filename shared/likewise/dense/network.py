"""The paper's network: a Nyström layer over all landmarks, hidden layers, and a classification layer."""

from functools import partial

import safetensors.numpy

from likewise.dense.lrp import epsilon_lrp
from likewise.dense.relative_lrp import RelativeLRP
from likewise.dense.weights import Weights
from likewise.model.files import NETWORK, WEIGHTS, Network, RelativeRelevance, Relevance, Scores


class DenseNetwork(Network):
    def scores(self, threads: int) -> Scores:
        from likewise.core.onnx_runtime import open_session  # only now: most users of a model run no network

        session = open_session(self._read(NETWORK), threads)
        return lambda c: session.run(None, {"c": c})[0]

    def relevance(self) -> Relevance:
        return partial(epsilon_lrp, self.weights().in_float64())

    def relative_relevance(self) -> RelativeRelevance:
        return RelativeLRP(self.weights())

    def weights(self) -> Weights:
        return Weights.from_arrays(safetensors.numpy.load(self._read(WEIGHTS)))
