import csv
import json

import numpy as np
import pytest
import safetensors.numpy
from sklearn.preprocessing import MultiLabelBinarizer

import likewise
from likewise import LikewiseError
from likewise.data.checks import check
from likewise.data.labelled import read_examples, read_labelled
from likewise.data.reading import Reading
from likewise.sklearn import LikewiseClassifier
from likewise.sparse.training.calibration import label_threshold
from tests.support import QUICK, assert_same_decision, orders, run

KEEP = Reading(several_labels="keep")
TEXTS = ["stop my card it is urgent", "update the loan", "hello there", "stop my card and change my loan"]


@pytest.fixture(scope="module")
def several(several_model):
    return likewise.load(several_model)


def test_a_text_gets_any_number_of_labels(several):
    three, two, none, _ = several.explain(TEXTS)
    assert (set(three.labels), set(two.labels), none.labels) == (
        {"cancel", "card", "urgent"},
        {"change", "loan"},
        [],
    )
    assert none.label in several.labels and not none.explanation.accepted
    assert none.explanation.text.startswith(
        'I think no label applies to "hello there" since it is similar to'
    )


def test_each_label_has_its_score_and_its_reason_from_the_evidence(several):
    for decision in several.explain(TEXTS):
        why = decision.explanation
        assert len(why.evidence) <= 5 and sum(one.share for one in why.evidence) == pytest.approx(1, abs=1e-4)
        for label, score in decision.scores.items():
            assert score == pytest.approx(sum(c.share for c in why.evidence if label in c.labels), abs=1e-4)
        assert decision.labels == [
            label for label, score in decision.scores.items() if score >= why.threshold
        ]
        assert [reason.label for reason in why.reasons] == decision.labels
        for reason in why.reasons:
            voters = [one for one in why.evidence if reason.label in one.labels]
            assert reason.landmarks == [one.landmark for one in voters]
            assert voters[0].text in reason.text
        assert not [one for one in why.opposing if set(one.labels) & set(decision.labels)]
        assert_same_decision(decision, several.explain(decision.text))


def test_any_label_can_be_asked_about(several):
    true, false = (several.explain(TEXTS[0], about=label).explanation for label in ("urgent", "loan"))
    assert true.accepted and true.supporting[0].label == "urgent"
    assert not false.accepted and "is not loan since" in false.text and "loan" in false.supporting[0].labels


def test_a_model_of_one_label_fills_labels_too(starter):
    decision = starter.explain("Where is Oslo?")
    assert decision.labels == ["LOC"] == decision.explanation.evidence[0].labels


def test_the_threshold_is_the_one_that_suits_the_held_out_texts():
    scores = np.array([[0.2, 0.1], [0.22, 0.12], [0.9, 0.0]])
    assert 0.12 < label_threshold(scores, np.array([[1, 0]] * 3, bool)) <= 0.2


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["b, a", "c", ""], [("a", "b"), ("c",), ()]),
        (["Tax, fees; b", "Tax, fees"], [("Tax, fees", "b"), ("Tax, fees",)]),
        (["a|b", "b\na", "a; a;"], [("a", "b"), ("a", "b"), ("a",)]),
        (["['a', 'b, c']", '["a"]', "[]"], [("a", "b, c"), ("a",), ()]),
        (["[0, 1]", "[2 10]", "(3,)", "()"], [("0", "1"), ("10", "2"), ("3",), ()]),
        (["[a, b c]", '{a,"b, d"}', "{'a', 'e'}", "set()"], [("a", "b c"), ("a", "b, d"), ("a", "e"), ()]),
        (["('a',)", "['a' 'b']", "[x] a [y]", "(old)"], [("a",), ("a", "b"), ("[x] a [y]",), ("(old)",)]),
        ([json.dumps(["Rückgabe", "😀"]), "['[x]']"], [("Rückgabe", "😀"), ("[x]",)]),
        (["账单\uff0c卡片", "账单、卡片"], [("卡片", "账单")] * 2),
        (["a, b", "c;"], [("a", "b"), ("c",)]),
        (["a; b", "a, b", "a + b", "(none)", "a + c"], [*[("a", "b")] * 3, (), ("a + c",)]),
    ],
)
def test_cells_of_several_labels(tmp_path, cells, labels):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("text", "labels"), *((f"text number {n}", c) for n, c in enumerate(cells))]
        )
    assert [example.labels for example in read_examples(tmp_path / "a.csv", KEEP)] == labels


