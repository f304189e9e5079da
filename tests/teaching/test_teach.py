import numpy as np
import pytest

import likewise
from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.privacy.origins import text_hash
from likewise.teaching.leave_one_out import LeaveOneOut
from tests.support import argument, assert_same_decision

RECIPES = [
    ("How do I bake sourdough bread?", "RECIPE"),
    ("How long should I simmer a beef stew?", "RECIPE"),
    ("What goes into a chocolate cake batter?", "RECIPE"),
]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "taught"


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    out = tmp_path_factory.mktemp("teaching") / "recipes"
    return likewise.teach(RECIPES, STARTER, out=out), out


def test_a_new_label_is_given_to_its_texts_and_to_those_like_them(recipes, starter):
    change, out = recipes
    taught = likewise.load(out)
    assert (change.new_labels, change.outvoted, change.retrain) == (["RECIPE"], [], False)
    for text in (RECIPES[0][0], "How do I bake rye bread?"):
        decision = taught.explain(text)
        assert (decision.label, decision.model.id) == ("RECIPE", change.id)
        assert decision.explanation.evidence[0].text == RECIPES[0][0]
    before, after = (one.explain("Where is Oslo?").explanation.evidence for one in (starter, taught))
    assert before == after


def test_a_new_landmark_has_a_usual_similarity_like_its_mean_over_the_others(recipes):
    inspection = likewise.load(recipes[1]).inspect(RECIPES[0][0])
    assert inspection.reference[-3] == pytest.approx(inspection.kernel[:-3].mean(), abs=0.04)


def test_a_version_records_its_parent_and_what_changed(recipes, out):
    change, folder = recipes
    likewise.teach([(RECIPES[0][0].upper(), "DESC")], folder, out=out)
    first, second = Model(folder).manifest.changes, Model(out).manifest.changes
    assert (first.parent, first.added) == (Model(STARTER).ref.id, {"RECIPE": 3})
    assert (second.parent, second.relabelled, second.added) == (change.id, {"RECIPE": {"DESC": 1}}, {})
    assert second.since_training == 4


def test_teaching_the_same_again_changes_nothing(recipes, out):
    change, folder = recipes
    again = likewise.teach(RECIPES, folder, out=out)
    assert (again.id, again.added, Model(out).ref.id) == (change.id, [], change.id)


def test_a_mislabel_is_mended(starter, out):
    text = "Who wrote Emma?"
    culprit = starter.explain(text).explanation.evidence[0]
    change = likewise.teach([(culprit.text, "NUM")], STARTER, out=out, relabel_duplicates=False)
    assert [(one.before, one.after) for one in change.relabelled] == [("HUM", "NUM")]
    assert likewise.load(out).explain(text).explanation.evidence[0].label == "NUM"
    likewise.teach([(culprit.text, "HUM")], out, out=out, force=True)
    assert likewise.load(out).explain(text).explanation == starter.explain(text).explanation


def test_a_text_with_another_emoji_is_another_lesson(out):
    likewise.teach([("great 👍", "PRAISE")], STARTER, out=out)
    change = likewise.teach([("great 👎", "COMPLAINT")], out, dry_run=True)
    assert (len(change.added), change.relabelled) == (1, [])


def test_near_duplicates_that_outvote_a_text_are_listed_and_can_be_relabelled(out):
    twins = [f"Where is my parcel{space}{mark}" for mark in "?.!" for space in ("", " ")]
    twins += ["Where is my parcel\u200b?", "Where is my parcel?\u200b", "Where is my parcel\u2060?"]
    likewise.teach([(text, "LOC") for text in twins], STARTER, out=out)
    lesson = [("Where is my parcel\u200e?", "DESC")]
    (outvoted,) = likewise.teach(lesson, out, dry_run=True).outvoted
    assert outvoted.duplicates
    assert {one.text for one in outvoted.duplicates} <= set(twins)
    change = likewise.teach(lesson, out, out=out, force=True, relabel_duplicates=True)
    assert change.outvoted == []
    assert {one.text for one in change.relabelled} <= set(twins)
    assert likewise.load(out).explain(lesson[0][0]).label == "DESC"


@pytest.mark.parametrize("kind", ["add", "relabel", "withdraw"])
def test_the_shifted_examples_are_those_that_a_vote_on_every_one_finds(starter, out, kind):
    some = [one.text for one in starter.landmarks if one.label == "LOC"][:20]
    if kind == "withdraw":
        change = likewise.withdraw(STARTER, texts=some, out=out)
    else:
        ending = " exactly" * (kind == "add")
        change = likewise.teach([(text + ending, "NUM") for text in some], STARTER, out=out)

    def verdicts(folder):
        votes = LeaveOneOut(Model(folder), Settings())
        texts = [one.text for one in votes.model.landmarks]
        return dict(zip(texts, votes.verdicts(np.arange(len(texts))), strict=True))

    before, after, changed = verdicts(STARTER), verdicts(out), set() if kind == "add" else set(some)
    expected = {(t, before[t], after[t]) for t in before.keys() - changed if before[t] != after[t]}
    assert {(one.text, one.before, one.after) for one in change.shifted} == expected
    assert expected or kind == "withdraw"


