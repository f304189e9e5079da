"""The explainer with routes: it also copies each decision to its teams' topics."""

from collections.abc import Sequence

from likewise.pipeline.explainer import ExplainerStage
from likewise.streaming.kafka.topics import routes_of
from likewise.streaming.service import metrics
from likewise.streaming.service.handler import StageHandler
from likewise.streaming.service.records import Answer
from likewise.streaming.service.sender import writer_options
from likewise.streaming.service.writer import Writer
from likewise_explainer.router import Router


class RoutingHandler(StageHandler):
    def __init__(self, stage: ExplainerStage) -> None:
        super().__init__(stage)
        # Not idempotent, since that producer never gives a record up.
        writer = self.outbox or Writer(**writer_options(stage.spec, stage.settings), acks="all")
        self._router = Router(routes_of(stage.settings), writer, stage.settings)

    async def start(self) -> None:
        await super().start()
        await self._router.start()
        await self._router.create(map(self.stage.catalogue.open, self.stage.ready_versions))

    async def deliver(self, answers: Sequence[Answer]) -> list[Answer]:
        """Return what was sent, once Kafka has confirmed it all, and each copy or else its rejection."""
        sent = await super().deliver(answers)
        # Of what was sent, since a decision that is too large has become a rejection.
        await super().deliver(await self._router.copy(sent))
        return sent

    def observe(self, records: int, sent: Sequence[Answer], seconds: float) -> None:
        super().observe(records, sent, seconds)
        for topic, count in self._router.refused.items():
            metrics.REFUSED_COPIES.labels(topic).inc(count)
