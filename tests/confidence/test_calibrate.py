"""`likewise calibrate`, the label (none), and spot checks."""

import csv
import json
import time
from datetime import UTC, datetime

import pytest

import likewise
from likewise.audit.trail import Arrival, Trail
from likewise.core.messages import NONE, Feedback, Source
from likewise.core.orders import Order
from likewise.core.settings import Settings
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.lessons import lessons_of
from likewise.model.store import Store
from likewise.privacy.marks import Mark, Private
from likewise_gateway.precision import precision_of
from likewise_teacher.teacher import Teacher
from tests.support import QUICK, ROOT, questions, run

NAMES = ["Ada Byron", "Verdi", "Gandhi", "Galileo", "Rembrandt", "Cleopatra", "Tolstoy", "Kepler"]
FORMS = {
    "Where was {} born?": "LOC",
    "When did {} die?": "NUM",
    "Who taught {}?": "HUM",
    "Why is {} famous?": "DESC",
    "In which city did {} work?": "LOC",
    "How many children did {} have?": "NUM",
}
TRAFFIC = [(form.format(name), label) for form, label in FORMS.items() for name in NAMES]
STRAYS = [(f"{words} {name}", "other") for words in ("thanks a lot,", "goodbye for now,") for name in NAMES]


def table(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


@pytest.fixture
def store(tmp_path):
    (store := Store(tmp_path / "store")).add(Model(STARTER), "m")
    return store


def calibrate(store, *options):
    sample = table(store.folder.parent / "sample.csv", TRAFFIC + STRAYS)
    return run(
        "calibrate", sample, "--none-label", "other", "--model", "m", "--store", store.folder, *options
    )


def test_the_new_version_keeps_its_promise_on_the_sample_and_its_labels(store, starter):
    assert "at least 80% right, with 90% confidence; routes" in calibrate(store, "--precision", 0.8).stdout
    assert "(at least 80% right" in run("models", "list", "--store", store.folder).stdout
    rows, model = TRAFFIC + STRAYS, store.current("m")
    old, new = (one.explain(text for text, _ in rows) for one in (starter, likewise.load(model.folder)))
    assert [one.label for one in old] == [one.label for one in new]
    right = [one.label == label for one, (_, label) in zip(new, rows, strict=True) if one.is_routed]
    assert sum(right) > 0.8 * len(right)
    assert len(right) / len(rows) == pytest.approx(model.manifest.calibration.promise.routed, abs=0.02)


def test_what_cannot_be_proved_writes_nothing(store):
    done = calibrate(store, "--precision", 0.99)
    assert (done.returncode, "cannot prove" in done.stderr, len(store.versions())) == (2, True, 1)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([(text, label.lower()) for text, label in TRAFFIC], "lacks the labels"), (TRAFFIC[:1] * 50, "repeat")],
)
def test_what_is_no_sample_for_this_model_is_refused(tmp_path, rows, cause):
    assert cause in run("calibrate", table(tmp_path / "a.csv", rows), "--model", STARTER, "--dry-run").stderr


def test_the_models_own_examples_are_refused(tmp_path):
    done = run("calibrate", table(tmp_path / "a.csv", questions(50)), "--model", STARTER, "--dry-run")
    assert "own examples" in done.stderr


@pytest.mark.parametrize(
    "folder",
    [STARTER, DENSE_STARTER, ROOT / "tests/fixtures/format-1/store/versions/5a936e63e45191fa"],
    ids=["sparse", "dense", "stored"],
)
def test_the_threshold_alone_can_be_moved(folder, tmp_path):
    assert run("calibrate", "--threshold", 1, "--model", folder, "--out", tmp_path / "m").returncode == 0
    decision = likewise.load(tmp_path / "m").explain("Where is Oslo?")
    assert decision.abstained
    assert decision.confidence == pytest.approx(
        likewise.load(folder).explain(decision.text).confidence, abs=1e-5
    )
    assert (decision.doubts == ["below_precision"]) == (decision.confidence >= 0.5)
    shown = run("explain", "Where is Oslo?", "--model", tmp_path / "m").stdout.splitlines()[0]
    assert ("%" in shown) == (decision.confidence < 0.5)


