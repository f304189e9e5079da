"""A stage as a function from Kafka records to Kafka records."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import cast

from aiokafka import ConsumerRecord

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Decision, Rejection, Source, StageName
from likewise.kafka import wire
from likewise.kafka.topics import FOREIGN
from likewise.stages.jobs import Parsed, Received
from likewise.stages.stage import In, Loaded, Out, Stage

MAX_ENVELOPE_BYTES = 65_536  # of a record's key and headers
MAX_RECORD_BYTES = 1_000_000  # under the broker's default limit of 1 MiB, with room for framing
SHORT_PAYLOAD = 65_536  # characters, which fit a record even if JSON escapes each in six bytes
VERDICT = "likewise-label", "likewise-model", "likewise-abstained"  # a decision's headers

Headers = list[tuple[str, bytes | None]]


@dataclass(frozen=True)
class Answer:
    """The one record that answers a record."""

    stage: StageName
    job: Received | Rejection
    outcome: Parsed | Decision | Rejection
    key: bytes | None
    headers: Headers
    route: str | None = None  # the topic of a decision's copy

    @functools.cached_property
    def value(self) -> bytes:
        return (
            wire.pack(self.outcome)
            if isinstance(self.outcome, Parsed)
            else self.outcome.model_dump_json().encode()
        )

    @functools.cached_property
    def size(self) -> int:
        return len(self.value) + _size(self.key, self.headers)

    def smaller(self) -> "Answer":
        """For a record that Kafka will not take: a rejection; then with less payload; then without more."""
        if not isinstance(self.outcome, Rejection):
            assert isinstance(self.job, Received)
            refusal = Refusal(
                "result_too_large", f"The result has {self.size:,} bytes, which is too large for its topic."
            )
            headers = [header for header in self.headers if header[0] not in VERDICT]
            return replace(self, outcome=self.job.reject(self.stage, refusal), headers=headers, route=None)
        if payload := self.outcome.payload:
            kept = payload[:SHORT_PAYLOAD] if len(payload) > SHORT_PAYLOAD else ""
            return replace(
                self, outcome=self.outcome.model_copy(update={"payload": kept, "payload_truncated": True})
            )
        if self.key or self.headers:
            return replace(self, key=None, headers=[])
        raise LikewiseError(
            "Even a rejection without its payload is too large for the topic of rejections. "
            "Raise that topic's max.message.bytes."
        )


def read_jobs(stage: Stage[In, Out, Loaded], records: Sequence[ConsumerRecord]) -> list[In | Rejection]:
    """The records as jobs, with their models loaded: a death while loading is no record's doing."""
    jobs = [_read(stage, record) for record in records]
    stage.prepare({job.model for job in jobs if isinstance(job, Parsed)})
    stage.wait_for_inputs(job for job in jobs if not isinstance(job, Rejection))
    return jobs


def answer(
    stage: Stage[In, Out, Loaded],
    records: Sequence[ConsumerRecord],
    jobs: Sequence[In | Rejection],
    refusal: Refusal | None = None,
) -> list[Answer]:
    """For each record, the stage's result or a rejection. With a `refusal`, the stage does not see them."""
    if refusal:
        jobs = [
            job if isinstance(job, Rejection) else stage.identified(job).reject(stage.name, refusal)
            for job in jobs
        ]
    answers = []
    for record, job, outcome in zip(records, jobs, stage(jobs), strict=True):
        key, headers = (record.key, _headers(record)) if _envelope_fits(record) else (None, [])
        if isinstance(outcome, Decision):  # in place of any that the sender wrote
            values = outcome.label, outcome.model.name, str(outcome.abstained).lower()
            headers = [header for header in headers if header[0] not in VERDICT]
            headers += zip(VERDICT, map(str.encode, values), strict=True)
        one = Answer(stage.name, job, outcome, key, headers)
        answers.append(one if one.size <= MAX_RECORD_BYTES else one.smaller())
    return answers


def _read(stage: Stage[In, Out, Loaded], record: ConsumerRecord) -> In | Rejection:
    if not _envelope_fits(record):
        cause = f"The record's key and headers exceed {MAX_ENVELOPE_BYTES:,} bytes, and were not passed on."
        return stage.identified(_received(record)).reject(stage.name, Refusal("request_too_large", cause))
    try:
        takes = stage.spec.takes
        return cast(In, wire.unpack(record.value, takes) if issubclass(takes, Parsed) else _received(record))
    except Refusal as refusal:
        return _received(record).reject(stage.name, refusal)


def _received(record: ConsumerRecord) -> Received:
    source = Source(
        topic=record.topic, partition=record.partition, offset=record.offset, timestamp=_time(record)
    )
    return Received(source.id, record.value, source, foreign=FOREIGN in _headers(record))


def _time(record: ConsumerRecord) -> datetime | None:
    try:
        return datetime.fromtimestamp(record.timestamp / 1000, UTC) if record.timestamp >= 0 else None
    except (OverflowError, ValueError, OSError, TypeError):  # a producer may write any number here
        return None


def _headers(record: ConsumerRecord) -> Headers:
    return list(record.headers or ())


def _envelope_fits(record: ConsumerRecord) -> bool:
    return _size(record.key, _headers(record)) <= MAX_ENVELOPE_BYTES


def _size(key: bytes | None, headers: Headers) -> int:
    return len(key or b"") + sum(len(name.encode()) + len(value or b"") + 10 for name, value in headers)
