"""What a shadow makes of the parser's records, and how the trail compares that with the live results."""

import json
import time

import numpy as np
import pytest
from aiokafka import ConsumerRecord
from prometheus_client import REGISTRY

from likewise.audit.judging import SURE, sureness
from likewise.audit.search import Filter
from likewise.audit.shadows import ShadowRejection
from likewise.audit.trail import Arrival, Trail
from likewise.cli.shadow import _described
from likewise.core.messages import Decision, Feedback, Source
from likewise.core.settings import Settings
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Received
from likewise.pipeline.pipeline import Pipeline
from likewise.streaming.kafka import wire
from likewise.streaming.service import metrics
from likewise_gateway.follower import Shadowed, _read
from likewise_shadow.judge import Judge

SPARSE, DENSE = (Model(folder, name="m") for folder in (STARTER, DENSE_STARTER))
LONG = "Where is Oslo?" + " " * 5_000 + "Who wrote Emma?"  # too long for a dense model only


def staged(model, settings, *requests, first=0):
    """The results of each of the four stages."""
    sources = (Source(topic="t", partition=0, offset=first + n, timestamp=None) for n in range(len(requests)))
    jobs = [Received(s.id, json.dumps(one).encode(), s) for s, one in zip(sources, requests, strict=True)]
    return [jobs := stage(jobs) for stage in Pipeline(model, settings, Intake.of(settings)).stages]


def trying(folder, live, shadow, **settings):
    store = Store(folder / "store")
    store.add(live, "m")
    store.add(shadow, "m")
    store.shadow("m", None, 1)
    return store, Settings(models=str(store.folder), **settings)


def judged(settings, parsed):
    now = int(1_000 * time.time())
    records = [ConsumerRecord("p", 0, 0, now, 0, None, wire.pack(job), None, 0, 0, ()) for job in parsed]
    return [_read(Shadowed, one.value) for one in Judge(settings)(records)]


def outcome(result):
    return result.source, getattr(result, "code", None) or (
        result.text,
        result.label,
        result.explanation.text,
    )


@pytest.mark.parametrize(
    ("live", "shadow", "long_text"),
    [(SPARSE, DENSE, "reject"), (SPARSE, DENSE, "truncate"), (DENSE, SPARSE, "truncate")],
    ids=["rejects", "cuts", "reads more"],
)
def test_a_shadow_gives_what_it_would_give_live(tmp_path, live, shadow, long_text):
    _, settings = trying(tmp_path, live, shadow, long_text=long_text)
    requests = {"text": LONG}, {"text": "Where is Oslo?", "about": "HUM", "model": "m"}
    left_out = {"text": "Why?", "meta": {"asked_again": "t:0:0"}}, {"text": "Why?", "model": live.ref.id}
    found = judged(settings, staged(live, settings, *requests, *left_out)[0])
    assert list(map(outcome, found)) == list(map(outcome, staged(shadow, settings, *requests)[-1]))
    assert isinstance(found[0], ShadowRejection) == (long_text == "reject")


def test_a_trial_is_of_one_pair_and_counts_a_rejection_as_a_disagreement(tmp_path):
    _, settings = trying(tmp_path, SPARSE, DENSE)
    trail = Trail(tmp_path / "audit")
    parsed, *_, live = staged(SPARSE, settings, {"text": "Who wrote Emma?"}, {"text": LONG}, {"text": "Who?"})
    taught = SPARSE.ref.model_copy(update={"id": "0" * 16})
    live[2] = live[2].model_copy(update={"model": taught})
    results = [*((one, False) for one in live), *((one, True) for one in judged(settings, parsed))]
    trail.write([Arrival(one, one.model_dump_json(), None, time.time(), own) for one, own in results], {})

    first = trail.trial("m", DENSE.ref.id, SPARSE.ref.id, 9)
    assert (first.live_version, first.judged, first.agreed, first.rejected) == (SPARSE.ref.id, 2, 1, 1)
    (pair,) = first.disagreements
    assert (pair.shadow.code, pair.shadow.payload, pair.live.text) == ("text_too_long", None, LONG)
    assert "shadow: text_too_long" in "\n".join(_described(first))
    assert [trail.trial("m", DENSE.ref.id, id, 9).judged for id in (taught.id, "1" * 16)] == [1, 0]
    ended = trail.trial("m", None, None, 9)
    assert (ended.version, ended.live_version, ended.judged) == (DENSE.ref.id, taught.id, 1)
    assert [(one.live_version, one.judged) for one in ended.trials] == [(taught.id, 1), (SPARSE.ref.id, 2)]
    assert trail.count(Filter(shadow=DENSE.ref.id, shadow_rejected=True)) == 1


