"""The model store, and stages that follow it."""

import json
import time
from datetime import timedelta

import pytest

from likewise import LikewiseError
from likewise.core.errors import Refusal
from likewise.core.messages import ModelRef
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.files import NETWORK
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.jobs import Received
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.parser import ParserStage
from tests.support import run


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.add(Model(DENSE_STARTER), "m")
    return store


def request(model=None):
    return Received("1", json.dumps({"text": "Where is Oslo?", "model": model}).encode(), None)


def test_a_request_keeps_its_version_until_that_is_pruned(store, paper_model):
    parser, kernel = (
        stage(Catalogue([], [store], idle_seconds=0), Settings()) for stage in (ParserStage, KernelStage)
    )
    (early,) = parser([request()])
    assert not store.add(Model(paper_model), "m")
    assert parser([request()])[0].model == early.model
    store.promote("m")
    (late,) = parser([request()])
    assert [len(job.values.similarities) for job in kernel([early, late])] == [650, 80]
    assert not store.prune(timedelta(days=7))
    assert store.prune(timedelta(0)) == [("m", early.model.id)]
    kernel.tidy()
    assert (kernel([early])[0].code, store.path(early.model.id).exists()) == ("unknown_model", False)
    with pytest.raises(LikewiseError, match="No version"):
        store.rollback("m")


def test_no_name_or_id_reaches_outside_the_store(store):
    catalogue = Catalogue([], [store])
    rejections = ParserStage(catalogue, Settings())(
        [request(name) for name in (str(STARTER), "../store", "versions", "m/")]
    )
    assert {rejection.code for rejection in rejections} == {"unknown_model"}
    with pytest.raises(Exception, match="no longer served"):
        catalogue.open(ModelRef(name="m", id=str(STARTER)))


def test_a_damaged_version_or_index_stops_no_other_request(store, paper_model, monkeypatch):
    monkeypatch.setattr("likewise.pipeline.stage.WAIT_SECONDS", 0)
    monkeypatch.setattr("likewise.model.catalogue.INDEX_SECONDS", 0)
    parser, kernel, inference = (
        s(Catalogue([], [store]), Settings()) for s in (ParserStage, KernelStage, InferenceStage)
    )
    store.add(damaged := Model(paper_model), "other")
    (store.path(damaged.ref.id) / NETWORK).write_bytes(b"damaged")
    bad, good = inference(kernel(parser([request("other"), request()])))
    assert (bad.code, good.model.name) == ("model_unavailable", "m")
    assert (
        InferenceStage(Catalogue([], [store]), Settings())(kernel(parser([request()])))[0].model.name == "m"
    )
    (store.folder / "store.json").write_text("{")
    assert parser([request()])[0].model.name == "m"
    with pytest.raises(OSError, match="cannot be read"):  # so that the request waits, and is not rejected
        kernel.catalogue.open(ModelRef(name="m", id="0" * 16))


@pytest.mark.parametrize("name", [NETWORK, "manifest.json", "../../store.json"])
def test_a_file_that_is_still_being_copied_is_waited_for(store, paper_model, monkeypatch, name):
    inference = InferenceStage(Catalogue([], [store]), Settings())
    store.add(late := Model(paper_model), "late")
    jobs = KernelStage(Catalogue([], [store]), Settings())(
        ParserStage(Catalogue([], [store]), Settings())([request("late")])
    )
    whole = (file := store.path(late.ref.id) / name).read_bytes()
    file.write_bytes(whole[:100])
    monkeypatch.setattr(time, "sleep", lambda _: file.write_bytes(whole))
    assert inference(jobs)[0].model.name == "late"
    assert file.read_bytes() == whole


def test_a_repair_after_the_wait_ends_the_rejections_at_once(store, paper_model, monkeypatch):
    monkeypatch.setattr("likewise.pipeline.stage.WAIT_SECONDS", 0)
    inference = InferenceStage(Catalogue([], [store]), Settings())
    store.add(late := Model(paper_model), "late")
    jobs = KernelStage(Catalogue([], [store]), Settings())(
        ParserStage(Catalogue([], [store]), Settings())([request("late")])
    )
    (store.path(late.ref.id) / NETWORK).write_bytes(b"half")
    assert inference(jobs)[0].code == "model_unavailable"
    store.add(late, "late")
    assert inference(jobs)[0].model.name == "late"


def test_each_pruned_version_is_waited_for_only_once(store, monkeypatch):
    monkeypatch.setattr("likewise.model.catalogue.LAG_SECONDS", 0.01)
    catalogue, sleeps, sleep = Catalogue([], [store]), [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: sleeps.append(sleep(seconds)))
    for id in "ababab":
        with pytest.raises(Refusal, match="no longer served"):
            catalogue.open(ModelRef(name="m", id=id * 16))
    assert len(sleeps) == 2


def test_the_commands(store, paper_model, tmp_path):
    env, new = {"LIKEWISE_MODELS": str(store.folder)}, Model(paper_model).ref.id
    store.add(Model(paper_model), "m")
    assert new in run("models", "promote", "m", new[:6], env=env).stdout
    listed = map(json.loads, run("models", "list", "--json", env=env).stdout.splitlines())
    assert [version["current"] for version in listed] == [False, True]
    assert "no model 'x'" in run("models", "rollback", "x", env=env).stderr
    with pytest.raises(LikewiseError, match="neither a model store nor empty"):
        Store(tmp_path).add(Model(STARTER), "m")
