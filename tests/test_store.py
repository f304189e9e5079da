"""The model store, and stages that follow it."""

import json
from datetime import timedelta

import pytest

from likewise import LikewiseError
from likewise.messages import ModelRef
from likewise.model.catalogue import Catalogue
from likewise.model.folder import NETWORK, STARTER, Model
from likewise.model.store import Store
from likewise.stages.inference import InferenceStage
from likewise.stages.jobs import Received
from likewise.stages.kernel import KernelStage
from likewise.stages.parser import ParserStage
from tests.support import run


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.add(Model(STARTER), "m")
    return store


def request(model=None):
    return Received("1", json.dumps({"text": "Where is Oslo?", "model": model}).encode(), None)


def test_a_request_keeps_its_version_until_that_is_pruned(store, paper_model):
    parser, kernel = (stage(Catalogue([], [store], idle_seconds=0)) for stage in (ParserStage, KernelStage))
    (early,) = parser([request()])
    assert not store.add(Model(paper_model), "m")
    assert parser([request()])[0].model == early.model
    store.promote("m")
    (late,) = parser([request()])
    assert [len(job.c) for job in kernel([early, late])] == [650, 80]
    assert not store.prune(timedelta(days=7))
    assert store.prune(timedelta(0)) == [("m", early.model.id)]
    kernel.tidy()
    assert (kernel([early])[0].code, store.path(early.model.id).exists()) == ("unknown_model", False)
    with pytest.raises(LikewiseError, match="No version"):
        store.rollback("m")


def test_no_name_or_id_reaches_outside_the_store(store):
    catalogue = Catalogue([], [store])
    rejections = ParserStage(catalogue)(
        [request(name) for name in (str(STARTER), "../store", "versions", "m/")]
    )
    assert {rejection.code for rejection in rejections} == {"unknown_model"}
    with pytest.raises(Exception, match="no longer served"):
        catalogue.open(ModelRef(name="m", id=str(STARTER)))


def test_a_damaged_version_or_index_stops_no_other_request(store, paper_model):
    parser, kernel, inference = (
        s(Catalogue([], [store])) for s in (ParserStage, KernelStage, InferenceStage)
    )
    store.add(damaged := Model(paper_model), "other")
    (store.path(damaged.ref.id) / NETWORK).write_bytes(b"damaged")
    bad, good = inference(kernel(parser([request("other"), request()])))
    assert (bad.code, good.model.name) == ("model_unavailable", "m")
    assert InferenceStage(Catalogue([], [store]))(kernel(parser([request()])))[0].model.name == "m"
    (store.folder / "store.json").write_text("{")
    assert parser([request()])[0].model.name == "m"
    with pytest.raises(OSError, match="cannot be read"):  # so that the request waits, and is not rejected
        kernel.catalogue.open(ModelRef(name="m", id="0" * 16))


def test_the_commands(store, paper_model, tmp_path):
    env, new = {"LIKEWISE_MODELS": str(store.folder)}, Model(paper_model).ref.id
    store.add(Model(paper_model), "m")
    assert new in run("models", "promote", "m", new[:6], env=env).stdout
    listed = map(json.loads, run("models", "list", "--json", env=env).stdout.splitlines())
    assert [version["current"] for version in listed] == [False, True]
    assert "no model 'x'" in run("models", "rollback", "x", env=env).stderr
    with pytest.raises(LikewiseError, match="neither a model store nor empty"):
        Store(tmp_path).add(Model(STARTER), "m")
