from likewise.stages.inference import InferenceStage
from likewise.streaming.service import serve

if __name__ == "__main__":
    serve("inference", lambda catalogue, _: InferenceStage(catalogue))
