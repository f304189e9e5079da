"""A text that is marked private still votes, but nothing quotes it."""

import json

import pytest

import likewise
from likewise.audit.overview import Period
from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.core.messages import PRIVATE
from likewise.model.catalogue import Catalogue
from likewise.privacy.marks import Mark, Private
from likewise_gateway.marks import ExampleFinder
from tests.privacy.conftest import ROWS
from tests.privacy.desk import change, correct, decide, give, send
from tests.privacy.mails import MAILS
from tests.support import QUICK, files_with, run

ASKED, QUOTED = "The app logs me out", "after a minute"


def mark(store, trail, text):
    give(trail, decision := send(store, trail, text), private=True)
    finder = ExampleFinder(trail, Catalogue([], [store]))
    while finder.step():
        pass
    return decision


def test_a_marked_example_votes_and_is_not_quoted(store):
    before = decide(store, ASKED)
    after = decide(store, ASKED, Private(Mark.all_of(MAILS[1]["text"])))
    assert (QUOTED in before.model_dump_json(), QUOTED in after.model_dump_json()) == (True, False)
    assert (after.scores, [one.share for one in after.citations]) == (
        before.scores,
        [one.share for one in before.citations],
    )
    assert [(one.id, one.text) for one in after.citations if one.private] == [("m1", PRIVATE)]
    assert "[private example]" in after.explanation.text


def test_earlier_decisions_lists_and_receipts_hide_it_until_the_mark_is_taken_back(store, trail):
    def shown():
        (found,) = trail.search(Filter(source=earlier.source.id), 1)
        receipts = [one.model_dump() for one in trail.changes()]
        published = trail.published([earlier.source.id], 0)
        options = "--store", store.folder, "--model", "mails", "--state", store.folder.parent / "state"
        places = (
            found,
            receipts,
            published,
            trail.overview(Period()).examples,
            run("landmarks", *options).stdout,
        )
        return [QUOTED in json.dumps(one, default=str) for one in places]

    give(trail, earlier := send(store, trail, ASKED), label="other")
    change(store, trail, relabel=[{"text": MAILS[1]["text"], "label": "billing"}])
    assert all(shown())
    marked = mark(store, trail, MAILS[1]["text"])
    assert not any(shown())
    placed = trail.placed_marks()
    give(trail, marked, unmark=True)
    assert all(shown())
    assert (trail.adopt_marks(placed), trail.placed_marks()) == (placed, set())


def test_a_decision_is_found_only_by_the_words_of_the_examples_that_it_shows(store, trail):
    def found(words):
        wanted = Filter(source=earlier.source.id, quote=words)
        assert trail.count(wanted) == len(trail.search(wanted, 9))
        return trail.count(wanted)

    earlier = send(store, trail, ASKED)
    other = next(one.text for one in earlier.citations if QUOTED not in one.text)
    asked = "minutes", other, f"{other} minutes"
    assert [*map(found, asked)] == [1, 1, 1]
    marked = mark(store, trail, MAILS[1]["text"])
    assert [*map(found, asked)] == [0, 1, 0]
    give(trail, marked, unmark=True)
    assert [*map(found, asked)] == [1, 1, 1]


def test_a_mark_finds_a_lesson_whose_names_are_masked_and_no_other(store, trail):
    text = "Dear team, my name is Quilliam Zebedee and my trombone is dented"
    correct(store, trail, text, "damage")
    earlier = send(store, trail, "a dented trombone")
    mark(store, trail, text.upper() + ".")
    (found,) = trail.search(Filter(source=earlier.source.id), 1)
    assert [one["label"] for one in found["explanation"]["evidence"] if one["private"]] == ["damage"]
    assert "trombone is" not in decide(store, "a dented trombone", Private(trail.marks())).model_dump_json()


def test_a_rollback_does_not_bring_back_a_text_that_teaching_withdrew_as_private(store):
    change = likewise.teach([{"text": MAILS[1]["text"], "private": True}], "mails", store=store.folder)
    assert [one.text for one in change.withdrawn] == [PRIVATE]
    store.rollback("mails")
    decision = decide(store, ASKED)
    assert (QUOTED in decision.model_dump_json(), any(one.private for one in decision.citations)) == (
        False,
        True,
    )