def test_a_text_is_masked_and_a_private_one_is_not_stored(starter, out):
    known, hashed = (one.text for one in starter.landmarks[:2])
    rows = [
        {"text": "Who answers at jo@example.org or 555 123 4567?", "label": "HUM", "id": "jo@example.org"},
        {"text": "Where does Ann Quimby live?", "label": "LOC", "private": "yes"},
        {"text": known, "private": "yes"},
        {"private_hash": text_hash(hashed)},
    ]
    change = likewise.teach(rows, STARTER, out=out)
    assert [one.text for one in change.added] == ["Who answers at [email] or [number]?"]
    assert [one.text for one in change.withdrawn] == ["[private]"] * 2
    assert Model(out).landmarks[:-1] == starter.landmarks[2:]
    stored = b"".join(file.read_bytes() for file in out.iterdir()).lower()
    assert not [
        part for part in ("example.org", "123 4567", "quimby", known.lower()) if part.encode() in stored
    ]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        ([("Why?", "loc")], {}, "'loc' would be a new label beside 'LOC'"),
        ([("?!", "DESC")], {}, "Nothing can be taught"),
        ([("Why?", "DESC")], {"several_labels": "keep"}, "gives one label a text"),
        ([("Why?", "DESC, LOC")], {}, "several labels"),
        ([argument("go home", "Motion", "go", "home") | {"label": "Goal"}], {}, "not a role model"),
        ([("Why?", "DESC")], {"model": DENSE_STARTER}, "dense model"),
        ([("Why?", "DESC")], {"store": "store"}, "either --out DIR or --store DIR"),
    ],
)
def test_what_cannot_be_taught_changes_nothing(out, rows, options, cause):
    with pytest.raises(LikewiseError, match=cause):
        likewise.teach(rows, **{"model": STARTER, "out": out} | options)
    assert not out.exists()


def test_much_teaching_advises_retraining(several_model, out):
    rows = [(f"please freeze card number {n}", ["card", "freeze"]) for n in range(20)]
    assert not likewise.teach(rows[:10], several_model, out=out).retrain
    assert likewise.teach(rows[10:], out, dry_run=True).retrain


def test_several_labels_are_taught_as_a_set(several_model, out):
    likewise.teach([("please freeze my card", ["card", "lock, freeze"])], several_model, out=out)
    assert set(likewise.load(out).explain("please freeze my card").labels) == {"card", "lock, freeze"}
    rows = [("freeze it", "lock, freeze"), ("hello", "card, loan")]
    change = likewise.teach(rows, out, dry_run=True)
    assert ([one.labels for one in change.added], change.new_labels) == ([("lock, freeze",)], [])
    assert [(one.before, one.after) for one in change.relabelled] == [("(none)", "card + loan")]


def test_a_role_is_taught_within_its_frame(role_model, out):
    request = argument("bring the mug very slowly", "Bringing", "bring", "very slowly")
    likewise.teach([request | {"label": "Manner"}], role_model, out=out)
    assert likewise.load(out).explain(request).label.endswith("Manner")
    with pytest.raises(LikewiseError, match="new frame needs retraining"):
        likewise.teach([argument("go home", "Motion", "go", "home") | {"label": "Goal"}], out, dry_run=True)


@pytest.mark.parametrize(
    ("which", "text"),
    [
        ("student_model", "How do I bake bread?"),
        ("german_model", "Spiele bitte meine Musik"),
        ("mail_model", "Job\nHello,\n\nI would like to work for you.\n\n> We are hiring\n-- \nSam"),
    ],
)
@pytest.mark.slow
def test_every_kind_of_sparse_model_finds_a_taught_text_again(request, out, which, text):
    likewise.teach([(text, "new")], request.getfixturevalue(which), out=out)
    decision = likewise.load(out).explain(text)
    assert decision.label == "new"
    assert decision.explanation.evidence[0].similarity == pytest.approx(1, abs=1e-3)


def test_withdrawing_what_was_taught_gives_the_old_decisions(recipes, starter, out):
    change = likewise.withdraw(recipes[1], labels="RECIPE", out=out)
    assert change.lost_labels == ["RECIPE"]
    old, new = starter.explain(RECIPES[0][0]), likewise.load(out).explain(RECIPES[0][0])
    assert_same_decision(old, new.model_copy(update={"model": old.model}))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,type,priority\nWhy bake?,BAKE,high\nWhy boil?,BAKE,high\nWhy fry?,BAKE,low\n", "BAKE"),
        ("text,type,tag\nWhy bake?,DESC,a\nWhy boil?,DESC,b\n", "DESC"),
    ],
)
def test_a_column_with_just_one_label_is_still_the_labels(tmp_path, content, expected):
    (tmp_path / "a.csv").write_text(content)
    assert {one.label for one in likewise.teach(tmp_path / "a.csv", STARTER, dry_run=True).added} == {
        expected
    }


def test_a_first_row_is_not_taken_for_a_header(tmp_path):
    (tmp_path / "a.csv").write_text("Oslo whereabouts,LOC\nWhy do people bake bread?,DESC\n")
    with pytest.raises(LikewiseError, match="--header-row 0"):
        likewise.teach(tmp_path / "a.csv", STARTER, dry_run=True)


def test_the_last_of_conflicting_rows_counts_with_a_warning(caplog):
    rows = [("Who is 1234567?", "HUM"), ("Who is 2345678?", "HUM"), ("Who is 7654321?", "NUM")]
    assert [one.label for one in likewise.teach(rows, STARTER, dry_run=True).added] == ["NUM"]
    assert "example 2 (HUM), by example 3 (NUM)" in caplog.text


def test_a_mark_alone_withdraws_its_text_even_if_that_was_cut(out):
    text = "Why bake? " * 2_100
    likewise.teach([(text, "DESC")], STARTER, out=out)
    assert len(likewise.teach([{"text": text, "private": "yes"}], out, dry_run=True).withdrawn) == 1


def test_a_chosen_name_is_kept(mail_model, out):
    likewise.teach(RECIPES, mail_model, out=out)
    assert Model(out).ref.name == "taught"
    moved = out.rename(out.with_name("v1"))
    likewise.withdraw(moved, labels="RECIPE", out=out.with_name("v2"))
    assert Model(out.with_name("v2")).ref.name == "taught"
