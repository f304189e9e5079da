from likewise.lazy import spare_spacy_torch
from likewise.stages.intake import Intake
from likewise.stages.parser import ParserStage
from likewise.streaming.service import serve

if __name__ == "__main__":
    spare_spacy_torch()
    serve("parser", lambda catalogue, settings: ParserStage(catalogue, Intake.of(settings)))
