"""Forgetting, without Kafka: the store, the training cache and the audit trail."""

import json
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest

import likewise
from likewise import LikewiseError
from likewise.audit.search import Filter
from likewise.audit.trail import Arrival, Trail
from likewise.core.messages import FORGOTTEN, Source
from likewise.core.settings import AUDIT_FILE, Settings, read_settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Received
from likewise.pipeline.kernel import KernelStage
from likewise.pipeline.parser import ParserStage
from likewise.privacy.forgetting.erase import erase
from likewise.privacy.forgetting.subject import Subject
from likewise.privacy.forgetting.survey import survey
from likewise.privacy.phrases import Phrase, Words
from tests.support import QUICK, files_with, own_cache, questions, run

THEIRS = (
    "Where does Quilliam Zebedee the xylographer of 12 Xanthorpe Mews in Leeds live now, tel. 555 010 4477?"
)
SIMILAR = "Where does Mary Smith of 40 Baker Street live?"
WORDS = "quilliam", "zebede", "xanthorp", "xylograph"  # as the search index stems them


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "store")
    store.add(Model(STARTER), "m")
    likewise.teach([{"id": "row-9", "text": THEIRS, "label": "LOC"}], "m", store=store.folder)
    return store


def arrivals(store, *requests, key=None, first=0):
    found = []
    for n, result in enumerate(likewise.load(store.current("m").folder).explain(requests), first):
        source = Source(topic="t", partition=0, offset=n, timestamp=datetime.now(UTC))
        result = result.model_copy(update={"source": source})
        found.append(Arrival(result, result.model_dump_json(), key, time.time()))
    return found


def forget(store, trail=None, **named):
    erased = erase(survey(Subject(**named), store, trail).erasure, store, read_settings())
    if trail:
        trail.erase()
    return erased


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_CACHE_DIR", str(own_cache(tmp_path / "cache")))
    monkeypatch.setenv("LIKEWISE_TRAINING_CACHE_MB", "100")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "no-state"))


@pytest.mark.slow
def test_no_byte_is_left_and_nothing_brings_the_text_back(tmp_path):
    rows = [{"id": f"q{n}", "text": text, "label": label} for n, (text, label) in enumerate(questions(60))]
    rows.append({"id": "row-9", "text": THEIRS, "label": "LOC"})
    (store := Store(tmp_path / "store")).add(Model(STARTER), "other")
    store.add(Model(old := likewise.train(rows, tmp_path / "old", config=QUICK, progress=False)), "m")
    likewise.teach([("Why bake?", "RECIPE")], "m", store=store.folder)
    trail = Trail(tmp_path / "state" / AUDIT_FILE)
    stream = arrivals(store, THEIRS, SIMILAR, {"text": THEIRS, "about": "NOTHING"}, "How tall is Emma?")
    trail.write(stream, {})
    kept = store.folder, tmp_path / "state", tmp_path / "cache"
    assert all(files_with(WORDS, folder) for folder in kept)

    options = "--id", "row-9", "--store", store.folder, "--state", tmp_path / "state"
    refused = run("forget", *options)
    assert (refused.returncode, "--yes" in refused.stderr, "Quilliam" in refused.stdout) == (2, True, True)
    assert all(files_with(WORDS, folder) for folder in kept)
    assert "Kafka's topics" in run("forget", *options, "--yes").stdout
    assert not files_with(WORDS, *kept)

    left = list(trail.everything(Filter()))
    assert [one["text"] for one in left] == [SIMILAR, "How tall is Emma?"]
    assert f'"{FORGOTTEN}"' in left[0]["explanation"]["text"]
    (rebuilt := Trail(tmp_path / "state/rebuilt", forgotten=store.forgotten)).write(stream, {})
    assert [one["explanation"] for one in rebuilt.everything(Filter())] == [
        one["explanation"] for one in left
    ]
    assert "RECIPE" in store.current("m").labels
    store.rollback("m")
    assert len(store.current("m").landmarks) == len(Model(old).landmarks) - 1
    with pytest.raises(LikewiseError, match="forgotten"):
        store.add(Model(old), "again")
    assert not likewise.teach([(THEIRS.upper(), "HUM")], "m", store=store.folder).added
    retrained = likewise.train(rows, tmp_path / "new", config=QUICK, store=store.folder, progress=False)
    store.add(Model(retrained), "m", promote=True)
    assert not files_with(WORDS, *kept)


@pytest.mark.parametrize(
    "named",
    [{"texts": ["quilliam  ZEBEDEE"]}, {"requests": ["r-1"]}, {"requests": ["t:0:0"]}, {"keys": ["k"]}],
)
def test_a_person_is_found_by_a_name_a_request_or_a_key(store, tmp_path, named):
    trail = Trail(tmp_path / "state/audit", forgotten=store.forgotten)
    trail.write(
        arrivals(store, {"id": "r-1", "text": THEIRS}, key=b"k") + arrivals(store, SIMILAR, first=1), {}
    )
    assert [bool(one.replacement) for one in forget(store, trail, **named)] == [True]
    assert [one["text"] for one in trail.everything(Filter())] == [SIMILAR]
    assert not files_with(WORDS, store.folder, tmp_path / "state")


def test_forgetting_a_key_spares_others_who_said_the_same_and_its_later_requests(store, tmp_path):
    trail = Trail(tmp_path / "audit", forgotten=store.forgotten)
    trail.write(arrivals(store, "Any news?", key=b"k") + arrivals(store, "Any news?", key=b"j", first=1), {})
    forget(store, trail, keys=["k"])
    trail.write(arrivals(store, "Any news?", key=b"k", first=2), {})
    left = [(one["key"], one["text"]) for one in trail.everything(Filter())]
    assert left == [("j", "Any news?"), ("k", "Any news?")]


