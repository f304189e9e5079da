"""What a sparse model makes of each of its landmarks, when that one has no vote itself."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from cachetools import LRUCache

from likewise.core.arrays import Floats, Ints
from likewise.core.errors import LikewiseError
from likewise.core.messages import ModelRef
from likewise.data.example import joined
from likewise.model.config import SparseConfig
from likewise.model.files import NETWORK
from likewise.model.folder import Model
from likewise.pipeline.kernel import compile_landmarks
from likewise.pipeline.pipeline import Pipeline
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.network import SparseNetwork
from likewise.sparse.payloads import Neighbours

BLOCK = 1_000  # landmarks
ROUNDING = 1e-5  # of a product of two keys


def sparse_config(model: Model) -> SparseConfig:
    if not isinstance(model.config, SparseConfig):
        raise LikewiseError(
            f"{model.ref.name!r} is a dense model, whose network has a weight for each landmark, so only "
            "retraining can change or check it. For this command, train a model with the preset 'sparse'."
        )
    return model.config


class Jury:
    def __init__(self, model: Model, earlier: Sequence[SparseKernel] = ()) -> None:
        self.model, self.config, known = model, sparse_config(model), list(earlier)
        self.pipeline = Pipeline(model, source=functools.partial(compile_landmarks, earlier=known))
        known.clear()  # or each version would keep all its ancestors in memory
        self.comparer = self.pipeline.kernel.loaded(model.ref)[1]
        assert isinstance(self.comparer.kernel, SparseKernel)
        self.kernel = self.comparer.kernel
        self.keys: Floats = self.kernel.arrays["keys"]
        self._network = SparseNetwork(model.read(NETWORK), model.landmark_classes)

    def warm_up(self) -> None:
        for stage in self.pipeline.stages:
            stage.keep_warm()
        self.verdicts(np.zeros(1, int))

    def vote_on(self, landmarks: Ints) -> Iterator[tuple[Floats, Neighbours]]:
        """For each, the labels' scores and the voters."""
        for start in range(0, len(landmarks), BLOCK):
            part = landmarks[start : start + BLOCK]
            allowed = np.stack([self.model.allowed(self.model.landmarks[i].argument) for i in part])
            peers = self.kernel.peers(part, allowed)
            yield from zip(self._network(peers, allowed)[0], peers, strict=True)

    def label_of(self, scores: Floats) -> str:
        """As a landmark's `label` is written."""
        if needed := self.model.manifest.label_threshold:
            return joined(itertools.compress(self.model.labels, scores >= needed))
        return self.model.labels[scores.argmax()]

    def verdicts(self, landmarks: Ints) -> list[str]:
        return [self.label_of(scores) for scores, _ in self.vote_on(landmarks)]

    def reached_by(self, changed: Ints) -> Ints:
        """The landmarks that may have one of the `changed` in their shortlists."""
        keys, rows = self.keys, np.arange(len(self.keys) if len(changed) else 0)
        # An argument's shortlist depends on its frame.
        if self.model.frames or self.config.commands or not 0 < len(changed) <= BLOCK:
            return rows
        best, nearer = (keys @ keys[changed].T).max(axis=1) + ROUNDING, np.zeros(len(keys), int)
        stride = math.ceil(len(keys) / BLOCK)
        for first in range(stride):  # most rows drop out at the first block
            nearer[rows] += (keys[rows] @ keys[first::stride].T > best[rows, None]).sum(axis=1)
            rows = rows[nearer[rows] <= self.config.similarity.shortlist]
        return rows


class Juries:
    """The last two, since a version that has just been made, or previewed, is usually the next one needed."""

    def __init__(self) -> None:
        self._recent = LRUCache[ModelRef, Jury](2)
        self._last: Jury | None = None

    def __call__(self, model: Model) -> Jury:
        if self.known(model).ref not in self._recent:
            self._recent[model.ref] = Jury(model, [self._last.kernel] if self._last else [])
        self._last = self._recent[model.ref]
        return self._last

    def known(self, model: Model) -> Model:
        """The same version, with all that has been read of it."""
        if not (jury := self._recent.get(model.ref)):
            return model
        jury.model.folder = model.folder  # a draft has moved into the store since
        return jury.model
