from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.intake import Intake, Schemas
from likewise.pipeline.parser import ParserStage
from likewise.pipeline.table import PARSER
from likewise.streaming.service.process import serve
from likewise.text.without_torch import keep_torch_from_spacy
from likewise_parser.handler import ParserHandler


def schemas(settings: Settings) -> Schemas | None:
    if not settings.schema_registry_url:
        return None
    try:
        from likewise_parser.registry import Registry
    except ImportError:
        raise LikewiseError(
            "LIKEWISE_SCHEMA_REGISTRY_URL needs an extra. In Likewise's checkout: pip install '.[registry]'"
        ) from None
    return Registry(settings)


def handler(settings: Settings) -> ParserHandler:
    keep_torch_from_spacy()
    intake = Intake.of(settings, schemas(settings))
    return ParserHandler(ParserStage(Catalogue.from_settings(settings), settings, intake))


if __name__ == "__main__":
    serve(PARSER, handler)
