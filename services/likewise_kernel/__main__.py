from likewise.model.catalogue import Catalogue
from likewise.settings import Settings
from likewise.stages.kernel import KernelStage
from likewise.streaming.landmark_cache import LandmarkCache
from likewise.streaming.repeats import RememberingKernelStage
from likewise.streaming.service import serve


def stage(catalogue: Catalogue, settings: Settings) -> KernelStage:
    if settings.redis_repeats_mb:
        return RememberingKernelStage(catalogue, LandmarkCache(settings), settings)
    return KernelStage(catalogue, LandmarkCache(settings))


if __name__ == "__main__":
    serve("kernel", stage)
