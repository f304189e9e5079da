from likewise.stages.kernel import KernelStage
from likewise.streaming.landmark_cache import LandmarkCache
from likewise.streaming.service import serve

if __name__ == "__main__":
    serve("kernel", lambda catalogue, settings: KernelStage(catalogue, LandmarkCache(settings)))
