"""Publishing requests. One that Kafka stored twice would be decided twice, whatever the stages do."""

import asyncio
from collections.abc import Awaitable, Mapping, Sequence
from typing import Any

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaTimeoutError
from aiokafka.structs import RecordMetadata

from likewise.streaming.kafka.patches import abandon
from likewise.streaming.kafka.producer import new_producer


class Publisher:
    """An idempotent producer that gives up after its request timeout, where aiokafka's would try for ever.

    A record that fails leaves a hole in the sequence numbers. So all that wait then fail with it, and the
    next record gets a new producer. The first one does too, since only a writer may have a producer's id.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        """`options` are those of aiokafka's producer."""
        self._options, self._seconds = options, options["request_timeout_ms"] / 1000
        self._producer: AIOKafkaProducer | None = None
        self._waiting: dict[asyncio.Future[RecordMetadata], asyncio.TimerHandle] = {}
        self._starting, self._closing = asyncio.Lock(), set[asyncio.Task[None]]()

    async def send(
        self,
        topic: str,
        value: bytes | None,
        key: bytes | None,
        headers: Sequence[tuple[str, bytes | None]] = (),
    ) -> Awaitable[RecordMetadata]:
        """Queue a record, and return its confirmation, which is still to come."""
        producer = await self._started()
        delivery = await producer.send(topic, value, key, headers=list(headers))
        if producer is not self._producer:
            raise KafkaTimeoutError()
        loop = asyncio.get_running_loop()
        confirmation: asyncio.Future[RecordMetadata] = loop.create_future()
        self._waiting[confirmation] = loop.call_later(self._seconds, self._give_up, KafkaTimeoutError())
        delivery.add_done_callback(lambda _: self._settle(delivery, confirmation))
        return confirmation

    async def send_and_wait(
        self,
        topic: str,
        value: bytes | None,
        key: bytes | None,
        headers: Sequence[tuple[str, bytes | None]] = (),
    ) -> RecordMetadata:
        return await (await self.send(topic, value, key, headers))

    async def stop(self) -> None:
        self._give_up(KafkaTimeoutError())
        await asyncio.gather(*self._closing)

    async def _started(self) -> AIOKafkaProducer:
        if self._producer:
            return self._producer
        try:
            async with asyncio.timeout(self._seconds), self._starting:
                if not self._producer:
                    self._producer = await self._start()
                return self._producer
        except TimeoutError:
            raise KafkaTimeoutError() from None

    async def _start(self) -> AIOKafkaProducer:
        producer = new_producer(**self._options, enable_idempotence=True)
        try:
            await producer.start()
        except BaseException:
            await abandon(producer)
            raise
        return producer

    def _settle(
        self, delivery: asyncio.Future[RecordMetadata], confirmation: asyncio.Future[RecordMetadata]
    ) -> None:
        error = delivery.exception()
        if confirmation not in self._waiting:  # it was given up
            return
        if error:
            self._give_up(error)
            return
        self._waiting.pop(confirmation).cancel()
        if not confirmation.cancelled():
            confirmation.set_result(delivery.result())

    def _give_up(self, error: BaseException) -> None:
        producer, waiting = self._producer, self._waiting
        self._producer, self._waiting = None, {}
        for confirmation, timer in waiting.items():
            timer.cancel()
            if not confirmation.cancelled():
                confirmation.set_exception(error)
                confirmation.exception()  # or asyncio logs each one that its caller did not come to
        if producer:
            self._closing.add(task := asyncio.create_task(abandon(producer)))
            task.add_done_callback(self._closing.discard)
