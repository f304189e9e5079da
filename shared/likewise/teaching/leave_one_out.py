"""What a sparse model makes of each of its landmarks, when that one has no vote itself."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
from cachetools import LRUCache

from likewise.commands.comparer import CommandComparer
from likewise.core.arrays import Floats, Ints
from likewise.core.messages import ModelRef
from likewise.core.settings import Settings
from likewise.data.example import joined
from likewise.model.folder import Model
from likewise.pipeline.kernel import compile_landmarks
from likewise.pipeline.pipeline import Pipeline
from likewise.sparse.comparer import SparseComparer
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.network import SparseNetwork
from likewise.sparse.payloads import Neighbours

BLOCK = 1_000  # landmarks
ROUNDING = 1e-5  # of a product of two keys


class LeaveOneOut:
    def __init__(self, model: Model, settings: Settings, earlier: Sequence[SparseKernel] = ()) -> None:
        self.model, self.config, known = model, model.sparse, list(earlier)
        self.pipeline = Pipeline(model, settings, source=functools.partial(compile_landmarks, earlier=known))
        known.clear()  # or each version would keep all its ancestors in memory
        self.comparer = cast("SparseComparer | CommandComparer", self.pipeline.kernel.loaded(model.ref)[1])
        self.kernel = self.comparer.kernel
        self.keys: Floats = self.kernel.arrays["keys"]
        self._network = SparseNetwork(model)

    def warm_up(self) -> None:
        for stage in self.pipeline.stages:
            stage.keep_warm()
        self.verdicts(np.zeros(1, int))

    def vote_on(self, landmarks: Ints) -> Iterator[tuple[Floats, Neighbours]]:
        """For each, the labels' scores and the voters."""
        for start in range(0, len(landmarks), BLOCK):
            part = landmarks[start : start + BLOCK]
            arguments = [self.model.landmarks[i].argument for i in part]
            peers = self.kernel.peers(part, np.stack([*map(self.model.allowed, arguments)]))
            yield from ((vote.probabilities, vote.neighbours) for vote in self._network(peers, arguments))

    def label_of(self, scores: Floats) -> str:
        """As a landmark's `label` is written."""
        if self.model.task == "labels":
            return joined(
                itertools.compress(self.model.labels, scores >= self.model.manifest.label_threshold)
            )
        return self.model.labels[scores.argmax()]

    def verdicts(self, landmarks: Ints) -> list[str]:
        return [self.label_of(scores) for scores, _ in self.vote_on(landmarks)]

    def reached_by(self, changed: Ints) -> Ints:
        """The landmarks that may have one of the `changed` in their shortlists."""
        keys, rows = self.keys, np.arange(len(self.keys) if len(changed) else 0)
        # An argument's shortlist depends on its frame.
        if self.model.task in ("roles", "commands") or not 0 < len(changed) <= BLOCK:
            return rows
        best, nearer = (keys @ keys[changed].T).max(axis=1) + ROUNDING, np.zeros(len(keys), int)
        stride = math.ceil(len(keys) / BLOCK)
        for first in range(stride):  # most rows drop out at the first block
            nearer[rows] += (keys[rows] @ keys[first::stride].T > best[rows, None]).sum(axis=1)
            rows = rows[nearer[rows] <= self.config.similarity.shortlist]
        return rows


class RecentVotes:
    """The last two, since a version that has just been made, or previewed, is usually the next one needed."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._recent = LRUCache[ModelRef, LeaveOneOut](2)
        self._last: LeaveOneOut | None = None

    def __call__(self, model: Model) -> LeaveOneOut:
        if self.known(model).ref not in self._recent:
            earlier = [self._last.kernel] if self._last else []
            self._recent[model.ref] = LeaveOneOut(model, self.settings, earlier)
        self._last = self._recent[model.ref]
        return self._last

    def known(self, model: Model) -> Model:
        """The same version, with all that has been read of it."""
        if not (votes := self._recent.get(model.ref)):
            return model
        votes.model.folder = model.folder  # a draft has moved into the store since
        return votes.model
