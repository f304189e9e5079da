"""What a release stored must open in every later one. Never change a file under fixtures/: add to them."""

import itertools
import json
import shutil
import subprocess
from types import SimpleNamespace

import jsonschema
import pytest

import likewise
from likewise import Decision, Rejection, Request
from likewise.audit.local import local_marks
from likewise.audit.overview import Period
from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.core.messages import Feedback
from likewise.core.orders import Order, Receipt
from likewise.core.schemas import documents
from likewise.core.settings import Settings
from likewise.data.example import parts_in
from likewise.data.labelled import read_examples
from likewise.model.catalogue import Catalogue
from likewise.model.quotes import quotes_of
from likewise.model.store import Store
from likewise.pipeline.explainer import ExplainerStage
from likewise.pipeline.inference import InferenceStage
from likewise.pipeline.jobs import Classified, Compared, Parsed
from likewise.pipeline.kernel import KernelStage
from likewise.privacy.ledger import entry
from likewise.privacy.marks import Mark, Private
from likewise.streaming.kafka import wire
from likewise.streaming.kafka.marks import MarkReader
from tests.privacy.conftest import ROWS
from tests.support import ROOT, assert_same_decision, missing

FORMAT_1 = ROOT / "tests/fixtures/format-1"
FORMAT_2 = ROOT / "tests/fixtures/format-2"
FORMAT_3 = ROOT / "tests/fixtures/format-3"  # of the audit trail only
FORMAT_4 = ROOT / "tests/fixtures/format-4"  # of the audit trail, with the first orders and forgotten texts
FORMAT_5 = ROOT / "tests/fixtures/format-5"  # of the audit trail only
FORMAT_6 = ROOT / "tests/fixtures/format-6"  # of the audit trail, with a folder of format 5
CALIBRATED = ROOT / "tests/fixtures/format-6-calibrated"  # a folder of format 6, and messages of version 5
FORMAT_7 = ROOT / "tests/fixtures/format-7"  # a folder of that format, and messages of version 6
FORMAT_8 = ROOT / "tests/fixtures/format-8"  # with fields and parents: messages of version 7, and trail 7
WIRE_4 = ROOT / "tests/fixtures/wire-4"  # for each kind of payload, from the store that it is named after
STUDENT = ROOT / "tests/fixtures/format-2-student"  # of a tiny encoder that was not pretrained
SEVERAL = ROOT / "tests/fixtures/format-2-several"  # with a lexicon
COMMANDS = ROOT / "tests/fixtures/format-3-commands"
MAILS = ROOT / "tests/fixtures/format-4-mails"  # masked, taught, and then made to forget


def decision_in(folder):
    return Decision.model_validate_json((folder / "decision.json").read_bytes())


DECISION = decision_in(FORMAT_1)


