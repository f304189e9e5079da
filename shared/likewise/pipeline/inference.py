"""Stage 3: the network, from kernel values to probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np

from likewise.core.arrays import Bools, softmax
from likewise.model.files import NETWORK, Scores
from likewise.model.folder import Model
from likewise.pipeline.jobs import Classified, Compared
from likewise.pipeline.stage import ModelStage
from likewise.pipeline.table import INFERENCE
from likewise.sparse.network import SparseNetwork
from likewise.sparse.payloads import Neighbours

Classify: TypeAlias = Callable[[Sequence[Compared], Bools], list[Classified]]  # given the allowed classes


class InferenceStage(ModelStage[Compared, Classified, Classify]):
    spec = INFERENCE

    def load(self, model: Model) -> Classify:
        if model.is_sparse:
            return partial(_voted, SparseNetwork(model.read(NETWORK), model.landmark_classes))
        return partial(_scored, model.network.scores(self.settings.cores))

    def process_with(self, model: Model, classify: Classify, jobs: Sequence[Compared]) -> list[Classified]:
        each = [part for job in jobs for part in job.parts or [job]]
        found = iter(classify(each, np.stack([model.allowed(job.request.argument) for job in each])))
        return [_whole(job, [next(found) for _ in job.parts]) if job.parts else next(found) for job in jobs]


def _whole(command: Compared, parts: list[Classified]) -> Classified:
    return replace(command.classified(parts[0].probabilities, parts[0].vote), parts=tuple(parts))


def _scored(scores: Scores, jobs: Sequence[Compared], allowed: Bools) -> list[Classified]:
    rows = softmax(np.where(allowed, scores(np.stack([job.c for job in jobs])), -np.inf))
    return [job.classified(row) for job, row in zip(jobs, rows, strict=True)]


def _voted(network: SparseNetwork, jobs: Sequence[Compared], allowed: Bools) -> list[Classified]:
    rows, votes = network([job.values for job in jobs if isinstance(job.values, Neighbours)], allowed)
    return [job.classified(row, vote) for job, row, vote in zip(jobs, rows, votes, strict=True)]
