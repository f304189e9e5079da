"""Taught versions in a store, and the commands."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest

import likewise
from likewise.core.errors import Refusal
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.model.catalogue import Catalogue
from likewise.model.files import ENCODER, LANDMARKS
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.language import language_of
from likewise.model.store import Store
from likewise.pipeline.kernel import compile_landmarks
from likewise.teaching.edits import teaching
from likewise.teaching.mislabels import suspects
from likewise.teaching.revise import Target, revise
from tests.support import ROOT, run


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.add(Model(STARTER), "m")
    return store


def test_the_commands_make_versions_that_can_be_listed_and_rolled_back(store, tmp_path):
    (data := tmp_path / "fixes.csv").write_text("id,text,label\n7,How do I bake \x1b[2Jbread?,RECIPE\n")
    env, first = {"LIKEWISE_MODELS": str(store.folder)}, Model(STARTER).ref.id
    taught = run("teach", data, "--model", "m", env=env).stdout
    second = store.current("m").ref.id
    assert ("New labels: 1\n  RECIPE" in taught, f"m is now {second}" in taught) == (True, True)
    assert "\x1b" not in taught
    assert "(id 7)" in run("landmarks", "--model", "m", "--store", store.folder, "--label", "RECIPE").stdout
    change = json.loads(run("withdraw", "--id", 7, "--model", "m", "--store", store.folder, "--json").stdout)
    assert (change["parent"], change["withdrawn"][0]["id"]) == (second, "7")
    lines = run("models", "list", env=env).stdout.splitlines()
    assert lines[1].endswith(f"retired  from {first}: 1 added")
    assert lines[2].endswith(f"current  from {second}: 1 withdrawn")
    assert store.rollback("m") == second


def test_a_shadow_outlives_pruning_and_ends_when_it_is_served(store):
    first = store.current("m").ref.id
    likewise.teach([("Why bake?", "BAKE")], "m", store=store.folder)
    started = store.shadow("m", first[:4], 0.5)
    assert (store.shadow("m", first, None), store.prune(timedelta())) == (started, [])
    assert Catalogue([], [store]).named(first).id == first
    store.rollback("m")
    assert not store.entry("m").shadow


def test_a_damaged_version_is_refused_at_once_when_a_request_names_it(store):
    store.add(dense := Model(DENSE_STARTER), "m")
    (store.path(dense.ref.id) / LANDMARKS).write_text("")
    with pytest.raises(Refusal, match="damaged"):
        Catalogue([], [store]).named(dense.ref.id)


def test_a_dry_run_and_a_repeat_add_no_version(store):
    known = Model(STARTER).landmarks[0]
    assert likewise.teach([("Why bake?", "RECIPE")], "m", store=store.folder, dry_run=True).added
    likewise.teach([(known.text, known.label)], "m", store=store.folder)
    assert len(store.read().models["m"].versions) == 1


def test_a_version_promoted_meanwhile_is_not_undone(store):
    others = [[("Why boil?", "BOIL")]]

    def interrupt(_):
        if others:
            likewise.teach(others.pop(), "m", store=store.folder)

    edit = teaching([("Why bake?", "BAKE")], Reading(), store.current("m"))
    revise(Target("m", Settings(), store=store), edit, announce=interrupt)
    assert {"BAKE", "BOIL"} < set(store.current("m").labels)
    assert len(store.read().models["m"].versions) == 3


def test_versions_share_their_encoder_on_disk_and_in_memory(store, student_model):
    store.add(Model(student_model), "s")
    old = store.current("s")
    likewise.teach([("Why bake?", "BAKE")], "s", store=store.folder)
    new = store.current("s")
    assert (old.folder / ENCODER).samefile(new.folder / ENCODER)
    assert not (old.folder / LANDMARKS).samefile(new.folder / LANDMARKS)
    assert language_of(old, Settings()).encoder is language_of(new, Settings()).encoder


def test_only_the_last_of_many_old_versions_stays_loaded(store, monkeypatch):
    monkeypatch.setattr("likewise.model.catalogue.SURPLUS_SECONDS", 0)
    catalogue, refs = Catalogue([], [store]), []
    for n in range(3):
        refs.append(catalogue.open(catalogue.named("m")).ref)
        likewise.teach([(f"Why bake {n} loaves?", "BAKE")], "m", store=store.folder)
        catalogue.refresh()
    assert catalogue.close_idle() == refs[:2]


def test_teaching_needs_no_torch(tmp_path):
    code = f"""
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
import likewise
likewise.teach([("Why bake?", "BAKE")], "questions", out={str(tmp_path / "m")!r})
print(likewise.withdraw({str(tmp_path / "m")!r}, labels="BAKE", dry_run=True).lost_labels)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['BAKE']\n"


def test_planted_mislabels_are_listed_first(tmp_path):
    planted = [one.text for one in Model(STARTER).landmarks if one.label == "LOC"][:100:25]
    likewise.teach(zip(planted, ("NUM", "HUM", "ABBR", "DESC"), strict=True), STARTER, out=tmp_path / "m")
    first = json.loads(run("check", "--model", tmp_path / "m", "--json").stdout)["outvoted"][: len(planted)]
    assert {(one["text"], one["voted"]) for one in first} == {(text, "LOC") for text in planted}


def test_a_wrong_set_of_labels_is_listed(several_model, tmp_path):
    likewise.teach([("please cancel my card", ["loan", "urgent"])], several_model, out=tmp_path / "m")
    model = Model(tmp_path / "m")
    assert model.landmarks[suspects(model, Settings())[0].landmark].text == "please cancel my card"


def test_teaching_does_not_hide_a_version_that_waits_for_promotion(store):
    store.add(Model(DENSE_STARTER), "m")
    likewise.teach([("Why bake?", "BAKE")], "m", store=store.folder)
    with pytest.raises(likewise.LikewiseError, match="lacks lessons"):
        store.promote("m")
    assert store.promote("m", discard_lessons=True) == Model(DENSE_STARTER).ref.id


def test_keys_that_are_taken_from_the_parent_equal_those_computed_anew(store):
    parent = compile_landmarks(store.current("m"), 1)
    likewise.withdraw("m", texts=store.current("m").landmarks[1].text, store=store.folder)
    likewise.teach([("Why bake?", "RECIPE")], "m", store=store.folder)
    fresh, quick = (compile_landmarks(store.current("m"), 1, earlier) for earlier in ([], [parent]))
    assert (fresh.arrays["keys"] == quick.arrays["keys"]).all()
    assert list(parent.copy_keys(fresh._landmarks, fresh.arrays["keys"])) == [len(fresh.arrays["keys"]) - 1]


@pytest.mark.slow
def test_a_mislabel_is_found_in_a_model_that_has_learned_it_by_heart(tmp_path):
    rows = [(one.text, one.label) for one in read_examples([ROOT / "examples/tickets.csv"])]
    rows[0] = rows[0][0], next(label for _, label in rows if label != rows[0][1])
    model = Model(likewise.train(rows, tmp_path / "m", progress=False))
    assert rows[0][0] in [model.landmarks[one.landmark].text for one in suspects(model, Settings())[:3]]
