from likewise.core.startup import spare_spacy
from likewise.service.process import serve
from likewise.stages.intake import Intake
from likewise.stages.parser import ParserStage
from likewise.stages.table import PARSER

if __name__ == "__main__":
    spare_spacy()
    serve(PARSER, lambda catalogue, settings: ParserStage(catalogue, Intake.of(settings), settings))
