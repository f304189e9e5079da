"""A worker's regular look at Kafka: is it there, what is the lag, has anything expired unread?"""

import asyncio
import logging
import time

from aiokafka.errors import KafkaError

from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.pipeline.table import WorkerSpec
from likewise.streaming.kafka.connection import Unreachable, check_access, denial
from likewise.streaming.kafka.offsets import Offsets, open_offsets
from likewise.streaming.kafka.topics import Topics, group_of
from likewise.streaming.service import metrics
from likewise.streaming.service.consumer import Consumer

log = logging.getLogger(__name__)

PAUSE_SECONDS = 2
SILENCE_SECONDS = 8


class Monitor:
    def __init__(self, stage: WorkerSpec, settings: Settings, consumer: Consumer) -> None:
        self._stage, self._settings, self._consumer = stage, settings, consumer
        self._heard, self._missing = float("-inf"), set[str]()
        metrics.EXPIRED.labels(stage.name)

    @property
    def in_touch(self) -> bool:
        return time.monotonic() - self._heard < SILENCE_SECONDS

    async def run(self) -> None:
        """It outwaits a broker that is away, and raises if the broker refuses."""
        while True:
            await self._look_until_it_fails()
            await asyncio.sleep(PAUSE_SECONDS)

    async def _look_until_it_fails(self) -> None:
        try:
            await check_access(self._settings)  # credentials can be revoked
            async with open_offsets(self._settings) as offsets:
                while True:
                    await asyncio.wait_for(self._look(offsets), SILENCE_SECONDS)
                    await asyncio.sleep(PAUSE_SECONDS)
        except (KafkaError, OSError, Unreachable) as error:
            if denied := denial(error):
                raise denied from None
            log.warning(
                "Kafka does not answer: %s", error if isinstance(error, LikewiseError) else repr(error)
            )

    async def _look(self, offsets: Offsets) -> None:
        stage, settings = self._stage.name, self._settings
        topics, consumer = Topics.of(settings), self._consumer
        gaps = [(tp, one, len(one.gaps)) for tp, one in consumer.checkpoint.partitions.items()]
        spans = await offsets.spans(group_of(stage, settings), topics.read_by(self._stage))
        missing = set(topics.read_by(self._stage)) - {tp.topic for tp in spans}
        for name in missing - self._missing:
            log.error("The topic %s does not exist. It is read as soon as it does.", name)
        self._missing = missing
        metrics.MISSING_TOPICS.labels(stage).set(len(missing))
        if missing <= {topics.input}:  # else the worker exits in time, and its successor creates the topic
            self._heard = time.monotonic()
        # A partition that is newer than the last rebalance is nobody's yet, so every worker counts it.
        known = {tp for topic in consumer.topics.values() for tp in topic.partitions}
        others = known - consumer.assignment() if known else known  # Faust raises until it has started
        metrics.LAG.labels(stage).set(sum(span.lag for tp, span in spans.items() if tp not in others))
        for tp, partition, count in gaps:
            if tp in spans and (expired := partition.take_expired(count, spans[tp].start)):
                log.error("%d records of %s:%d expired before they were read", expired, *tp)
                metrics.EXPIRED.labels(stage).inc(expired)
                metrics.LAST_EXPIRY.labels(stage).set_to_current_time()
