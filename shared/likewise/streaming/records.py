"""A stage as a function from Kafka records to Kafka records."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from faust.types import Message

from likewise.errors import Refusal
from likewise.messages import MAX_REQUEST_BYTES, Decision, Rejection, Source
from likewise.stages.intake import salvage_id
from likewise.stages.jobs import Classified, Compared, Parsed, Received
from likewise.stages.stage import Stage
from likewise.streaming import wire
from likewise.streaming.topics import Topics

MAX_RECORD_BYTES = 1_000_000  # under the broker's default limit of 1 MiB, with room for framing
READS = {"kernel": Parsed, "inference": Compared, "explainer": Classified}

Headers = list[tuple[str, bytes | None]]


class Outgoing(NamedTuple):
    topic: str
    value: bytes
    key: bytes | None
    headers: Headers


def answer(stage: Stage[Any, Any], topics: Topics, records: Sequence[Message]) -> list[Outgoing]:
    """Exactly one record for each record: the stage's result, or a rejection."""
    jobs = [_read(stage, record) for record in records]
    answers = []
    for record, job, outcome in zip(records, jobs, stage(jobs), strict=True):
        key, headers = (record.key, _headers(record)) if _envelope_fits(record) else (None, [])
        value = _write(outcome)
        if (size := len(value) + _size(key, headers)) > MAX_RECORD_BYTES and isinstance(job, Received):
            refusal = Refusal(
                "result_too_large", f"The result has {size:,} bytes, too many for a Kafka record."
            )
            outcome = job.reject(stage.name, refusal)
            value = _write(outcome)
        topic = topics.rejected if isinstance(outcome, Rejection) else topics.around(stage.name)[1]
        answers.append(Outgoing(topic, value, key, headers))
    return answers


def _read(stage: Stage[Any, Any], record: Message) -> Received | Rejection:
    source = Source(
        topic=record.topic, partition=record.partition, offset=record.offset, timestamp=_time(record)
    )
    job = Received(source.id, record.value, source)
    try:
        if not _envelope_fits(record):
            job = Received(salvage_id(record.value) or job.id, record.value, source)
            raise Refusal(
                "request_too_large",
                f"The record's key and headers exceed {MAX_REQUEST_BYTES:,} bytes, and were not passed on.",
            )
        return wire.unpack(record.value, READS[stage.name]) if stage.name in READS else job
    except Refusal as refusal:
        return job.reject(stage.name, refusal)


def _write(outcome: Parsed | Decision | Rejection) -> bytes:
    return wire.pack(outcome) if isinstance(outcome, Parsed) else outcome.model_dump_json().encode()


def _time(record: Message) -> datetime | None:
    try:
        return datetime.fromtimestamp(record.timestamp, UTC) if record.timestamp >= 0 else None
    except (OverflowError, ValueError, OSError, TypeError):  # a producer may write any number here
        return None


def _headers(record: Message) -> Headers:
    return list(record.headers or ())  # type: ignore[arg-type]


def _envelope_fits(record: Message) -> bool:
    return _size(record.key, _headers(record)) <= MAX_REQUEST_BYTES


def _size(key: bytes | None, headers: Headers) -> int:
    return len(key or b"") + sum(len(name.encode()) + len(value or b"") + 10 for name, value in headers)
