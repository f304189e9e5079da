"""The parser reads users' records, of which some only refer to a request that is sent again."""

from collections.abc import Mapping, Sequence

from aiokafka import ConsumerRecord

from likewise.core.errors import Refusal
from likewise.pipeline.parser import ParserStage
from likewise.streaming.service.handler import StageHandler
from likewise_parser.references import References


class ParserHandler(StageHandler):
    def __init__(self, stage: ParserStage) -> None:
        super().__init__(stage)
        self._references = References(stage.settings)

    async def resolve(
        self, records: Sequence[ConsumerRecord], follow: bool
    ) -> tuple[Sequence[ConsumerRecord], Mapping[int, Refusal]]:
        return await self._references.resolve(records, follow)

    async def close(self) -> None:
        await super().close()
        await self._references.close()