@pytest.mark.parametrize("named", [{}, {"texts": [" "]}, {"ids": ["nothing"]}, {"keys": ["nobody"]}])
def test_a_name_that_matches_nothing_erases_nothing(store, tmp_path, named):
    with pytest.raises(LikewiseError):
        forget(store, Trail(tmp_path / "audit"), **named)
    assert not store.forgotten()


def test_a_reply_that_quotes_a_masked_row_goes_and_strangers_stay(store, tmp_path):
    likewise.teach(
        [{"id": "short", "text": "Call me on 555 010 1111", "label": "HUM"}], "m", store=store.folder
    )
    trail, others = (
        Trail(tmp_path / "state/audit", forgotten=store.forgotten),
        ["Call me on 555 010 2222", SIMILAR],
    )
    trail.write(arrivals(store, f"Who knows?\n> {THEIRS}", *others), {})
    for _ in range(2):  # as after an interruption
        forget(store, trail, ids=["row-9", "short"])
    trail.write(arrivals(store, "Call me on 555 010 3333", first=9), {})
    assert [one["text"] for one in trail.everything(Filter())] == [
        FORGOTTEN,
        *others,
        "Call me on 555 010 3333",
    ]
    assert not files_with(WORDS, store.folder, tmp_path / "state")
    assert not likewise.teach([("Call me on 555 010 1111", "HUM")], "m", store=store.folder).added


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("José Núñez", "Dear Jos&eacute;&nbsp;N&uacute;&ntilde;ez", True),
        ("Ann Lee", "<b>Ann</b> <b>Lee</b>", True),
        ("Ann Lee", '{"text": "Regards,\\nAnn Lee', True),
        ("ann@example.org", "Ann <ann@example.org>", True),
        ("김민수", "김민수입니다", True),
        ("ring [number] now", "Please ring 555-010-4477 now", True),
        ("Ann Lee", "Joann Leeds", False),
        ("?!", "What?!", False),
    ],
)
def test_a_name_is_found_as_a_reader_sees_it(name, text, found):
    assert Phrase(name).is_in(Words(text)) == found


def test_each_version_that_holds_the_text_is_replaced_in_its_place(store):
    taught = [store.current("m").ref.id]
    store.rollback("m")
    taught.append(likewise.teach([("Where is a xylographer?", "LOC")], "m", store=store.folder).id)
    store.promote("m", taught[0], discard_lessons=True)
    forget(store, texts=["xylographer"])
    entry = store.read().models["m"]
    assert [[*entry.versions[id].replaces] for id in entry.promoted[1:]] == [[id] for id in taught[::-1]]


@pytest.mark.slow
def test_a_row_that_was_forgotten_with_its_names_masked_stays_out_without_that_masking(tmp_path):
    rows = [{"id": "9", "text": "Where does John Whitfield live?", "label": "HOME"}]
    rows += [{"text": text, "label": label} for text, label in questions(30)]
    masked = Model(likewise.train(rows, tmp_path / "m", config=QUICK, mask_names=True, progress=False))
    (store := Store(tmp_path / "store")).add(masked, "m")
    assert [one.lost_labels for one in forget(store, ids=["9"])] == [["HOME"]]
    store.add(Model(STARTER), "m", promote=True)
    store.prune(timedelta())
    assert not likewise.teach(rows[:1], "m", store=store.folder).added


def test_a_dense_version_is_listed_and_cannot_be_served_again(store):
    dense = Model(DENSE_STARTER)
    store.add(dense, "m")
    erased = {one.version: one for one in forget(store, texts=[dense.landmarks[0].text])}
    assert "models remove" in erased[dense.ref.id].obstacle
    with pytest.raises(LikewiseError, match="forgotten"):
        store.promote("m", dense.ref.id)
    assert run("models", "remove", "m", store.current("m").ref.id, "--store", store.folder).returncode == 2
    assert run("models", "remove", "m", dense.ref.id, "--store", store.folder).returncode == 0
    assert not store.path(dense.ref.id).exists()


def test_what_a_killed_run_left_goes_too(store):
    shutil.copytree(store.current("m").folder, store.path(".draft"))
    shutil.copytree(store.current("m").folder, store.folder / ".scratch/model")
    store.remember(survey(Subject(ids=["row-9"]), store, None).erasure)
    assert [one.text for one in likewise.teach([("Why?", "DESC")], "m", store=store.folder).withdrawn] == [
        "[private]"
    ]
    assert json.loads(
        run("forget", "--text", "xylographer", "--store", store.folder, "--yes", "--json").stdout
    )["erased"]
    assert not files_with(WORDS, store.folder)


def test_a_request_under_way_is_answered_by_the_successor_of_its_version(store):
    first = store.current("m")
    texts = [one.text for one in first.landmarks]
    catalogue = Catalogue([], [store])
    jobs = ParserStage(catalogue, Settings(), Intake())([Received("1", SIMILAR.encode(), None)])
    for text in (texts[5], THEIRS, texts[2], texts[7]):
        forget(store, texts=[text])
    (compared,) = KernelStage(catalogue := Catalogue([], [store]), Settings())(jobs)
    assert compared.model == store.current("m").ref
    assert catalogue.successors[first.ref].gone == [2, 5, 7, len(texts) - 1]
