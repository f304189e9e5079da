"""What was taught, relabelled or withdrawn outlives retraining, whatever way it came."""

import errno
import json
import shutil
from datetime import timedelta

import pytest

import likewise
from likewise import LikewiseError
from likewise.audit.trail import Trail
from likewise.model.catalogue import Catalogue
from likewise.model.files import LESSONS
from likewise.model.folder import Model
from likewise.model.lessons import lessons_of
from likewise.model.store import Store
from likewise_gateway.corrections import in_force, waiting
from likewise_gateway.routes.feedback import export
from tests.privacy.desk import change, correct, forget, give, send
from tests.support import COMMANDS, QUICK, ROOT, command, files_with, own_cache, run

DATA = [
    ("Where is my parcel?", "delivery"),
    ("The courier never came to my door", "delivery"),
    ("Anna Schmidt says that parcel 55512345 is late", "delivery"),
    ("The box was left in the rain", "delivery"),
    ("I was charged twice", "billing"),
    ("Send me the invoice again", "billing"),
    ("Refund Peter Jones at once", "billing"),
]
NEW = [("My trombone is dented, says Quilliam Zebedee", "damage"), ("The lamp arrived broken", "damage")]
RELABELLED, WITHDRAWN = (DATA[2][0], "billing"), DATA[6][0]
RELEASED = ROOT / "tests/fixtures/format-2-taught"  # by the same three changes, with no record of them
EXPECTED = {
    **dict(DATA[:2] + DATA[3:6] + NEW[1:]),
    "My trombone is dented, says [name]": "damage",
    "[name] says that parcel [number] is late": "billing",
}


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_CACHE_DIR", str(own_cache(tmp_path / "cache")))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "no-state"))


def train(out, data=DATA, **options):
    return Model(likewise.train(data, out, **{"config": QUICK, "progress": False} | options))


def labels_in(model):
    return {one.text: one.label for one in model.landmarks}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return train(tmp_path_factory.mktemp("lessons") / "mails")


@pytest.fixture
def untaught(plain, tmp_path):
    (store := Store(tmp_path / "store")).add(plain, "mails")
    return store


@pytest.fixture
def store(untaught):
    likewise.teach(NEW, "mails", store=untaught.folder)
    likewise.teach([RELABELLED], "mails", store=untaught.folder)
    likewise.withdraw("mails", texts=WITHDRAWN, store=untaught.folder)
    return untaught


@pytest.fixture
def released(tmp_path):
    return Store(shutil.copytree(RELEASED / "store", tmp_path / "store"))


@pytest.mark.parametrize("fixture", ["store", "released"])
@pytest.mark.slow
def test_training_with_the_store_keeps_the_lessons_and_passes_them_on(request, fixture, tmp_path):
    store = request.getfixturevalue(fixture)
    for generation in "ab":
        model = train(tmp_path / generation, store=store.folder, name="mails")
        assert labels_in(model) == EXPECTED
        assert store.add(model, "mails", promote=True)
        store.prune(timedelta(0))
    assert not files_with(["refund", "zebedee"], store.folder)


@pytest.mark.parametrize("fixture", ["store", "released"])
def test_a_version_without_the_lessons_is_not_served(request, fixture, plain):
    store = request.getfixturevalue(fixture)
    served, options = store.entry("mails").current, ("--store", store.folder)
    lack = "would be lost: 3. Withdrawn examples that would come back: 1. Labels that would be gone: damage."
    for command_line, status in (
        (("add", plain.folder, "--promote"), 2),
        (("add", plain.folder), 0),
        (("promote", "mails"), 2),
    ):
        done = run("models", *command_line, *options)
        assert (done.returncode, lack in done.stderr) == (status, True), done.stderr
        assert store.entry("mails").current == served
    assert not run("models", "promote", "mails", "--discard-lessons", *options).returncode
    assert store.entry("mails").current == plain.ref.id


def test_leave_to_discard_holds_only_for_the_lessons_so_far(store, plain):
    store.add(plain, "mails", discard_lessons=True)
    likewise.teach([("The vase is cracked", "damage")], "mails", store=store.folder)
    with pytest.raises(LikewiseError, match="lacks lessons"):
        store.promote("mails", plain.ref.id)
    store.rollback("mails")
    assert store.promote("mails", plain.ref.id) == plain.ref.id


@pytest.mark.slow
def test_lessons_that_came_with_the_data_are_accepted_and_stay_lessons(store, tmp_path):
    store.add(train(tmp_path / "a", [*DATA[:2], *DATA[3:6], RELABELLED, *NEW]), "mails", promote=True)
    store.prune(timedelta(0))
    assert labels_in(train(tmp_path / "b", store=store.folder, name="mails")) == EXPECTED


@pytest.mark.slow
def test_a_taught_folder_is_not_written_over(store, plain, tmp_path):
    folder = shutil.copytree(store.current("mails").folder, tmp_path / "mails")
    with pytest.raises(LikewiseError, match=r"lacks lessons.* --from"):
        train(folder, force=True)
    with pytest.raises(LikewiseError, match="lacks lessons"):
        likewise.teach(NEW[:1], plain.folder, out=folder, force=True)
    assert labels_in(train(folder, force=True, from_model=folder)) == EXPECTED
    assert labels_in(train(folder, force=True, discard_lessons=True)) == labels_in(plain)


