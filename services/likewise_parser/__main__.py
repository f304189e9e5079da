from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.intake import Intake, Schemas
from likewise.pipeline.parser import ParserStage
from likewise.pipeline.table import PARSER
from likewise.streaming.service.process import serve


def schemas(settings: Settings) -> Schemas | None:
    if not settings.schema_registry_url:
        return None
    try:
        from likewise.streaming.kafka.registry import Registry
    except ImportError:
        raise LikewiseError(
            "LIKEWISE_SCHEMA_REGISTRY_URL needs an extra. In Likewise's checkout: pip install '.[registry]'"
        ) from None
    return Registry(settings)


def stage(catalogue: Catalogue, settings: Settings) -> ParserStage:
    return ParserStage(catalogue, Intake.of(settings, schemas(settings)), settings)


if __name__ == "__main__":
    serve(PARSER, stage)
