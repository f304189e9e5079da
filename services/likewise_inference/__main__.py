from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.table import INFERENCE
from likewise.streaming.service.process import serve

if __name__ == "__main__":
    serve(INFERENCE, InferenceStage)
