"""What the services and a reviewer do with a store and a trail, without Kafka."""

import itertools
import time
import uuid
from datetime import UTC, datetime

from likewise.audit.search import Filter
from likewise.audit.trail import Arrival
from likewise.core.messages import Feedback, Source
from likewise.core.payloads import to_payload
from likewise.core.settings import Settings, read_settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.explainer import ExplainerStage
from likewise.pipeline.pipeline import Pipeline
from likewise.privacy.forgetting.erase import erase
from likewise.privacy.forgetting.report import preview
from likewise.privacy.forgetting.subject import Subject
from likewise.privacy.forgetting.survey import survey
from likewise_gateway.citations import with_texts
from likewise_gateway.routes.changes import Proposal, as_order
from likewise_teacher.teacher import Teacher

OFFSETS = itertools.count()


def decide(store, request, marks=None):
    catalogue = Catalogue([], [store])
    catalogue.marks = marks or catalogue.marks
    (jobs,) = Pipeline(store.current("mails"), Settings()).classify([[to_payload(request)]])
    return ExplainerStage(catalogue, Settings())(jobs)[0]


def keep(trail, message, key=None):
    trail.write([Arrival(message, message.model_dump_json(), key, time.time())], {})
    return message


def send(store, trail, request, key=None):
    source = Source(topic="t", partition=0, offset=next(OFFSETS), timestamp=datetime.now(UTC))
    id = request.get("id", source.id) if isinstance(request, dict) else source.id
    decision = decide(store, request).model_copy(update={"source": source, "id": id})
    return keep(trail, decision, key and key.encode())


def give(trail, decision, **verdict):
    about = decision.model_dump(include={"source", "model", "text", "argument"})
    fields = {"label": None, "rating": None, "private": False} | verdict
    own = {"id": uuid.uuid4().hex, "decision_id": decision.id, "decided_label": decision.label}
    return keep(trail, Feedback(**about, **own, **fields, given_at=datetime.now(UTC)))


def change(store, trail, **proposal):
    order = as_order(uuid.uuid4().hex, Proposal(apply=True, **proposal), "mails", trail, store)
    receipt = Teacher(store, read_settings()).carry_out(order)
    arrival = Arrival(receipt, receipt.model_dump_json(), None, time.time())
    trail.write(with_texts([arrival], Catalogue([], [store])), {})
    return trail.receipt(order.id)


def correct(store, trail, request, label, key=None):
    return change(store, trail, corrections=[give(trail, send(store, trail, request, key), label=label).id])


def forget(store, trail, **named):
    findings = survey(Subject(**named), store, trail)
    report = preview(findings, store, trail)
    erase(findings.erasure, store, read_settings())
    trail.erase()
    return report


def texts_in(store):
    return [one.text for one in store.current("mails").landmarks]


def sent_texts(trail, **wanted):
    return [one["text"] for one in trail.everything(Filter(**wanted))]