@pytest.mark.parametrize(
    "table",
    [
        "text,label1,label2\nthe first one,a,b\nthe second one,c,\n",
        "id,text,label\n1,the first one,a\n2,the second one,c\n1,the first one,b\n",
    ],
)
def test_a_column_or_a_row_for_each_label(tmp_path, table):
    (tmp_path / "a.csv").write_text(table)
    assert [example.labels for example in read_examples(tmp_path / "a.csv", KEEP)] == [("a", "b"), ("c",)]


def test_lists_of_zeros_and_ones_are_not_taken_for_names():
    with pytest.raises(LikewiseError, match="zeros and ones"):
        read_examples([("one", [0, 1, 0]), ("two", [1, 1, 0])], KEEP)


def test_a_blank_cell_is_reported_and_can_be_left_out(caplog):
    rows = [("one", ["a"]), ("two", []), ("three", "")]
    assert len(read_examples(rows, KEEP)) == 3
    assert "Rows with no label: 1, taken as texts to which no label applies" in caplog.text
    assert len(read_examples(rows, Reading(several_labels="keep", incomplete="skip"))) == 2


def test_check_recommends_keeping_them_only_where_many_rows_have_several():
    def advice(rows):
        return {one.code: one.advice for one in check(read_labelled(rows, Reading()), Reading())}[
            "several_labels"
        ]

    assert "--several-labels keep" in advice(orders())
    assert "keep" not in advice([(f"text {n}", "ab"[n % 2]) for n in range(50)] + [("both", ["a", "b"])])


def test_the_dense_network_is_refused(tmp_path):
    with pytest.raises(LikewiseError, match="Only the sparse network"):
        likewise.train(orders(), tmp_path / "m", preset="fast", several_labels="keep", progress=False)


def test_evaluate_its_report_and_tables(several_model, tmp_path):
    rows = [(TEXTS[0], "cancel;card;urgent"), (TEXTS[1], "change;card"), (TEXTS[2], "")]
    (tmp_path / "a.csv").write_text("text,labels\n" + "".join(f"{text},{labels}\n" for text, labels in rows))
    options = "--model", several_model
    figures = json.loads(
        run("evaluate", tmp_path / "a.csv", *options, "--json", "--report", tmp_path / "r.html").stdout
    )
    assert (figures["micro_f1"], figures["accuracy"]) == pytest.approx((0.8, 2 / 3))
    assert "<td><bdi>card</bdi><td><bdi>loan</bdi>" in (tmp_path / "r.html").read_text()
    table = list(csv.DictReader(run("explain", "--input", tmp_path / "a.csv", *options).stdout.splitlines()))
    assert [sorted(row["likewise_labels"].split("; ")) for row in table[1:]] == [["change", "loan"], [""]]
    assert "Evidence, of which a label needs" in run("explain", TEXTS[0], *options).stdout


def test_the_scikit_learn_classifier_takes_a_matrix():
    texts, labels = zip(*orders(), strict=True)
    y = np.c_[(binarizer := MultiLabelBinarizer()).fit_transform(labels), np.zeros(len(texts), int)]
    classifier = LikewiseClassifier(config=QUICK).fit(texts, y)
    predicted = classifier.predict(TEXTS[1:3])
    assert binarizer.inverse_transform(predicted[:, :-1]) == [("change", "loan"), ()]
    assert classifier.predict_proba(TEXTS).shape == (4, y.shape[1])


def test_a_landmarks_text_gets_its_stored_profile_with_the_anchors(several, several_model):
    lexicon = safetensors.numpy.load_file(several_model / "lexicon.safetensors")
    assert len(lexicon["topic_weights"]) - lexicon["anchors"].shape[1] == len(lexicon["anchors"]) > 1
    assert several.inspect(several.landmarks[9].text).kernel[9] == pytest.approx(1, abs=1e-3)
