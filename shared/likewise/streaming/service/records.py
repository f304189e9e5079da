"""A stage as a function from Kafka records to Kafka records."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

from aiokafka import ConsumerRecord

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Decision, Rejection, StageName
from likewise.pipeline.jobs import Form, Parsed, Received
from likewise.pipeline.stage import In, Loaded, Out, Stage
from likewise.streaming.kafka import wire
from likewise.streaming.kafka.headers import (
    FOREIGN,
    FORM,
    REQUEST,
    ROUTED,
    Headers,
    headers_of,
    own_headers,
    without,
)
from likewise.streaming.kafka.originals import source_of
from likewise.streaming.service.forgotten import refused

MAX_ENVELOPE_BYTES = 65_536  # of a record's key and headers
MAX_RECORD_BYTES = 1_000_000  # under the broker's default limit of 1 MiB, with room for framing
SHORT_PAYLOAD = 65_536  # characters, which fit a record even if JSON escapes each in six bytes
VERDICT = "likewise-label", "likewise-model", "likewise-abstained", "likewise-confidence"  # as headers
PARENT = "likewise-parent"


@dataclass(frozen=True)
class Answer:
    """The one record that answers a record."""

    stage: StageName
    job: Received | Rejection
    outcome: Parsed | Decision | Rejection
    key: bytes | None
    headers: Headers  # of the request

    @functools.cached_property
    def value(self) -> bytes:
        return (
            wire.pack(self.outcome)
            if isinstance(self.outcome, Parsed)
            else self.outcome.model_dump_json().encode()
        )

    @functools.cached_property
    def published_headers(self) -> Headers:
        if not isinstance(decision := self.outcome, Decision):
            return self.headers
        values = (
            decision.label,
            decision.model.name,
            str(decision.abstained).lower(),
            f"{decision.confidence:.6f}",
        )
        verdict = zip(VERDICT, map(str.encode, values), strict=True)
        parent = [(PARENT, own.label.encode())] if (own := decision.parent) and not own.abstained else []
        # In place of any of the sender's.
        return [*without(self.headers, FORM, ROUTED, PARENT, *VERDICT), *verdict, *parent]

    @functools.cached_property
    def size(self) -> int:
        return len(self.value) + _size(self.key, self.published_headers)

    def keyed(self) -> "Answer | None":
        """The answer with its source as its key, for a compacted topic. None if it has a key."""
        source = self.job.source
        return replace(self, key=source.id.encode()) if source and self.key is None else None

    def rejected(self, refusal: Refusal, headers: Headers) -> "Answer":
        """A rejection in the place of a result."""
        assert isinstance(self.job, Received)
        return _fitted(replace(self, outcome=self.job.reject(self.stage, refusal), headers=headers))

    def smaller(self) -> "Answer":
        """For a record that Kafka will not take: a rejection; then with less payload; then without more."""
        if not isinstance(self.outcome, Rejection):
            cause = f"The result has {self.size:,} bytes, which is too large for its topic."
            return self.rejected(Refusal("result_too_large", cause), self.headers)
        if payload := self.outcome.payload:
            kept = payload[:SHORT_PAYLOAD] if len(payload) > SHORT_PAYLOAD else ""
            return replace(
                self, outcome=self.outcome.model_copy(update={"payload": kept, "payload_truncated": True})
            )
        if self.key or self.headers != own_headers(self.headers):
            return replace(self, key=None, headers=own_headers(self.headers))
        if self.headers:
            return replace(self, headers=[])
        raise LikewiseError(
            "Even a rejection without its payload is too large for the topic of rejections. "
            "Raise that topic's max.message.bytes."
        )


def read_jobs(
    stage: Stage[In, Out, Loaded], records: Sequence[ConsumerRecord], refusals: Mapping[int, Refusal]
) -> list[In | Rejection]:
    """The records as jobs. `refusals` are for those that are not to be read, by position."""
    jobs = [_read(stage, record, refusals.get(i)) for i, record in enumerate(records)]
    for record, job in zip(records, jobs, strict=True):
        if isinstance(job, Parsed):
            stage.wait_until_listed(job.model, record.timestamp / 1000)
    return jobs


def answer(
    stage: Stage[In, Out, Loaded],
    records: Sequence[ConsumerRecord],
    jobs: Sequence[In | Rejection],
    refusal: Refusal | None = None,
) -> list[Answer]:
    """For each record, the stage's result or a rejection. With a `refusal`, the stage does not see them."""
    # First, so that no rejection from here on holds more of a foreign record than its named fields.
    jobs = [job if isinstance(job, Rejection) else stage.identified(job) for job in jobs]
    if forgotten := stage.catalogue.forgotten():
        pairs = zip(records, jobs, strict=True)
        jobs = [refused(record, job, stage.name, forgotten) or job for record, job in pairs]
    admitted: list[In | Rejection] = []
    for record, job in zip(records, jobs, strict=True):
        cause = _envelope_fault(record) or refusal
        admitted.append(job.reject(stage.name, cause) if cause and not isinstance(job, Rejection) else job)
    return [
        _fitted(Answer(stage.name, job, outcome, *_envelope(record, job)))
        for record, job, outcome in zip(records, jobs, stage(admitted), strict=True)
    ]


def _fitted(one: Answer) -> Answer:
    while one.size > MAX_RECORD_BYTES:
        one = one.smaller()
    return one


def _read(stage: Stage[In, Out, Loaded], record: ConsumerRecord, refusal: Refusal | None) -> In | Rejection:
    if refusal:
        return replace(_received(record), payload=None).reject(stage.name, refusal)
    try:
        takes = stage.spec.takes
        return cast(In, wire.unpack(record.value, takes) if issubclass(takes, Parsed) else _received(record))
    except Refusal as fault:
        return _received(record).reject(stage.name, fault)


def _received(record: ConsumerRecord) -> Received:
    source, headers = source_of(record), headers_of(record)
    form: Form | None = "foreign" if FOREIGN in headers else "request" if REQUEST in headers else None
    return Received(source.id, record.value, source, form=form)


def _envelope(record: ConsumerRecord, job: Received | Rejection) -> tuple[bytes | None, Headers]:
    """The key and the headers that are passed on."""
    key, headers = record.key, headers_of(record)
    if _envelope_fault(record):
        key, headers = None, own_headers(headers)
    if isinstance(job, Received) and job.form == "extract":
        headers = [*without(headers, FORM), REQUEST]  # so that a rejection's payload can be sent as it is
    return key, headers


def _envelope_fault(record: ConsumerRecord) -> Refusal | None:
    """Likewise's own headers do not count, since they are added on the way."""
    headers = headers_of(record)
    if _size(record.key, headers) - _size(None, own_headers(headers)) <= MAX_ENVELOPE_BYTES:
        return None
    cause = f"The record's key and headers exceed {MAX_ENVELOPE_BYTES:,} bytes, and were not passed on."
    return Refusal("request_too_large", cause)


def _size(key: bytes | None, headers: Headers) -> int:
    return len(key or b"") + sum(len(name.encode()) + len(value or b"") + 10 for name, value in headers)
