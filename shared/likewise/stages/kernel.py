"""Stage 2: word vectors, trees, and the kernel values against every landmark."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from likewise.errors import LikewiseError
from likewise.kernels.landmarks import LandmarkKernel, vectors_needed
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.stages.jobs import Compared, Parsed
from likewise.stages.stage import ModelStage
from likewise.vectors.encoder import encode, load_encoder

KernelSource: TypeAlias = Callable[[Model], LandmarkKernel]


def compile_landmarks(model: Model) -> LandmarkKernel:
    return LandmarkKernel.compile(model.config.kernels, model.read_instances())


class KernelStage(ModelStage[Parsed, Compared]):
    name = "kernel"

    def __init__(self, catalogue: Catalogue, source: KernelSource = compile_landmarks) -> None:
        super().__init__(catalogue)
        for model in catalogue.models.values():
            if (wanted := model.manifest.encoder) and wanted.checksums != load_encoder().checksums:
                raise LikewiseError(
                    f"The model in {model.folder} was trained with another encoder ({wanted.name}). "
                    "Point LIKEWISE_ENCODER_DIR at that one, or unset it for the default."
                )
        self._kernels = {model.ref: source(model) for model in catalogue.models.values()}

    def process_with(self, model: Model, jobs: Sequence[Parsed]) -> list[Compared]:
        instances = encode([job.parse for job in jobs], vectors_needed(model.config.kernels))
        rows = self._kernels[model.ref](instances)
        return [Compared(**vars(job), c=c) for job, c in zip(jobs, rows, strict=True)]