def test_versions_that_are_equally_good_are_seldom_told_apart_however_often_one_looks():
    leads = np.random.default_rng(0).integers(2, size=(400, 150)).cumsum(axis=1).tolist()
    told = [any(sureness(wins, n - wins) >= SURE for n, wins in enumerate(run, start=1)) for run in leads]
    assert 0 < np.mean(told) < 1 - SURE
    assert sureness(7, 0) < SURE < sureness(8, 0) == sureness(0, 8) < sureness(2_000, 1_000)


def test_not_to_be_sure_lies_between_a_right_label_and_a_wrong_one(tmp_path, starter):
    trail, model = Trail(tmp_path / "audit"), SPARSE.ref
    cases = [("A", "A?", "A"), ("A", "B?", "B"), ("A", "A?", "(none)"), ("A", "B", "C"), ("B?", "A", "A")]
    for n, (*sides, right) in enumerate(cases):
        common = {
            "text": f"Text {'x' * n}",
            "source": Source(topic="t", partition=0, offset=n, timestamp=None),
        }
        own = [
            starter.explain("Who?").model_copy(
                update=common | {"model": ref, "labels": [one[0]], "abstained": "?" in one}
            )
            for ref, one in zip((model, DENSE.ref), sides, strict=True)
        ]
        given = {"id": str(n), "decision_id": "1", "model": model, "decided_label": "A", "label": right}
        given |= {"argument": None, "rating": None, "private": False, "given_at": own[0].decided_at}
        own.append(Feedback(**common, **given, trial=DENSE.ref.id))
        trail.write([Arrival(one, one.model_dump_json(), None, 0, i == 1) for i, one in enumerate(own)], {})
    found = trail.trial("m", None, None, 0).sample
    for kind, count in {"live_better": 1, "shadow_better": 3, "live_wrong": 3, "shadow_wrong": 1}.items():
        assert getattr(found, kind) == trail.count(Filter(shadow=DENSE.ref.id, shadow_sample=kind)) == count


def test_a_version_that_is_added_during_a_trial_becomes_the_next_shadow(tmp_path, mail_model):
    store, _ = trying(tmp_path, SPARSE, DENSE)
    assert store.shadow("m", None, 0.5).version == DENSE.ref.id
    store.add(newer := Model(mail_model), "m")
    assert store.shadow("m", None, 1).version == newer.ref.id


def test_no_stage_counts_a_follow_up():
    def counts():
        own = (family for family in REGISTRY.collect() if family.name.startswith("likewise"))
        return [sample for family in own for sample in family.samples]

    about = {"meta": {"asked_again": "t:0:0"}}
    results = staged(SPARSE, Settings(), {"text": "Who?"} | about, {"text": ""} | about, {"text": "Who?"})
    assert isinstance(results[-1][0], Decision)
    before = counts()
    for jobs, outcomes in zip([results[0], *results], results, strict=False):
        metrics.observe("explainer", jobs[:2], outcomes[:2], 1)
    assert counts() == before
    metrics.observe("explainer", results[2], results[3], 1)
    assert counts() != before