def within(old, new):
    """Whether all of `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    return len(old) == len(new) and all(map(within, old, new)) if isinstance(old, list) else old == new


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        *((FORMAT_1, kind) for kind in (Request, Decision, Rejection, Feedback)),
        (FORMAT_2, Decision),
        (COMMANDS, Decision),
        (MAILS, Decision),
        (FORMAT_6, Decision),
        (CALIBRATED, Decision),
        (FORMAT_7, Decision),
        (FORMAT_8, Decision),
    ],
)
def test_public_messages_are_read_whole_and_fit_the_schemas(folder, kind):
    name = f"{kind.__name__.lower()}.json"
    stored = json.loads((folder / name).read_bytes())
    assert within(stored, kind.model_validate(stored).model_dump(mode="json"))
    jsonschema.validate(stored, documents()[name])


@pytest.mark.parametrize(
    "folder",
    [FORMAT_1, FORMAT_2, STUDENT, SEVERAL, FORMAT_6, CALIBRATED, FORMAT_7],
    ids=lambda folder: folder.name,
)
def test_the_stored_model_decides_as_it_did(folder):
    classifier = likewise.load(Store(folder / "store").path(decision_in(folder).model.id))
    assert_same_decision(classifier.explain((FORMAT_1 / "request.json").read_bytes()), decision_in(folder))


@pytest.mark.parametrize(
    ("folder", "kind"),
    [
        (FORMAT_1, Parsed),
        (STUDENT, Parsed),
        (SEVERAL, Parsed),
        (CALIBRATED, Parsed),
        (FORMAT_7, Parsed),
        *itertools.product((FORMAT_1, FORMAT_2, CALIBRATED, FORMAT_7), (Compared, Classified)),
    ],
)
def test_private_messages_are_answered_from_the_store(folder, kind):
    remaining = {Parsed: 3, Compared: 2, Classified: 1}[kind]
    jobs = [wire.unpack((folder / f"{kind.__name__.lower()}.msgpack").read_bytes(), kind)]
    for stage in (KernelStage, InferenceStage, ExplainerStage)[-remaining:]:
        jobs = stage(Catalogue([], [Store(folder / "store")]), Settings())(jobs)
    assert_same_decision(jobs[0], decision_in(folder))
    assert (jobs[0].source, jobs[0].meta) == (DECISION.source, DECISION.meta)


@pytest.mark.parametrize("kind", [Parsed, Compared, Classified])
def test_messages_with_fields_are_answered_from_the_store(kind):
    jobs = [wire.unpack((FORMAT_8 / f"{kind.__name__.lower()}.msgpack").read_bytes(), kind)]
    for stage in (KernelStage, InferenceStage, ExplainerStage)[[Parsed, Compared, Classified].index(kind) :]:
        jobs = stage(Catalogue([], [Store(FORMAT_8 / "store")]), Settings())(jobs)
    assert_same_decision(jobs[0], stored := decision_in(FORMAT_8))
    assert (jobs[0].fields, jobs[0].parent.label) == ({"Plan": "business"}, "Accounts")
    assert jobs[0].parent.confidence == pytest.approx(stored.parent.confidence, abs=1e-4)


@pytest.mark.parametrize("name", ["trail-7-commands", "trail-8", "trail-9"])
def test_a_trial_of_commands_tells_their_arguments_apart(tmp_path, name):
    """The shadow's command is the live one without its last argument. The first trail has no feedback."""
    (tmp_path / "audit").write_bytes((ROOT / "tests/fixtures" / name / "audit.sqlite3").read_bytes())
    trial = (trail := Trail(tmp_path / "audit")).trial("robot", None, None, 9)
    ((live, shadow, _),) = (one.model_dump().values() for one in trial.moves)
    assert (trial.agreed, shadow) == (0, f"{live}, marked otherwise")
    corrected = int(name != "trail-7-commands")
    assert (trial.live_right, trial.shadow_right, trial.sample.shadow_better) == (0, corrected, corrected)
    assert trail.count(Filter(shadow=trial.version, shadow_right=True, wrong=True)) == corrected
    assert trail.overview(Period()).wrong == corrected
    assert [len(one["shadow"]["frames"]) for one in trail.search(Filter(shadow=trial.version), 9)] == [1]


def test_the_audit_trail_keeps_its_parents(tmp_path):
    (tmp_path / "audit").write_bytes((FORMAT_8 / "audit.sqlite3").read_bytes())
    (found,) = (trail := Trail(tmp_path / "audit")).search(Filter(parent="Accounts"), 9)
    assert Decision.model_validate(found) == decision_in(FORMAT_8)
    assert trail.overview(Period()).parents == {"Accounts": 1}


@pytest.mark.parametrize("kind", [Parsed, Compared, Classified])
def test_a_commands_messages_are_answered_from_the_store(kind):
    jobs = [wire.unpack((COMMANDS / f"{kind.__name__.lower()}.msgpack").read_bytes(), kind)]
    for stage in (KernelStage, InferenceStage, ExplainerStage)[[Parsed, Compared, Classified].index(kind) :]:
        jobs = stage(Catalogue([], [Store(COMMANDS / "store")]), Settings())(jobs)
    assert parts_in(jobs[0]) == parts_in(stored := decision_in(COMMANDS))
    assert (jobs[0].model, len(stored.parts)) == (stored.model, 3)


@pytest.mark.parametrize("folder", [FORMAT_1, COMMANDS, FORMAT_6], ids=lambda folder: folder.name)
@pytest.mark.parametrize("kind", [Parsed, Compared, Classified])
def test_private_messages_of_version_4_are_answered(folder, kind):
    jobs = [wire.unpack((WIRE_4 / f"{folder.name}-{kind.__name__.lower()}.msgpack").read_bytes(), kind)]
    for stage in (KernelStage, InferenceStage, ExplainerStage)[[Parsed, Compared, Classified].index(kind) :]:
        jobs = stage(Catalogue([], [Store(folder / "store")]), Settings())(jobs)
    stored = decision_in(folder)
    assert (jobs[0].model, jobs[0].labels, parts_in(jobs[0])) == (
        stored.model,
        stored.labels,
        parts_in(stored),
    )
    assert jobs[0].scores == pytest.approx(stored.scores, abs=1e-4)


