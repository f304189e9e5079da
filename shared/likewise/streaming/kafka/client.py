"""Publishing requests and following their results."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, contextmanager
from typing import Any, Self

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError, MessageSizeTooLargeError, UnknownTopicOrPartitionError
from cachetools import FIFOCache
from pydantic import ValidationError

from likewise.core.errors import LikewiseError
from likewise.core.messages import ROUTE_REFUSED, Decision, Rejection, Result, Style, source_id
from likewise.core.payloads import RequestLike, as_many, is_request, is_single, to_payload
from likewise.core.settings import read_settings
from likewise.streaming.kafka.connection import check_access, connection, denial
from likewise.streaming.kafka.headers import REQUEST
from likewise.streaming.kafka.log_floods import without_floods
from likewise.streaming.kafka.publisher import Publisher
from likewise.streaming.kafka.reader import Reader
from likewise.streaming.kafka.topics import Topics

log = logging.getLogger(__name__)

REMEMBERED_SOURCES = 100_000
REQUEST_TIMEOUT_MS = 15_000


class Client:
    """An asynchronous client that talks to running Likewise services through Kafka.

    Use it as `async with Client() as client`. Entering the block connects, and raises `LikewiseError` if
    Kafka is unreachable or refuses the credentials.
    """

    def __init__(self, bootstrap: str | None = None, *, topic_prefix: str | None = None) -> None:
        """Configure the client, without connecting yet. TLS and SASL come from the LIKEWISE_* settings.

        Args:
            bootstrap: Kafka's `host:port`, or several separated by commas. The default is
                LIKEWISE_KAFKA_BOOTSTRAP, or else 127.0.0.1:9092.
            topic_prefix: The prefix of the topics' names. The default is LIKEWISE_TOPIC_PREFIX, or else
                "likewise".

        Raises:
            LikewiseError: If an argument or a setting is invalid.
        """
        settings = read_settings(kafka_bootstrap=bootstrap, topic_prefix=topic_prefix)
        self._bootstrap, self._topics = settings.kafka_bootstrap, Topics.of(settings)
        self._settings = settings
        self._options = {**connection(settings), "request_timeout_ms": REQUEST_TIMEOUT_MS}
        self._publisher: Publisher | None = None

    async def __aenter__(self) -> Self:
        await check_access(self._settings)
        self._publisher, self._open = Publisher(self._options), AsyncExitStack()
        self._open.enter_context(without_floods())
        self._open.push_async_callback(self._publisher.stop)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._connected()
        await self._open.aclose()
        self._publisher = None

    async def send(
        self,
        texts: RequestLike | Iterable[RequestLike | bytes],
        *,
        key: str | bytes | None = None,
        model: str | None = None,
        style: Style | None = None,
        about: str | None = None,
    ) -> list[str]:
        """Publish requests, and wait until Kafka has acknowledged them, but not for their results.

        Args:
            texts: One request, or an iterable of them. A string is always the text itself. A mapping or a
                `Request` can set other fields too, and bytes are a Kafka record's value.
            key: The Kafka key of all the records. Requests with the same key keep their order.
            model: The name of a served model, for requests that name none.
            style: "basic", "multiplicative" or "contrastive", for requests that name no style.
            about: The label to explain, for requests that name none.

        Returns:
            The "topic:partition:offset" of each request, which is also the `source.id` of its result. This is
            a list even for a single request.

        Raises:
            LikewiseError: If the client is not connected, Kafka is unreachable or denies access, the topic
                does not exist, or a request is too large for Kafka. Earlier requests may have been published.
        """
        publisher, key = self._connected(), key.encode() if isinstance(key, str) else key
        with self._kafka_errors():
            deliveries = []
            for number, text in enumerate(as_many(texts), start=1):
                payload = to_payload(text, model=model, style=style, about=about)
                headers = [REQUEST] if is_request(payload) else []  # else LIKEWISE_TEXT_FIELDS may apply
                try:
                    deliveries.append(await publisher.send(self._topics.sentences, payload, key, headers))
                except MessageSizeTooLargeError:
                    await asyncio.gather(*deliveries)
                    raise LikewiseError(
                        f"Request {number} is too large for Kafka. Only those before it were published."
                    ) from None
            return [source_id(r.topic, r.partition, r.offset) for r in await asyncio.gather(*deliveries)]

    async def explain(
        self,
        texts: RequestLike | Iterable[RequestLike | bytes],
        *,
        key: str | bytes | None = None,
        model: str | None = None,
        style: Style | None = None,
        about: str | None = None,
        timeout: float = 60,
    ) -> Any:
        """Publish requests, and wait for their results.

        Args:
            texts: One request, or an iterable of them, as for `send`.
            key: The Kafka key of all the records.
            model: The name of a served model, for requests that name none.
            style: "basic", "multiplicative" or "contrastive", for requests that name no style.
            about: The label to explain, for requests that name none.
            timeout: How many seconds to wait for the next result. Each result restarts the clock.

        Returns:
            A list with a `Decision` or a `Rejection` for each request, in order, or just the result if
            `texts` is a single request.

        Raises:
            LikewiseError: For the same reasons as `send`, or if the timeout passes. After a timeout the
                requests remain published, and the services can still answer them.
        """
        async with self._reader(from_beginning=False) as reader, aclosing(self._results(reader)) as results:
            sent = await self.send(texts, key=key, model=model, style=style, about=about)
            missing, answers = set(sent), {}
            try:
                async with asyncio.timeout(timeout) as deadline:
                    while missing:
                        result = await anext(results)
                        if result.source and result.source.id in missing:
                            missing.remove(result.source.id)
                            answers[result.source.id] = result
                            deadline.reschedule(asyncio.get_running_loop().time() + timeout)
            except TimeoutError:
                raise LikewiseError(
                    f"{len(missing)} of {len(sent)} requests are published, but no answer came for "
                    f"{timeout:g} s. Check that all four services are running."
                ) from None
        return answers[sent[0]] if is_single(texts) else [answers[source] for source in sent]

    async def watch(self, *, from_beginning: bool = False) -> AsyncGenerator[Result, None]:
        """Follow the results of all requests, whoever sent them.

        Args:
            from_beginning: Whether to start at the oldest result that Kafka holds, rather than at the next
                new one.

        Yields:
            Each `Decision` and `Rejection` as it arrives. A duplicate of one of the last 100,000 results is
            dropped.

        Raises:
            LikewiseError: If the client is not connected, Kafka is unreachable at the start or denies access,
                or the topics do not exist.
        """
        async with self._reader(from_beginning) as reader, aclosing(self._results(reader)) as results:
            async for result in results:
                yield result

    @asynccontextmanager
    async def _reader(self, from_beginning: bool, topics: Sequence[str] = ()) -> AsyncIterator[Reader]:
        """With its positions fixed before anything is sent."""
        self._connected()
        reader = Reader(self._options, topics or (self._topics.explanations, self._topics.rejected))
        try:
            with self._kafka_errors():
                # The services may be just creating the topics of results.
                await reader.start(from_beginning, patience=0 if topics else REQUEST_TIMEOUT_MS / 1000)
                yield reader
        finally:
            await reader.stop()

    async def _results(self, reader: Reader) -> AsyncGenerator[Result, None]:
        seen: FIFOCache[object, None] = FIFOCache(REMEMBERED_SOURCES)
        async for record in reader.follow():
            result = self._result(record)
            if isinstance(result, Rejection) and result.code == ROUTE_REFUSED:
                continue  # its request has a decision
            if result and (result.source is None or result.source not in seen):
                seen[result.source] = None
                yield result

    def _result(self, record: ConsumerRecord) -> Result | None:
        kind = Rejection if record.topic == self._topics.rejected else Decision
        try:
            return kind.model_validate_json(record.value or b"")
        except ValidationError:
            log.warning(
                "Skipping the record %s, which is not a result in Likewise's format.",
                source_id(record.topic, record.partition, record.offset),
            )
            return None

    def _connected(self) -> Publisher:
        if self._publisher is None:
            raise LikewiseError("The client is not connected. Use it as `async with Client() as client`.")
        return self._publisher

    @contextmanager
    def _kafka_errors(self) -> Iterator[None]:
        try:
            yield
        except UnknownTopicOrPartitionError:
            raise LikewiseError(
                f"Kafka at {self._bootstrap} lacks Likewise's topics, such as {self._topics.sentences}. "
                "Start the services, which create them, or correct LIKEWISE_TOPIC_PREFIX."
            ) from None
        except KafkaError as error:
            raise denial(error) or LikewiseError(
                f"Cannot use Kafka at {self._bootstrap} ({type(error).__name__}). "
                "Start one with `likewise up`, or name yours with --bootstrap or LIKEWISE_KAFKA_BOOTSTRAP."
            ) from None
