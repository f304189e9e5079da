from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.table import KERNEL
from likewise.streaming.service.handler import StageHandler
from likewise.streaming.service.process import serve
from likewise_kernel.landmark_cache import LandmarkCache
from likewise_kernel.repeats_cache import RememberingKernelStage


def handler(settings: Settings) -> StageHandler:
    catalogue = Catalogue.from_settings(settings)
    kind = RememberingKernelStage if settings.redis_repeats_mb else KernelStage
    return StageHandler(kind(catalogue, settings, LandmarkCache(settings, catalogue)))


if __name__ == "__main__":
    serve(KERNEL, handler)
