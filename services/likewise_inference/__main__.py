from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.table import INFERENCE
from likewise.streaming.service.handler import StageHandler
from likewise.streaming.service.process import serve


def handler(settings: Settings) -> StageHandler:
    return StageHandler(InferenceStage(Catalogue.from_settings(settings), settings))


if __name__ == "__main__":
    serve(INFERENCE, handler)
