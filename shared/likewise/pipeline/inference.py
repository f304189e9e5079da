"""Stage 3: the network, from kernel values to probabilities."""

from collections.abc import Sequence
from typing import Any

from likewise.model.folder import Model
from likewise.model.parts import Network
from likewise.pipeline.jobs import Classified, Compared
from likewise.pipeline.kinds import network_for
from likewise.pipeline.stage import ModelStage
from likewise.pipeline.table import INFERENCE


class InferenceStage(ModelStage[Compared, Classified, Network[Any, Any]]):
    spec = INFERENCE

    def load(self, model: Model) -> Network[Any, Any]:
        return network_for(model.config)(model, self.settings.cores)

    def process_with(
        self, model: Model, network: Network[Any, Any], jobs: Sequence[Compared]
    ) -> list[Classified]:
        scores = network([job.values for job in jobs], [job.request.argument for job in jobs])
        return [job.classified(own) for job, own in zip(jobs, scores, strict=True)]
