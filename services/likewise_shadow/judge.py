"""Which live requests a shadow judges, and what it makes of them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aiokafka import ConsumerRecord

from likewise.audit.facts import FOLLOW_UP
from likewise.audit.shadows import ShadowRejection
from likewise.core.errors import Refusal
from likewise.core.messages import Decision, ModelRef, Rejection, Result, StageName
from likewise.core.settings import Settings
from likewise.model.catalogue import read_explanation
from likewise.model.folder import Model
from likewise.model.quotes import quotes_of
from likewise.model.store import Store
from likewise.model.store_index import Shadow
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Form, Parsed, Received
from likewise.privacy.concealing import concealed, withheld
from likewise.privacy.hidden import Hidden
from likewise.privacy.marks import Private
from likewise.streaming.kafka import wire
from likewise.streaming.kafka.headers import REQUEST, headers_of
from likewise.streaming.service.forgotten import refused
from likewise.streaming.service.records import Answer
from likewise.text.without_torch import keep_torch_from_spacy

if TYPE_CHECKING:
    from likewise.pipeline.pipeline import Pipeline


@dataclass(frozen=True)
class Tried(Received):
    """A live request, as a shadow's job. Its rejection names that version, and has no payload."""

    model: ModelRef

    def reject(self, stage: StageName, refusal: Refusal) -> ShadowRejection:
        return ShadowRejection(**dict(super().reject(stage, refusal)), model=self.model)


class Judge:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._stores = settings, list(map(Store, filter(Store.exists, settings.model_paths)))
        self._intake = Intake.of(settings)  # as the live parser's
        self._pipelines: dict[ModelRef, Pipeline] = {}
        self.marks = Private()

    def __call__(self, records: Sequence[ConsumerRecord], poison: Refusal | None = None) -> list[Answer]:
        """The answers to those records that a trial takes. With `poison`, they are rejected for that."""
        return list(self._judged(records, poison))

    def _judged(self, records: Sequence[ConsumerRecord], poison: Refusal | None) -> Iterator[Answer]:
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
            ref, forgotten = ModelRef(name=name, id=shadow.version), store.forgotten()
            own = [pair for pair in own if not (forgotten and refused(*pair, "parser", forgotten))]
            results = (
                [job.reject("parser", poison) for _, job in own] if poison else self._run(ref, store, own)
            )
            for (record, job), result in zip(own, results, strict=True):
                tried = Tried(job.id, None, job.source, ref)
                if isinstance(result, Rejection):
                    result = tried.reject(result.stage, Refusal(result.code, result.message))
                yield Answer("explainer", tried, result, record.key, [])

    def _run(
        self, ref: ModelRef, store: Store, chosen: Sequence[tuple[ConsumerRecord, Parsed]]
    ) -> Iterator[Result]:
        parser, kernel, inference, explainer = self._pipeline(ref, store).stages
        results = explainer(inference(kernel(parser([self._as_sent(*pair) for pair in chosen]))))
        quotes = quotes_of(Model(store.path(ref.id), name=ref.name))
        hidden = Hidden(quotes, self.marks | store.private(ref), store.forgotten())
        for result in results:
            if isinstance(result, Decision):
                result = concealed(result, hidden.placeholder)
                result = withheld(result) if self._settings.citations == "ids" else result
            yield result

    def _as_sent(self, record: ConsumerRecord, job: Parsed) -> Received:
        """The request with its whole text and all its fields, since the live model may have used less."""
        sent = job.request
        form: Form | None = "request" if REQUEST in headers_of(record) else None
        with suppress(Refusal):
            sent = self._intake.request_of(Received(job.id, job.payload, job.source, form=form))
        text = sent.text if job.truncated and self._intake.truncate else job.request.text
        request = job.request.model_copy(
            update={"text": text, "fields": sent.fields, "model": None, "id": job.id}
        )
        # As an extract, since its size has been checked, and may have grown by being written again.
        return Received(job.id, request.model_dump_json().encode(), job.source, form="extract")

    def _pipeline(self, ref: ModelRef, store: Store) -> "Pipeline":
        if ref not in self._pipelines:
            from likewise.pipeline.pipeline import Pipeline  # only now, since the service is mostly idle

            keep_torch_from_spacy()
            model = Model(store.path(ref.id), read_explanation(self._settings.explanation_config), ref.name)
            self._pipelines[ref] = Pipeline(model, self._settings, self._intake)
        return self._pipelines[ref]


def is_chosen(job: Parsed, parsed_ms: int, shadow: Shadow) -> bool:
    """By a hash of its source, so that a duplicate is chosen alike."""
    if not job.source or parsed_ms < int(1_000 * shadow.since.timestamp()) or job.model.id == shadow.version:
        return False
    # A request that names a version would keep it after a promotion.
    if job.request.model not in (None, "", job.model.name) or FOLLOW_UP in (job.request.meta or ()):
        return False
    return int.from_bytes(hashlib.sha256(job.source.id.encode()).digest()[:6]) / 2**48 < shadow.share
