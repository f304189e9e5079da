"""The parser's side of `likewise rejected --resend`: a reference gets the value of its original."""

from collections.abc import Sequence
from dataclasses import replace

from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaError

from likewise.core.errors import Refusal
from likewise.core.messages import Source
from likewise.core.settings import Settings
from likewise.pipeline.stage import Outage
from likewise.streaming.kafka.connection import denial
from likewise.streaming.kafka.headers import (
    FIRST_SOURCE,
    FOREIGN,
    FORM,
    ROUTED,
    headers_of,
    is_reference,
    resent_from,
    without,
)
from likewise.streaming.kafka.originals import Originals
from likewise.streaming.kafka.topics import Topics


class References:
    """Fills in references, which stand for requests that are sent again without a copy of their value."""

    def __init__(self, settings: Settings) -> None:
        self._topics, self._originals = Topics.of(settings), Originals(settings)

    async def resolve(
        self, records: Sequence[ConsumerRecord], follow: bool = True
    ) -> tuple[list[ConsumerRecord], dict[int, Refusal]]:
        """The records with their values, and by position the refusals of references that lead nowhere."""
        resolved, refusals = list(records), {}
        for i, record in enumerate(records):
            if record.topic == self._topics.input:  # another system cannot speak for Likewise
                resolved[i] = replace(record, headers=without(headers_of(record), FORM, FIRST_SOURCE, ROUTED))
            elif follow and record.topic == self._topics.sentences and is_reference(record):
                try:
                    resolved[i] = await self._filled(record)
                except Refusal as refusal:
                    refusals[i] = refusal
        return resolved, refusals

    async def close(self) -> None:
        await self._originals.close()

    async def _filled(self, reference: ConsumerRecord) -> ConsumerRecord:
        source = resent_from(reference)
        if not source or source.topic not in (self._topics.sentences, self._topics.input):
            raise Refusal(
                "invalid_reference",
                f"The header {FIRST_SOURCE} names no record of a topic that the parser reads. "
                "If the input topic was another one then, set LIKEWISE_INPUT_TOPIC to that.",
            )
        original = await self._fetch(source)
        if not original:
            raise Refusal(
                "original_gone",
                f"Kafka no longer holds the record {source.id}. Send it again from where it came from.",
            )
        form = [header for header in headers_of(original) if header[0] == FORM]
        form = [FOREIGN] if original.topic == self._topics.input else form[-1:]
        return replace(reference, value=original.value, headers=without(headers_of(reference), FORM) + form)

    async def _fetch(self, source: Source) -> ConsumerRecord | None:
        try:
            return await self._originals.fetch(source)
        except KafkaError as error:
            raise denial(error) or Outage(f"Waiting for Kafka, to read {source.id}: {error!r}") from None
