"""Reading past rejections, and sending their requests again."""

import base64
import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Annotated, Self

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError
from pydantic import Field, ValidationError

from likewise.core.errors import LikewiseError
from likewise.core.messages import Message, Rejection, Source, source_id
from likewise.streaming.kafka.client import Client
from likewise.streaming.kafka.connection import denial
from likewise.streaming.kafka.headers import (
    FIRST_SOURCE,
    FOREIGN,
    FORM,
    REFERENCE,
    headers_of,
    resent_from,
    source_header,
    without,
)
from likewise.streaming.kafka.originals import Originals

log = logging.getLogger(__name__)


class Resent(Message):
    """A private note that a rejection is closed."""

    schema_: Annotated[int, Field(alias="schema")] = 1
    source: Source  # of the rejection
    again: str  # the new request's topic:partition:offset


class Rejections(Client):
    _keeps_notes = True

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        self._originals, self._denied = Originals(self._settings), set[str]()
        self._open.push_async_callback(self._originals.close)
        return self

    async def stored(self) -> AsyncGenerator[tuple[Rejection, ConsumerRecord], None]:
        """Those that the topic holds now, without duplicates, each with its record."""
        seen = set()
        async with self._reader(True, [self._topics.rejected]) as reader:
            async for record in reader.stored():
                result = self._result(record)
                if isinstance(result, Rejection) and result.source not in seen:
                    seen.add(result.source)
                    yield result, record

    async def resent(self) -> dict[Source | None, str]:
        """The sources of the rejections that were sent again, each with the new request's."""
        notes = []
        try:
            async with self._reader(True, [self._topics.resent]) as reader:
                async for record in reader.stored():
                    with suppress(ValidationError):
                        notes.append(Resent.model_validate_json(record.value or b""))
        except LikewiseError:
            self._do_without_notes()
        return {note.source: note.again for note in notes}

    async def send_again(self, rejection: Rejection, record: ConsumerRecord) -> bool:
        """Publish a reference to the request's first record or, if that is gone, the rejection's copy of it.

        Returns False if the rejection does not answer a request, or answers one that has been forgotten.
        """
        if rejection.source is None or rejection.code in ("invalid_message", "forgotten"):
            return False
        source = resent_from(record) or rejection.source
        headers = [*without(headers_of(record), FIRST_SOURCE), source_header(source)]
        value = _whole_payload(rejection)
        with self._kafka_errors():
            if not value or await self._may_exist(source):
                value, headers = REFERENCE, without(headers, FORM)
            elif FORM not in dict(headers) and source.topic != self._topics.sentences:
                headers.append(FOREIGN)  # stored by a release whose rejections held the whole record
            sent = await self._connected().send_and_wait(
                self._topics.sentences, value, record.key, headers=headers
            )
        await self._note(
            Resent(source=rejection.source, again=source_id(sent.topic, sent.partition, sent.offset))
        )
        return True

    async def _may_exist(self, source: Source) -> bool:
        """A user who may not look leaves it to the parser, rather than copy a text without need."""
        if source.topic in self._denied:
            return True
        try:
            return await self._originals.fetch(source) is not None
        except KafkaError as error:
            if not denial(error):
                raise
        self._denied.add(source.topic)
        log.warning(
            "This user may not read %s, so a request that has expired there is rejected as original_gone.",
            source.topic,
        )
        return True

    async def _note(self, note: Resent) -> None:
        if not self._keeps_notes:
            return
        value, key = note.model_dump_json().encode(), note.source.id.encode()
        try:
            with self._kafka_errors():
                await self._connected().send_and_wait(self._topics.resent, value, key)
        except LikewiseError:
            self._do_without_notes()

    def _do_without_notes(self) -> None:
        self._keeps_notes = False
        log.warning(
            "The topic %s is missing, or this user may not use it, "
            "so Likewise cannot record which rejections were sent again. They will still be listed.",
            self._topics.resent,
        )


def _whole_payload(rejection: Rejection) -> bytes | None:
    if rejection.payload is None or rejection.payload_truncated:
        return None
    if rejection.payload_encoding == "base64":
        return base64.b64decode(rejection.payload)
    return rejection.payload.encode()