WIG = "My chemotherapy wig was left in the rain outside the house for two whole days"


@pytest.mark.parametrize(
    ("taught", "marked"),
    [
        (WIG, f"Hi,\n\n{WIG}\n\nBest regards,\nLee"),
        (f"Hello,\n\n{WIG}", WIG),
        (f"Please see what my mother told me. {WIG}. Can you help?", WIG),
    ],
    ids=["signed", "greeted", "repeated"],
)
def test_a_mark_covers_the_same_words_in_another_wrapping(store, trail, taught, marked):
    likewise.teach([(taught, "damage")], "mails", store=store.folder)
    assert "chemotherapy" in decide(store, "My wig is wet").model_dump_json()
    mark(store, trail, marked)
    assert "chemotherapy" not in decide(store, "My wig is wet", Private(trail.marks())).model_dump_json()


def test_commands_on_the_trails_machine_heed_its_marks(new_store, tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_AUDIT_DB", str(path := tmp_path / "audit"))
    correct(new_store, trail := Trail(path), WIG, "login")
    mark(new_store, trail, WIG)
    shown = run("explain", "My wig is wet", "--model", new_store.current("mails").folder).stdout
    assert "private example" in shown.lower() and "chemotherapy" not in shown
    options = {"config": QUICK, "progress": False, "store": new_store.folder, "name": "mails"}
    assert not files_with(
        ["chemotherapy"], likewise.train([*ROWS, {"text": WIG, "label": "login"}], tmp_path / "m", **options)
    )


def test_commands_look_for_the_trail_where_up_keeps_it(new_store, tmp_path, monkeypatch):
    monkeypatch.setenv("LIKEWISE_AUDIT_DB", str(path := tmp_path / "audit"))
    correct(new_store, trail := Trail(path), WIG, "login")
    mark(new_store, trail, WIG)
    state = tmp_path / "elsewhere"
    options = "--store", new_store.folder, "--model", "mails", "--state", state
    listed = run("landmarks", *options).stdout
    assert PRIVATE in listed and "chemotherapy" not in listed
    Trail(state / "audit.sqlite3")
    assert f"LIKEWISE_AUDIT_DB names {path}" in run("landmarks", *options).stderr
    assert f"LIKEWISE_AUDIT_DB names {path}" in run("forget", "--text", WIG, "--yes", *options).stderr
    assert f"searched is {path}" in run("forget", "--text", WIG, "--dry-run", *options[:2]).stdout


@pytest.mark.parametrize("slip", ["data/audit.sqlite", "data", "date/audit.sqlite3"])
def test_a_mistyped_trail_is_not_taken_for_one_without_marks(new_store, tmp_path, monkeypatch, slip):
    correct(new_store, trail := Trail(tmp_path / "data/audit.sqlite3"), WIG, "login")
    mark(new_store, trail, WIG)
    monkeypatch.setenv("LIKEWISE_AUDIT_DB", str(tmp_path / slip))
    for done in (
        run("landmarks", "--store", new_store.folder, "--model", "mails"),
        run("explain", "My wig is wet", "--model", new_store.current("mails").folder),
    ):
        assert (done.stdout, "There is no audit trail at" in done.stderr) == ("", True)
    with pytest.raises(likewise.LikewiseError, match="There is no audit trail at"):
        likewise.train(
            ROWS, tmp_path / "m", config=QUICK, progress=False, store=new_store.folder, name="mails"
        )


def test_commands_work_before_a_gateway_has_used_its_volume(new_store, tmp_path, monkeypatch):
    (volume := tmp_path / "volume").mkdir()
    monkeypatch.setenv("LIKEWISE_AUDIT_DB", str(volume / "audit.sqlite3"))
    assert run("landmarks", "--store", new_store.folder, "--model", "mails").returncode == 0
    assert not any(volume.iterdir())
