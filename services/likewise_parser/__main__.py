from likewise.stages.parser import ParserStage
from likewise.streaming.service import serve

if __name__ == "__main__":
    serve(lambda catalogue, settings: ParserStage(catalogue, settings.input_format))
