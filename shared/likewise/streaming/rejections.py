"""Reading past rejections, and sending their requests again."""

from collections.abc import AsyncGenerator

from aiokafka import ConsumerRecord

from likewise.messages import Rejection
from likewise.streaming.client import SILENCE_MS, Client
from likewise.streaming.topics import FOREIGN


class Rejections(Client):
    async def stored(self) -> AsyncGenerator[tuple[Rejection, ConsumerRecord], None]:
        """Those that the topic holds now, without duplicates, each with its record."""
        async with self._reader(True, [self._topics.rejected]) as reader:
            ends, seen = await reader.end_offsets(list(reader.assignment())), set()
            while behind := [tp for tp, end in ends.items() if await reader.position(tp) < end]:
                if not (batches := await reader.getmany(*behind, timeout_ms=SILENCE_MS)):
                    await reader.topics()  # raises if Kafka is away
                for record in (r for tp, records in batches.items() for r in records if r.offset < ends[tp]):
                    result = self._result(record)
                    if isinstance(result, Rejection) and result.source not in seen:
                        seen.add(result.source)
                        yield result, record

    async def send_again(self, payload: bytes, rejection: Rejection, record: ConsumerRecord) -> None:
        with self._kafka_errors():
            headers = list(record.headers)
            if rejection.source and rejection.source.topic != self._topics.sentences:
                headers.append(FOREIGN)
            await self._connected().send_and_wait(
                self._topics.sentences, payload, record.key, headers=headers
            )
