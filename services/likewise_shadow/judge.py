"""Which live requests a shadow judges, and what it makes of them."""

import hashlib
import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from aiokafka import ConsumerRecord

from likewise.audit.facts import FOLLOW_UP
from likewise.audit.shadows import ShadowRejection
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import Decision, ModelRef, Result
from likewise.core.settings import Settings
from likewise.model.catalogue import read_explanation
from likewise.model.folder import Model
from likewise.model.quotes import quotes_of
from likewise.model.store import Shadow, Store
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Form, Parsed, Received
from likewise.privacy.concealing import concealed, withheld
from likewise.privacy.hidden import Hidden
from likewise.privacy.marks import Private
from likewise.streaming.kafka import wire
from likewise.streaming.kafka.headers import REQUEST, headers_of
from likewise.streaming.service import metrics
from likewise.streaming.service.forgotten import refused
from likewise.streaming.service.records import MAX_RECORD_BYTES

if TYPE_CHECKING:
    from likewise.pipeline.pipeline import Pipeline

log = logging.getLogger("likewise.shadow")

RETRY_SECONDS = 5  # for a version that cannot be loaded
TOO_LARGE = Refusal("result_too_large", f"The result exceeds {MAX_RECORD_BYTES:,} bytes.")


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._stores = settings, list(map(Store, filter(Store.exists, settings.model_paths)))
        self._intake = Intake.of(settings)  # as the live parser's
        self._pipelines: dict[ModelRef, Pipeline] = {}
        self.marks = Private()

    def __call__(self, records: Sequence[ConsumerRecord]) -> list[tuple[bytes | None, bytes]]:
        """The keys and values to publish."""
        while True:
            try:
                return list(self._judged(records))
            except LikewiseError as error:  # they wait until the version is mended, or the trial ended
                log.error("%s", error)
                time.sleep(RETRY_SECONDS)

    def _judged(self, records: Sequence[ConsumerRecord]) -> Iterator[tuple[bytes | None, bytes]]:
        entries = (
            (name, one.shadow, store) for store in self._stores for name, one in store.read().models.items()
        )
        trials = {name: (shadow, store) for name, shadow, store in entries if shadow}
        wanted = {ModelRef(name=name, id=shadow.version) for name, (shadow, _) in trials.items()}
        self._pipelines = {ref: one for ref, one in self._pipelines.items() if ref in wanted}
        chosen = defaultdict[str, list[tuple[ConsumerRecord, Parsed]]](list)
        for record in records if trials else ():
            with suppress(Refusal):
                job = wire.unpack(record.value, Parsed)
                if job.model.name in trials and is_chosen(job, record.timestamp, trials[job.model.name][0]):
                    chosen[job.model.name].append((record, job))
        for name, own in chosen.items():
            shadow, store = trials[name]
            yield from self._judged_by(ModelRef(name=name, id=shadow.version), store, own)

    def _judged_by(
        self, ref: ModelRef, store: Store, chosen: Sequence[tuple[ConsumerRecord, Parsed]]
    ) -> Iterator[tuple[bytes | None, bytes]]:
        if forgotten := store.forgotten():
            chosen = [pair for pair in chosen if not refused(*pair, "parser", forgotten)]
        parser, kernel, inference, explainer = self._pipeline(ref, store).stages
        results = explainer(inference(kernel(parser([self._as_sent(*pair) for pair in chosen]))))
        quotes = quotes_of(Model(store.path(ref.id), name=ref.name))
        hidden = Hidden(quotes, self.marks | store.private(ref), store.forgotten())
        for (record, job), result in zip(chosen, results, strict=True):
            yield record.key, self._value(result, job, ref, hidden)

    def _as_sent(self, record: ConsumerRecord, job: Parsed) -> Received:
        """The request for the shadow, with its whole text, since its limits may not be the live model's."""
        text = job.request.text
        if job.truncated and self._intake.truncate:
            form: Form | None = "request" if REQUEST in headers_of(record) else None
            with suppress(Refusal):
                text = self._intake.request_of(Received(job.id, job.payload, job.source, form=form)).text
        request = job.request.model_copy(update={"text": text, "model": None, "id": job.id})
        # As an extract, since its size has been checked, and may have grown by being written again.
        return Received(job.id, request.model_dump_json().encode(), job.source, form="extract")

    def _value(self, result: Result, job: Parsed, ref: ModelRef, hidden: Hidden) -> bytes:
        if isinstance(result, Decision):
            result = concealed(result, hidden.placeholder)
            result = withheld(result) if self._settings.citations == "ids" else result
            if len(value := result.model_dump_json().encode()) <= MAX_RECORD_BYTES:
                return value
            result = job.reject("explainer", TOO_LARGE)
        metrics.REJECTIONS.labels("shadow", result.code).inc()
        fields = dict(result) | {"model": ref, "payload": None, "payload_truncated": False}
        return ShadowRejection.model_validate(fields).model_dump_json().encode()

    def _pipeline(self, ref: ModelRef, store: Store) -> "Pipeline":
        if ref not in self._pipelines:
            from likewise.pipeline.pipeline import Pipeline  # only now, since the service is mostly idle

            model = Model(store.path(ref.id), read_explanation(self._settings.explanation_config), ref.name)
            self._pipelines[ref] = Pipeline(model, self._intake)
        return self._pipelines[ref]


def is_chosen(job: Parsed, parsed_ms: int, shadow: Shadow) -> bool:
    """By a hash of its source, so that a duplicate is chosen alike."""
    if not job.source or parsed_ms < int(1_000 * shadow.since.timestamp()) or job.model.id == shadow.version:
        return False
    # A request that names a version would keep it after a promotion.
    if job.request.model not in (None, "", job.model.name) or FOLLOW_UP in (job.request.meta or ()):
        return False
    return int.from_bytes(hashlib.sha256(job.source.id.encode()).digest()[:6]) / 2**48 < shadow.share
