from likewise.stages.explainer import ExplainerStage
from likewise.streaming.service import serve

if __name__ == "__main__":
    serve("explainer", lambda catalogue, _: ExplainerStage(catalogue))
