from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.explainer import ExplainerStage, WithholdingExplainerStage
from likewise.pipeline.table import EXPLAINER
from likewise.streaming.service.process import serve


def stage(catalogue: Catalogue, settings: Settings) -> ExplainerStage:
    return (WithholdingExplainerStage if settings.citations == "ids" else ExplainerStage)(catalogue, settings)


if __name__ == "__main__":
    serve(EXPLAINER, stage)
