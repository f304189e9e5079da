"""The marks of privacy on their compacted topic. A record's key is a mark, and a tombstone takes it back."""

import asyncio
import logging
import re
from collections.abc import Callable

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError

from likewise.core.settings import Settings
from likewise.privacy.marks import Mark, PlacedMark, Private
from likewise.streaming.kafka.connection import connection, denial
from likewise.streaming.kafka.reader import Reader
from likewise.streaming.kafka.topics import Topics

log = logging.getLogger(__name__)

KEY = re.compile(rb"([0-9a-f]{32}) ([0-9a-f]{32}) ([ -~]*)")
VALUE = b'{"schema":1}'
LOOK_SECONDS = 1


def key_of(mark: PlacedMark) -> bytes:
    return " ".join(mark).encode()


class MarkReader:
    def __init__(self, settings: Settings) -> None:
        self._reader = Reader(connection(settings), [Topics.of(settings).marks])
        self.placed, self.private = set[PlacedMark](), Private()

    async def start(self) -> None:
        """Read all the marks so far."""
        await self._reader.start(from_beginning=True)
        await self.catch_up()

    async def stop(self) -> None:
        await self._reader.stop()

    async def catch_up(self) -> None:
        is_changed = False
        try:
            async for record in self._reader.stored():
                is_changed = True
                self._take(record)
        finally:
            if is_changed:
                self.private = Private(Mark(one.text, one.masked) for one in self.placed)

    async def follow(self, tell: Callable[[Private], None]) -> None:
        """For ever. While Kafka is away no mark can be made either."""
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            try:
                await self.catch_up()
            except (KafkaError, OSError) as error:
                if denial(error):
                    raise
                log.debug("Cannot read the marks of privacy: %r", error)
            tell(self.private)

    def _take(self, record: ConsumerRecord) -> None:
        if not (found := KEY.fullmatch(record.key or b"")):
            log.warning(
                "Skipping %s:%d:%d, which is not a mark", record.topic, record.partition, record.offset
            )
        elif record.value is None:
            self.placed.discard(PlacedMark(*map(bytes.decode, found.groups())))
        else:
            self.placed.add(PlacedMark(*map(bytes.decode, found.groups())))