@pytest.mark.slow
def test_a_dense_model_keeps_them_among_its_few_landmarks(store, tmp_path):
    options = {"store": store.folder, "name": "mails", "preset": "fast", "config": {"gibberish": 0}}
    with pytest.raises(LikewiseError, match="Raise --landmarks"):
        train(tmp_path / "dense", landmarks=2, **options)
    store.add(train(tmp_path / "dense", landmarks=4, **options), "mails", promote=True)
    assert labels_in(train(tmp_path / "sparse", store=store.folder, name="mails")) == EXPECTED


def test_a_command_is_learned_again_with_its_parts(command_model, tmp_path):
    lesson = command("water the ferns", ("Watering", "water", {"Plant": "the ferns"}))
    likewise.teach([lesson], command_model, out=tmp_path / "a")
    likewise.withdraw(tmp_path / "a", labels="Taking", out=tmp_path / "b")
    config = {"commands": {"fewest_steps": 1, "epochs": 1}}
    model = train(tmp_path / "c", COMMANDS, task="commands", config=config, from_model=tmp_path / "b")
    assert "Watering.Plant" in model.labels and "Taking" not in model.labels
    assert {model.landmarks[i].text for i in lessons_of(model).taught} == {"water the ferns"}


def test_the_last_word_on_a_text_counts(store, tmp_path):
    likewise.teach([(WITHDRAWN, "delivery")], "mails", store=store.folder)
    likewise.withdraw("mails", texts=NEW[1][0], store=store.folder)
    likewise.teach([{"text": DATA[0][0], "private": True}], "mails", store=store.folder)
    served = labels_in(store.current("mails"))
    assert served["Refund [name] at once"] == "delivery" and len(served) == len(EXPECTED) - 1
    assert labels_in(train(tmp_path / "a", DATA + NEW, store=store.folder, name="mails")) == served


@pytest.mark.slow
def test_rows_that_were_taught_without_effect_stay_the_datas_own(untaught, tmp_path):
    likewise.teach(DATA + NEW[1:], "mails", store=untaught.folder)
    edited = [(DATA[0][0], "billing"), *DATA[1:]]
    assert (
        labels_in(train(tmp_path / "a", edited, store=untaught.folder, name="mails"))[DATA[0][0]] == "billing"
    )


@pytest.mark.slow
def test_a_lesson_is_forgotten_with_its_sender_after_retraining(untaught, tmp_path):
    trail = Trail(tmp_path / "audit", forgotten=untaught.forgotten)
    correct(untaught, trail, NEW[0][0], "damage", key="k")
    untaught.add(train(tmp_path / "a", store=untaught.folder, name="mails"), "mails", promote=True)
    forget(untaught, trail, keys=["k"])
    assert not files_with(["trombone is"], untaught.folder)
    assert "damage" not in train(tmp_path / "b", store=untaught.folder, name="mails").labels
    assert "damage" not in train(tmp_path / "c", store=untaught.folder, from_model=tmp_path / "a").labels


def test_pruning_a_released_store_first_records_its_lessons(released):
    before = lessons_of(released.current("mails"))
    assert len(released.prune(timedelta(0))) == 3
    assert lessons_of(released.current("mails")) == before and len(before.taught) == 3


def test_what_cannot_be_traced_is_said(released, plain, tmp_path, caplog):
    first, second, *_ = released.entry("mails").promoted
    shutil.rmtree(released.path(first))
    assert len(lessons_of(released.current("mails")).taught) == 3
    shutil.rmtree(released.path(second))
    with pytest.raises(LikewiseError, match="can no longer be traced: 1"):
        released.add(plain, "mails", promote=True)
    train(tmp_path / "a", store=released.folder, name="mails")
    assert "versions before them are gone: 1" in caplog.text


def test_pruning_frees_a_full_disk(store, monkeypatch):
    def used():
        return sum(file.stat().st_size for file in store.folder.rglob("*") if file.is_file())

    whole, really_write = used(), Store._write

    def write(self, index):
        if used() >= whole:
            raise OSError(errno.ENOSPC, "No space left on device")
        really_write(self, index)

    monkeypatch.setattr(Store, "_write", write)
    assert len(store.prune(timedelta(0))) == 3
    assert [folder.name for folder in store.path("").iterdir()] == [*store.entry("mails").versions]


def test_promoting_nothing_fails(store):
    with pytest.raises(LikewiseError, match="No version of 'mails' is waiting"):
        store.promote("mails")


async def exported(trail, store, file):
    response = export(trail, Catalogue([], [store]), None)
    file.write_text("".join([part async for part in response.body_iterator]))
    return file


