from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.table import KERNEL
from likewise.streaming.service.process import serve
from likewise_kernel.landmark_cache import LandmarkCache
from likewise_kernel.repeats_cache import RememberingKernelStage


def stage(catalogue: Catalogue, settings: Settings) -> KernelStage:
    kind = RememberingKernelStage if settings.redis_repeats_mb else KernelStage
    return kind(catalogue, LandmarkCache(settings, catalogue), settings)


if __name__ == "__main__":
    serve(KERNEL, stage)
