"""Delivering a batch's answers to Likewise's own topics, for as long as that takes."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from likewise.core.messages import Rejection
from likewise.core.settings import Settings
from likewise.pipeline.table import WorkerSpec
from likewise.streaming.kafka.connection import connection
from likewise.streaming.kafka.topics import Topics
from likewise.streaming.service.outbox import Outbox
from likewise.streaming.service.records import Answer
from likewise.streaming.service.writer import INVALID, TOO_LARGE, Unsent, Writer


def writer_options(stage: WorkerSpec, settings: Settings) -> dict[str, Any]:
    """A few results would fill aiokafka's 16 KB, and each batch of a partition needs a request."""
    return connection(settings) | {"max_batch_size": 400_000 if stage.large_results else 64_000}


class Sender:
    def __init__(self, stage: WorkerSpec, settings: Settings, outbox: Outbox | None = None) -> None:
        topics = Topics.of(settings)
        self._results, self._rejected = topics.written_by(stage), getattr(topics, stage.rejects)
        # Idempotent, so that it retries passing faults for as long as it takes, in order.
        self._writer = outbox or Writer(**writer_options(stage, settings), enable_idempotence=True)

    async def start(self) -> None:
        await self._writer.start()

    async def deliver(self, answers: Sequence[Answer]) -> list[Answer]:
        """Return what was sent, once Kafka has confirmed it all."""
        unsent, sent = defaultdict[str, Unsent](dict), list(answers)
        for i, answer in enumerate(answers):
            unsent[self._topic_of(answer)][i] = answer
        await asyncio.gather(*(self._until_refused(topic, own) for topic, own in unsent.items()))
        # Kafka does not say which record it minds.
        if refused := sorted(i for own in unsent.values() for i in own):
            await self._writer.restart()
            for i in refused:
                sent[i] = await self._deliver_alone(answers[i])
        return sent

    async def _until_refused(self, topic: str, unsent: Unsent) -> None:
        with suppress(*TOO_LARGE, INVALID):
            await self._writer.write(topic, unsent)

    async def _deliver_alone(self, answer: Answer) -> Answer:
        while True:
            try:
                await self._writer.write(self._topic_of(answer), {0: answer})
            except TOO_LARGE:
                answer = answer.smaller()
            except INVALID:
                if not (keyed := answer.keyed()):
                    raise
                answer = keyed
            else:
                return answer
            await self._writer.restart()

    def _topic_of(self, answer: Answer) -> str:
        return self._rejected if isinstance(answer.outcome, Rejection) else self._results
