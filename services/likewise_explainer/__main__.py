from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.service.process import serve
from likewise.stages.explainer import ExplainerStage, WithholdingExplainerStage
from likewise.stages.table import EXPLAINER


def stage(catalogue: Catalogue, settings: Settings) -> ExplainerStage:
    return (WithholdingExplainerStage if settings.citations == "ids" else ExplainerStage)(catalogue, settings)


if __name__ == "__main__":
    serve(EXPLAINER, stage)