def test_calibrating_keeps_lessons_and_marks_and_teaching_keeps_the_calibration(store, caplog):
    likewise.teach([("Who bakes our bread?", "HUM")], "m", store=store.folder)
    store.mark(Private(Mark.all_of(secret := store.current("m").landmarks[0].text)))
    calibrate(store, "--precision", 0.8)
    calibrated = store.current("m")
    assert (len(lessons_of(calibrated).taught), secret in store.private(calibrated.ref)) == (1, True)
    assert not likewise.teach([("Who mends our roof?", "HUM")], "m", store=store.folder).recalibrate
    assert likewise.teach([("Please call me back", "CALL")], "m", store=store.folder).recalibrate
    assert store.current("m").manifest.calibration == calibrated.manifest.calibration
    store.promote("m", Model(STARTER).ref.id, discard_lessons=True)
    assert "lacks its predecessor's promise" in caplog.text


def test_the_teacher_calibrates_once(store):
    calibration = Model(STARTER).manifest.calibration.model_copy(update={"threshold": 0.9})
    order = Order(id="o", time=datetime.now(UTC), model="m", calibration=calibration.model_dump(mode="json"))
    teacher = Teacher(store, Settings())
    first, again = teacher.carry_out(order), teacher.carry_out(order)
    assert (first.kind, first.refusal, again.version) == ("calibrate", None, first.version)
    assert (store.current("m").manifest.calibration.threshold, len(store.versions())) == (0.9, 2)


def test_none_is_taught_explained_and_evaluated(tmp_path):
    strays = table(tmp_path / "strays.csv", STRAYS)
    assert not likewise.teach(strays, STARTER, out=tmp_path / "m", none_label="other").outvoted
    decision = likewise.load(tmp_path / "m").explain("thanks a lot, friend")
    assert (decision.label, decision.abstained, decision.doubts) == (NONE, True, ["fits_no_label"])
    assert decision.explanation.text.startswith(
        'Nothing here fits "thanks a lot, friend". It is like "thanks'
    )
    data = table(tmp_path / "a.csv", [TRAFFIC[0], ("asdf qwer zxcv", "other"), (TRAFFIC[1][0], "other")])
    figures = json.loads(run("evaluate", data, "--none-label", "other", "--json").stdout)
    wanted = {"accuracy": 2 / 3, "routed": 2 / 3, "precision": 0.5, "strays": 2, "strays_routed": 0.5}
    assert ({name: figures[name] for name in wanted}, figures["unknown_labels"]) == (wanted, [])


@pytest.mark.slow
def test_one_example_a_label_is_enough_to_be_sure_and_to_abstain(tmp_path):
    rows = [
        ("Where is my parcel?", "delivery"),
        ("I forgot my password", "account"),
        ("I was charged twice", "billing"),
    ]
    model = likewise.load(likewise.train(rows, tmp_path / "m", config=QUICK, progress=False))
    decisions = model.explain(["I have forgotten my password", "What is the capital of Peru?"])
    assert [one.abstained for one in decisions] == [False, True]


def test_only_spot_checks_measure_the_precision(starter, tmp_path):
    trail, model = Trail(tmp_path / "audit"), Model(STARTER)
    decisions = [
        one.model_copy(update={"source": Source(topic="t", partition=0, offset=n, timestamp=None)})
        for n, one in enumerate(starter.explain([*(text for text, _ in TRAFFIC[:3]), "asdf qwer zxcv"]))
    ]

    def store(*messages):
        trail.write([Arrival(one, one.model_dump_json(), None, time.time()) for one in messages], {})

    def feedback(n, label, spot_check):
        own = decisions[n].model_dump(include={"source", "model", "text", "argument"})
        rest = {"decision_id": "", "decided_label": "", "rating": None, "private": False}
        return Feedback(
            **own, **rest, id=f"{n}{label}", label=label, spot_check=spot_check, given_at=datetime.now(UTC)
        )

    store(*decisions, feedback(0, "LOC", True), feedback(1, NONE, True), feedback(2, "NUM", False))
    assert {trail.draw_routed([model.ref.id])["text"] for _ in range(9)} == {decisions[2].text}
    found = precision_of(trail, model)
    assert (found.checked, found.measured, found.promised) == (2, 0.5, None)
    assert trail.routed_share(model.ref.name, [model.ref.id]) == 0.75
