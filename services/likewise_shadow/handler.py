"""The shadow's worker. It reads the parser's topic in a group of its own, so no stage waits for it."""

import asyncio
from collections.abc import Sequence

from aiokafka import ConsumerRecord

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Rejection
from likewise.core.settings import Settings
from likewise.pipeline.stage import Outage
from likewise.pipeline.table import WorkerSpec
from likewise.privacy.marks import Private
from likewise.streaming.service import metrics
from likewise.streaming.service.handler import Handler
from likewise.streaming.service.records import Answer
from likewise_shadow.judge import Judge

SHADOW = WorkerSpec("shadow", "parsed", "shadow", 40_000, rejects="shadow", quotes=True)


class ShadowHandler(Handler):
    def __init__(self, settings: Settings) -> None:
        if not settings.shadow:
            raise LikewiseError("Shadows are off. Set LIKEWISE_SHADOW=true for this service and the gateway.")
        super().__init__(SHADOW, settings)
        self._judge = Judge(settings)

    async def answer(
        self, records: Sequence[ConsumerRecord], poison: Refusal | None, unread: bool
    ) -> list[Answer]:
        try:
            return [] if unread else await asyncio.to_thread(self._judge, records, poison)
        except LikewiseError as error:  # they wait until the version is mended, or the trial ended
            raise Outage(str(error)) from None

    def observe(self, records: int, sent: Sequence[Answer], seconds: float) -> None:
        metrics.RECORDS.labels("shadow").inc(records)  # also those passed over, as its lag counts them
        for one in sent:
            if isinstance(one.outcome, Rejection):
                metrics.REJECTIONS.labels("shadow", one.outcome.code).inc()

    def take_marks(self, private: Private) -> None:
        self._judge.marks = private