@pytest.mark.parametrize(
    "folder", [FORMAT_1, FORMAT_2, FORMAT_3, FORMAT_4, FORMAT_5, FORMAT_6], ids=list("123456")
)
def test_the_audit_trail_opens_and_is_searched(tmp_path, folder):
    (tmp_path / "audit").write_bytes((folder / "audit.sqlite3").read_bytes())
    trail = Trail(tmp_path / "audit")
    (found,) = trail.search(
        Filter(id="t-17", key="k", meta=["ticket=4711"], text="parcel", corrected=True), 9
    )
    assert (Decision.model_validate(found), len(trail.feedback()), trail.last()) == (DECISION, 1, 2)
    assert trail.positions() == {("likewise.explanations", 0): (0, "c/1" if folder == FORMAT_6 else None)}
    assert found["private"] == (folder != FORMAT_1)
    assert trail.search(Filter(quote=DECISION.explanation.citations[0].text), 9) == [found]
    assert [one.id for one in trail.changes()] == ["change-1"] * (folder in (FORMAT_4, FORMAT_5, FORMAT_6))
    figures = trail.overview(Period(model=DECISION.model.name))
    assert (figures.total.answered + figures.total.abstained, figures.total.rejected, figures.corrected) == (
        1,
        1,
        1,
    )


def test_reading_its_marks_leaves_a_trail_in_its_format(tmp_path):
    (path := tmp_path / "audit").write_bytes(stored := (FORMAT_5 / "audit.sqlite3").read_bytes())
    assert DECISION.text in local_marks(Settings(audit_db=path))
    assert path.read_bytes() == stored


@pytest.mark.parametrize("kind", [Order, Receipt])
def test_the_teachers_messages_are_read_whole(kind):
    stored = json.loads((FORMAT_4 / f"{kind.__name__.lower()}.json").read_bytes())
    assert within(stored, kind.model_validate(stored).model_dump(mode="json"))


def test_what_a_store_forgot_stays_forgotten():
    forgotten = Store(FORMAT_4).forgotten()
    assert [text in forgotten for text in ("GRÜSSE an jo@example.org", "Grüße an [email]", "Grüße")] == [
        1,
        1,
        0,
    ]
    assert forgotten.until([entry("key", "customer-7")]) == 1_700_000_000


def test_a_masked_model_decides_as_it_did_and_knows_where_its_landmarks_came_from():
    store, decision = Store(MAILS / "store"), decision_in(MAILS)
    classifier = likewise.load(store.path(decision.model.id))
    now = classifier.explain({"id": decision.id, "text": decision.text})
    assert now.scores == pytest.approx(decision.scores, abs=1e-4)
    assert [one.landmark for one in now.citations] == [one.landmark for one in decision.citations]
    quotes = quotes_of(store.current("mails"))
    assert [quotes.made_from(row["text"]) for row in ROWS] == [[i] for i in range(len(ROWS))]


def test_a_forgotten_name_stays_forgotten():
    forgotten = Store(MAILS / "store").forgotten()
    assert forgotten.has_phrase_of(["Ask QUILLIAM zebedee, please"], sent=1_700_000_000)
    assert not forgotten.has_phrase_of(["Ask Quilliam, please"], sent=1_700_000_000)


async def test_the_records_of_marks_still_mark_their_text():
    reader = MarkReader(Settings())
    for key, value in json.loads((MAILS / "marks.json").read_bytes()).items():
        reader._take(SimpleNamespace(key=key.encode(), value=value.encode()))
    private = Private(Mark(one.text, one.masked) for one in reader.placed)
    assert quotes_of(Store(MAILS / "store").current("mails")).marked(private) == {0}


def test_exported_hashes_still_mark_their_texts(tmp_path):
    texts = [DECISION.text, "Grüße an jo@example.org", "Grüße an [email]", "Grüße"]
    (tmp_path / "a.json").write_text(json.dumps([(text, "a") for text in texts]))
    examples = read_examples([tmp_path / "a.json", FORMAT_2 / "corrections.jsonl"])
    assert [example.quotable for example in examples] == [False, False, False, True]


def test_the_published_schemas_are_current():
    published = {file.name: json.loads(file.read_bytes()) for file in (ROOT / "docs/schemas").iterdir()}
    assert published == documents(), "run `make schemas`"


def test_promtool_accepts_the_configuration_and_the_alerts_fire():
    if not (promtool := shutil.which("promtool")):
        missing("promtool is not on PATH")
    subprocess.run([promtool, "check", "config", ROOT / "deploy/prometheus.yml"], check=True)
    subprocess.run([promtool, "test", "rules", ROOT / "tests/alerts.test.yml"], check=True)
