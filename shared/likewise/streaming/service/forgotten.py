"""Refusing the requests of a person who was forgotten while they were queued, or before they were resent."""

import time

from aiokafka import ConsumerRecord

from likewise.audit.records import Record
from likewise.core.errors import Refusal
from likewise.core.messages import Rejection, StageName
from likewise.pipeline.jobs import Received
from likewise.privacy.ledger import Forgotten
from likewise.streaming.kafka.headers import resent_from

REFUSAL = Refusal("forgotten", "Its sender or its text has been forgotten since it was sent.")


def refused(
    record: ConsumerRecord, job: Received | Rejection, stage: StageName, forgotten: Forgotten
) -> Rejection | None:
    """A rejection without a payload, if the request is forgotten."""
    first = resent_from(record) or job.source
    if not first or (first.timestamp and first.timestamp.timestamp() > forgotten.latest):
        return None
    whole = job if isinstance(job, Rejection) else job.reject(stage, REFUSAL)
    request = Record(
        whole.model_copy(update={"source": first}).model_dump(mode="json"), record.key, time.time()
    )
    if request.is_persons(forgotten) or request.has_forgotten_text(forgotten):
        return Received(job.id, None, job.source).reject(stage, REFUSAL)
    return None
