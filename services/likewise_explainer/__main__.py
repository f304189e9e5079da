from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.explainer import ExplainerStage, WithholdingExplainerStage
from likewise.pipeline.table import EXPLAINER
from likewise.streaming.kafka.topics import routes_of
from likewise.streaming.service.handler import StageHandler
from likewise.streaming.service.process import serve
from likewise_explainer.handler import RoutingHandler


def handler(settings: Settings) -> StageHandler:
    kind = WithholdingExplainerStage if settings.citations == "ids" else ExplainerStage
    stage = kind(Catalogue.from_settings(settings), settings)
    return RoutingHandler(stage) if routes_of(settings) else StageHandler(stage)


if __name__ == "__main__":
    serve(EXPLAINER, handler)