async def test_the_export_has_the_last_word_from_cards_and_commands(untaught, tmp_path):
    store, trail = untaught, Trail(tmp_path / "audit", forgotten=untaught.forgotten)
    correct(store, trail, NEW[0][0], "delivery")
    correct(store, trail, "Hello there", "billing")
    card = {"text": "My trombone is dented, says [name]", "label": "damage"}
    change(store, trail, relabel=[card], withdraw=["Hello there", "Refund [name] at once"])
    likewise.teach([RELABELLED, NEW[1]], "mails", store=store.folder)
    assert labels_in(store.current("mails")) == EXPECTED and not waiting(trail, store, "mails")
    alike = [
        (f"{name} Schmidt says that parcel 5551234{n} is late", "delivery")
        for n, name in enumerate(("Maria", "Peter"))
    ]
    (data := tmp_path / "data.json").write_text(json.dumps(DATA + alike))
    file = await exported(trail, store, tmp_path / "export.jsonl")
    assert labels_in(model := train(tmp_path / "a", [data, file])) == EXPECTED
    assert store.add(model, "mails", promote=True) and not waiting(trail, store, "mails")
    give(trail, send(store, trail, NEW[1][0]), label="billing")  # later than its lesson
    rows = map(json.loads, (await exported(trail, store, file)).read_text().splitlines())
    assert [row["label"] for row in rows if row.get("text") == NEW[1][0]] == ["billing"]


async def test_a_private_lesson_keeps_its_last_label_once_it_is_withdrawn(untaught, tmp_path):
    store, trail = untaught, Trail(tmp_path / "audit", forgotten=untaught.forgotten)
    correct(store, trail, NEW[1][0], "delivery")
    change(store, trail, relabel=[{"text": NEW[1][0], "label": "billing"}])
    give(trail, send(store, trail, NEW[1][0]), private=True)
    file = await exported(trail, store, tmp_path / "export.jsonl")
    assert likewise.teach(file, "mails", store=store.folder).withdrawn
    rows = map(json.loads, (await exported(trail, store, file)).read_text().splitlines())
    assert [(row["label"], row["private"]) for row in rows if "text" in row] == [("billing", True)]


def test_a_label_that_was_taught_back_is_a_lesson_too(untaught, plain):
    wrong = likewise.teach([RELABELLED], "mails", store=untaught.folder).id
    likewise.teach([DATA[2]], "mails", store=untaught.folder)
    untaught.promote("mails", plain.ref.id)
    with pytest.raises(LikewiseError, match="lacks lessons"):
        untaught.promote("mails", wrong)


def test_changes_by_command_are_in_the_trail(store, tmp_path):
    likewise.teach([{"text": DATA[0][0], "private": True}], "mails", store=store.folder)
    trail = Trail(tmp_path / "audit", forgotten=store.forgotten)
    added, relabelled, withdrawn, private = in_force(trail, store, "mails")
    assert ([one.label for one in added.added], added.new_labels) == (["damage"] * 2, ["damage"])
    assert [(one.before, one.label) for one in relabelled.relabelled] == [("delivery", "billing")]
    assert [one.withdrawn[0].text for one in (withdrawn, private)] == ["Refund [name] at once", "[private]"]
    forget(store, trail, texts=[NEW[1][0]])
    assert len(in_force(trail, store, "mails")) == len(list(trail.changes())) == 4
    assert not files_with(["lamp arrived"], tmp_path / "store") and "lamp" not in str(list(trail.changes()))


def test_an_untaught_model_has_no_file_of_lessons(plain):
    assert not (plain.folder / LESSONS).exists() and not lessons_of(plain)


def test_teaching_leaves_out_the_rows_that_training_does(plain, caplog):
    assert len(likewise.teach([("???", "damage"), NEW[1]], plain.folder, dry_run=True).added) == 1
    assert "example 1: The text holds only punctuation" in caplog.text
    with pytest.raises(LikewiseError, match="Nothing can be taught"):
        likewise.teach([("???", "damage")], plain.folder, dry_run=True)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"label": "x" * 400_000}, "its label has 400,000 characters"),
        ({"id": "x" * 400_000}, "its id has 400,000 characters"),
        ({"label": "dam\ud83dge"}, "its label holds half of a character"),
        ({"id": "\udc00"}, "its id holds half of a character"),
    ],
    ids=["long-label", "long-id", "half-label", "half-id"],
)
def test_what_a_model_cannot_hold_is_refused(plain, tmp_path, row, cause):
    (file := tmp_path / "a.jsonl").write_text(json.dumps({"text": "It is broken", "label": "damage"} | row))
    with pytest.raises(LikewiseError, match=cause):
        likewise.teach(file, plain.folder, dry_run=True)
    with pytest.raises(LikewiseError, match=cause):
        train(tmp_path / "model", file)


@pytest.mark.slow
def test_half_a_character_in_a_text_costs_no_other_row(plain, tmp_path):
    (file := tmp_path / "a.json").write_text(json.dumps([*DATA, ("It is broken \ud83d", "damage"), NEW[1]]))
    likewise.teach(file, plain.folder, out=tmp_path / "taught")
    assert labels_in(Model(tmp_path / "taught")) == labels_in(train(tmp_path / "trained", file))
