"""Delivering a batch's answers. Faust's own producer only logs a failed delivery."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError, UnknownError
from aiokafka.partitioner import DefaultPartitioner
from aiokafka.producer.message_accumulator import BatchBuilder

from likewise.core.messages import Decision, Rejection
from likewise.core.settings import Settings
from likewise.kafka.connection import connection
from likewise.kafka.topics import Topics, create_topics, routes_of
from likewise.service.records import Answer
from likewise.stages.jobs import Received
from likewise.stages.table import EXPLAINER, StageSpec

TOO_LARGE = (MessageSizeTooLargeError, RecordListTooLargeError)
INVALID = UnknownError  # aiokafka has no name for what a compacted topic says of a record without a key
HALF_LIFE_SECONDS = 30

_Place = tuple[str, int]  # a topic and a partition


class _Load:
    """The bytes lately sent to each partition, by which a record without a key avoids those of long texts."""

    def __init__(self) -> None:
        self._bytes, self._faded = defaultdict[int, float](float), time.monotonic()

    def place(self, key: bytes | None, size: int, partitions: list[int], online: Iterable[int]) -> int:
        if (halvings := (time.monotonic() - self._faded) / HALF_LIFE_SECONDS) > 1:
            self._bytes.update({partition: load * 0.5**halvings for partition, load in self._bytes.items()})
            self._faded = time.monotonic()
        if key is None:
            partition = min(online, key=self._bytes.__getitem__)
        else:
            partition = DefaultPartitioner()(key, partitions, partitions)
        self._bytes[partition] += size
        return partition


class Sender:
    def __init__(self, stage: StageSpec[Received], settings: Settings) -> None:
        self._options, self._topics = connection(settings), Topics.of(settings)
        self._results = self._topics.written_by(stage)
        self._settings, self._existing = settings, set[str]()
        self.routes = routes_of(settings) if stage is EXPLAINER else None
        self._loads = defaultdict[str, _Load](_Load)
        # A few results would fill aiokafka's 16 KB, and each batch of a partition needs a request.
        self._options["max_batch_size"] = 400_000 if stage.large_results else 64_000

    async def start(self) -> None:
        # Idempotent, so that it retries passing faults for as long as it takes, in order.
        self._producer = AIOKafkaProducer(**self._options, enable_idempotence=True)
        await self._producer.start()

    async def deliver(self, answers: Sequence[Answer]) -> list[Answer]:
        """Return what was sent, once Kafka has confirmed it all, and the copies on the routes too."""
        if not self.routes:
            return await self._deliver(answers)
        # First, or a missing topic would have the batch published again at every restart.
        await self.create({one.route for one in self._copies(answers) if one.route})
        sent = await self._deliver(answers)
        await self._deliver(
            self._copies(sent)
        )  # of what was sent, since one that is too large is a rejection
        return sent

    def _copies(self, answers: Sequence[Answer]) -> list[Answer]:
        return [
            replace(one, route=topic)
            for one in answers
            if self.routes and isinstance(one.outcome, Decision)
            for topic in self.routes.of(one.outcome)
        ]

    async def create(self, routes: set[str]) -> None:
        """A label that has just been taught has no topic yet."""
        if new := routes - self._existing:
            await create_topics(self._settings, new)
            self._existing |= new

    async def _deliver(self, answers: Sequence[Answer]) -> list[Answer]:
        unsent, sent = await self._placed(answers), list(answers)
        await asyncio.gather(*(self._until_refused(place, answers, own) for place, own in unsent.items()))
        if refused := sorted(itertools.chain(*unsent.values())):  # Kafka does not say which record it minds
            await self._start_anew()
            for i in refused:
                sent[i] = await self._deliver_alone(answers[i])
        return sent

    async def _until_refused(self, place: _Place, answers: Sequence[Answer], positions: list[int]) -> None:
        with suppress(*TOO_LARGE, INVALID):
            await self._send(place, answers, positions)

    async def _deliver_alone(self, answer: Answer) -> Answer:
        while True:
            (place,) = await self._placed([answer])
            try:
                await self._send(place, [answer], [0])
            except TOO_LARGE:
                await self._start_anew()
                answer = answer.smaller()
            except INVALID:
                if answer.key is not None or answer.job.source is None:
                    raise
                await self._start_anew()
                answer = replace(answer, key=answer.job.source.id.encode())
            else:
                return answer

    async def _start_anew(self) -> None:
        """A refused record leaves a hole in the producer's sequence numbers, which fails all after it."""
        await self._producer.stop()
        await self.start()

    async def _send(self, place: _Place, answers: Sequence[Answer], positions: list[int]) -> None:
        """Strike off `positions` as Kafka confirms them, batch by batch, so none overtakes a refused one."""
        topic, partition = place
        while positions:
            batch, taken = self._producer.create_batch(), 0
            # The first always fits.
            while taken < len(positions) and _append(batch, answers[positions[taken]]):
                taken += 1
            await (await self._producer.send_batch(batch, topic, partition=partition))
            del positions[:taken]

    async def _placed(self, answers: Sequence[Answer]) -> dict[_Place, list[int]]:
        """For each topic and partition, the positions of its answers."""
        topics = [
            self._topics.rejected if isinstance(one.outcome, Rejection) else one.route or self._results
            for one in answers
        ]
        placed = defaultdict[_Place, list[int]](list)
        for topic in set(topics):
            partitions = sorted(await self._producer.partitions_for(topic))
            online = self._producer.client.cluster.available_partitions_for_topic(topic) or partitions
            for i, answer in enumerate(answers):
                if topics[i] == topic:
                    partition = self._loads[topic].place(answer.key, answer.size, partitions, online)
                    placed[topic, partition].append(i)
        return placed


def _append(batch: BatchBuilder, answer: Answer) -> bool:
    return (
        batch.append(timestamp=None, key=answer.key, value=answer.value, headers=answer.headers) is not None
    )
