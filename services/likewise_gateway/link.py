"""The gateway's link to Kafka: it publishes, and follows the topics into the audit trail.

It joins no consumer group. Each gateway reads everything, so each sees its own callers' results.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from aiokafka.errors import KafkaConnectionError, KafkaError

from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import Decision, Feedback, Rejection, source_id
from likewise.core.orders import Receipt
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.streaming.kafka.connection import Unreachable, check_access, connection, denial, wait_for_kafka
from likewise.streaming.kafka.headers import REQUEST
from likewise.streaming.kafka.publisher import Publisher
from likewise.streaming.kafka.reader import Reader
from likewise.streaming.kafka.topics import Topics, create_topics
from likewise.streaming.service import metrics
from likewise_gateway.follower import Follower, Kinds, Shadowed

log = logging.getLogger("likewise.gateway")

T = TypeVar("T")

LOOK_SECONDS, SILENCE_SECONDS, REQUEST_SECONDS = 2, 8, 10
MOST_BEHIND = 5_000  # records; further back, a caller's result would come too late


class Link:
    def __init__(self, settings: Settings, trail: Trail, catalogue: Catalogue | None = None) -> None:
        self.settings, self._trail, self.topics = settings, trail, Topics.of(settings)
        self._catalogue, topics = catalogue, self.topics
        self._inputs = [topics.sentences, topics.marks, *([topics.teaching] if settings.teaching else [])]
        self._kinds: Kinds = {
            topics.explanations: Decision,
            topics.rejected: Rejection,
            topics.feedback: Feedback,
            **({topics.changes: Receipt} if settings.teaching else {}),
            **({topics.shadow: Shadowed} if settings.shadow else {}),
        }
        self._options = connection(settings)
        self._options |= {"request_timeout_ms": 1_000 * REQUEST_SECONDS, "metadata_max_age_ms": 5_000}
        self._publisher = Publisher(self._options)
        self._heard, self._behind = float("-inf"), 0
        self.news = asyncio.Event()  # set, and replaced, when the trail grows
        self.following, self._has_followed = asyncio.Event(), False
        self.closing = False

    @property
    def ready(self) -> bool:
        return (
            time.monotonic() - self._heard < SILENCE_SECONDS
            and self._behind < MOST_BEHIND
            and not self.closing
        )

    async def publish(self, topic: str, records: Sequence[tuple[bytes | None, bytes | None]]) -> list[str]:
        """Publish keys with their values, and return their sources once Kafka has them."""
        headers = [REQUEST] if topic == self.topics.sentences else []
        with _cancellation_as_error():
            deliveries = [await self._publisher.send(topic, value, key, headers) for key, value in records]
            sent = await asyncio.gather(*deliveries)
        return [source_id(one.topic, one.partition, one.offset) for one in sent]

    async def until(self, look: Callable[[], T]) -> T:
        """The first true answer of `look`, which is asked again whenever the trail grows."""
        while True:
            news = self.news  # taken before the look, so that nothing slips in between
            if found := await asyncio.to_thread(look):
                return found
            await news.wait()

    async def catch_up(self, *topics: str) -> None:
        """Wait until the trail holds all that the topics do now. Without Kafka, it holds all that it can."""
        try:
            await check_access(self.settings)
        except Unreachable:
            return
        await self.following.wait()
        with _cancellation_as_error():
            ends = {tp: end for tp, end in (await self._reader.ends()).items() if tp.topic in topics}
        while self._follower.behind(ends):
            await asyncio.sleep(0.05)

    async def run(self) -> None:
        while True:
            try:
                with _cancellation_as_error():
                    await wait_for_kafka(self.settings)
                    await self._connect_and_follow()
            except (KafkaError, TimeoutError, LikewiseError) as error:
                # A set-up that has worked is not wrong: a topic is being recreated, or a broker restarted.
                if denial(error) or (isinstance(error, LikewiseError) and not self._has_followed):
                    raise
                log.warning("Reconnecting to Kafka after an error: %r", error)
                await asyncio.sleep(1)

    async def _connect_and_follow(self) -> None:
        await create_topics(self.settings, [*self._inputs, *self._kinds])
        self._reader = Reader(self._options, list(self._kinds))
        try:
            await self._reader.start(from_beginning=True)
            self._follower = Follower(self._trail, self._kinds, self._reader, self._catalogue)
            await self._follow()
        finally:
            self._heard = float("-inf")
            self.following.clear()
            stops = asyncio.gather(self._publisher.stop(), self._reader.stop(), return_exceptions=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(stops, REQUEST_SECONDS)

    async def _follow(self) -> None:
        """Until a topic is deleted, which connecting anew will create."""
        while self._reader.topics.keys() == self._kinds.keys():
            self._behind = await asyncio.wait_for(self._follower.lag(), SILENCE_SECONDS)
            self._heard, self._has_followed = time.monotonic(), True
            self.following.set()
            metrics.LAG.labels("gateway").set(self._behind)
            while time.monotonic() < self._heard + LOOK_SECONDS:
                if await self._follower.store_next():
                    news, self.news = self.news, asyncio.Event()
                    news.set()


@contextmanager
def _cancellation_as_error() -> Iterator[None]:
    """aiokafka lets the cancellation of its own tasks out, which would pass for that of the caller."""
    try:
        yield
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise KafkaConnectionError("aiokafka cancelled the operation") from error
