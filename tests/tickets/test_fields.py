"""Values beside the text."""

import csv
import json
import random

import numpy as np
import pytest

import likewise
from likewise.core.settings import Settings
from likewise.data.fields import edges_of, number_in
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.model.folder import Model
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Received
from likewise.privacy.concealing import concealed
from likewise.sklearn import LikewiseClassifier
from tests.support import DESK, QUICK, files_with, run

CANCEL = "Please cancel my plan"


def rows():
    with DESK.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def quickly(data, folder, **options):
    columns = {"text_column": "Message", "label_column": "Queue"}
    return likewise.train(data, folder, config=QUICK, progress=False, **columns, **options)


def ask(model, text=CANCEL, **fields):
    return likewise.load(model).explain({"text": text, "fields": fields})


def test_a_field_decides_where_the_words_cannot_and_the_explanation_says_so(desk_model):
    for plan, label in (("basic", "self-service"), ("BUSINESS ", "account manager")):
        decision = ask(desk_model, Plan=plan)
        assert (decision.label, decision.abstained, decision.fields) == (label, False, {"Plan": plan.strip()})
        assert "and it is about the same plan" in decision.explanation.text
        (match,) = decision.explanation.supporting[0].fields
        assert (match.name, match.same) == ("Plan", True) and match.contribution > 0.05
        assert sum(one.share for one in decision.explanation.evidence) == pytest.approx(1, abs=1e-4)
    weights = {name: one.weight for name, one in Model(desk_model).config.fields.items()}
    assert weights["Plan"] > 0 == weights["Channel"] == weights["Order value"]


def test_a_missing_field_is_a_doubt_only_where_it_would_decide(desk_model):
    assert ask(desk_model).confidence < 0.7 < 0.9 < ask(desk_model, "I need an invoice").confidence


def test_inspection_agrees_with_the_citations(desk_model):
    seen = likewise.load(desk_model).inspect({"text": CANCEL, "fields": {"Plan": "basic"}})
    cited = {one.landmark for one in seen.decision.explanation.citations}
    assert set(np.argsort(-seen.kernel)[:5].tolist()) <= cited


@pytest.mark.parametrize("value", [None, "", "platinum", float("nan"), 7, ["a"]])
def test_a_missing_or_unseen_value_is_as_none(desk_model, value):
    decision = ask(desk_model, Plan=value)
    assert decision.scores == likewise.load(desk_model).explain(CANCEL).scores
    assert "same plan" not in decision.explanation.text


@pytest.mark.parametrize(
    "fields", [{"Paln": "basic"}, {"plan": "basic", "Channel": "chat"}, {"Tier": "basic"}]
)
def test_a_misspelled_name_is_rejected(desk_model, fields):
    rejection = ask(desk_model, **fields)
    assert (
        rejection.code == "unknown_field"
        and "Its fields are: Plan, Channel, Order value" in rejection.message
    )


def test_a_field_for_another_version_goes_no_further(desk_model, starter):
    assert ask(desk_model, Plan="basic", Owner="Ann").fields == {"Plan": "basic"}
    assert "Ann" not in starter.explain({"text": "Why?", "fields": {"Owner": "Ann"}}).model_dump_json()


def test_a_field_that_says_nothing_leaves_the_model_as_it_was(tmp_path):
    distinct = list({row["Message"]: row for row in rows()}.values())
    plain, noisy = (
        quickly(distinct, tmp_path / "a"),
        quickly(distinct, tmp_path / "b", field_column="Channel"),
    )
    assert Model(plain).manifest.checksums == Model(noisy).manifest.checksums


def test_a_number_counts_by_its_size_and_is_stored_as_its_range(tmp_path):
    rng = random.Random(0)
    amounts = [(row["Message"], rng.uniform(10, 9_000)) for row in rows()]
    data = [
        {"Message": text, "Queue": "large" if n > 4_000 else "small", "Sum": f"${n:,.2f}"}
        for text, n in amounts
    ]
    folder = quickly(data, tmp_path / "m", field_column="Sum")
    assert [ask(folder, Sum=n).label for n in (55, "1.234,50 €", 6_543.21, 1e9)] == ["small"] * 2 + [
        "large"
    ] * 2
    assert len({one.fields for one in Model(folder).landmarks}) == 16


@pytest.mark.parametrize(
    ("written", "number"),
    [
        ("1,234", 1234),
        ("0,125", 0.125),
        ("1.234,5", 1234.5),
        ("-3e2", -300),
        ("12 %", 12),
        ("\uff11\uff0e\uff15", 1.5),
        ("1.2.3", None),
        ("12.345.678", 12_345_678),
        ("\N{MINUS SIGN}50 EUR", -50),
        ("1e999", None),
    ],
)
def test_numbers_are_read_as_spreadsheets_show_them(written, number):
    assert number_in(written) == number


def test_a_few_numbers_are_codes():
    assert (
        not edges_of([str(n % 12) for n in range(100)])
        and len(edges_of([*map(str, range(1950, 2025))])) == 15
    )


def test_personal_values_are_not_stored_and_rare_ones_not_shown(tmp_path):
    data = [row | {"Plan": row["Plan"] if i > 4 else "Anna Smith"} for i, row in enumerate(rows())]
    data[5]["Plan"] = "platinum"
    folder = quickly(data, tmp_path / "m", field_column="Plan")
    assert not files_with(["Smith"], folder)
    listed = run("landmarks", "--model", folder, "--json").stdout
    assert "basic" in listed and "platinum" not in listed
    first = ask(folder, data[5]["Message"], Plan="platinum").explanation.evidence[0]
    assert (first.text, first.fields) == (data[5]["Message"], [])


def test_a_hidden_example_does_not_tell_its_fields(desk_model):
    hidden = concealed(ask(desk_model, Plan="basic"), lambda _: "[private]")
    assert "same plan" not in hidden.explanation.text and not any(one.fields for one in hidden.citations)


def test_check_warns_of_an_id_and_of_a_field_that_gives_the_label_away(tmp_path):
    lines = [json.dumps(row | {"Agent": f"desk {len(row['Queue'])}{row['Queue'][0]}"}) for row in rows()]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    options = (
        part for name in ("Ticket ID", "Agent", "Plan", "Order value") for part in ("--field-column", name)
    )
    found = json.loads(
        run("check", tmp_path / "a.jsonl", "--label-column", "Queue", *options, "--json").stdout
    )
    details = {one["code"]: one["details"] for one in found["findings"]}
    assert (details["id_fields"], details["telling_fields"]) == (["Ticket ID"], ["Agent"])
    assert "conflicts" not in details


def test_a_later_file_corrects_only_the_ticket_with_its_fields(tmp_path):
    text = "I want to cancel my subscription."
    (tmp_path / "a.jsonl").write_text(
        json.dumps({"text": text, "label": "sales", "fields": {"Plan": "business"}})
    )
    found = read_examples([DESK, tmp_path / "a.jsonl"], Reading.of(label_column="Queue", field_column="Plan"))
    assert sorted(one.label for one in found if one.text == text) == ["sales", "self-service"]


def test_teaching_and_retraining_keep_tickets_apart_by_their_fields(desk_model, tmp_path):
    text = "I want to cancel my subscription."
    lesson = {"text": text, "label": "refund", "fields": {"Plan": "trial"}}
    change = likewise.teach([lesson], desk_model, out=tmp_path / "taught")
    assert (len(change.added), change.relabelled) == (1, [])
    assert (
        run(
            "retrain",
            DESK,
            "--label-column",
            "Queue",
            "--model",
            tmp_path / "taught",
            "--out",
            tmp_path / "new",
        ).returncode
        == 0
    )
    for folder in ("taught", "new"):
        own = {
            dict(one.fields)["Plan"]: one.label
            for one in Model(tmp_path / folder).landmarks
            if one.text == text
        }
        assert own == {"basic": "self-service", "business": "account manager", "trial": "refund"}


def test_a_correction_without_fields_is_of_every_ticket_with_its_text(desk_model, tmp_path):
    text = "I want to cancel my subscription."
    (fix := tmp_path / "a.csv").write_text(f"text,label\n{text},refund\n")
    read = read_examples([DESK, fix], Reading.of(label_column="Queue", field_column="Plan"))
    run("retrain", fix, "--model", desk_model, "--out", tmp_path / "m")
    for examples in (read, Model(tmp_path / "m").landmarks):
        own = {dict(one.fields)["Plan"]: one.label for one in examples if one.text == text}
        assert own == {"basic": "refund", "business": "refund"}


def test_withdrawing_by_id_spares_the_ticket_with_other_fields(desk_model):
    change = likewise.withdraw(desk_model, ids="D130", dry_run=True)
    assert [(one.id, one.label) for one in change.withdrawn] == [("D130", "account manager")]


def test_forgetting_finds_a_name_in_an_examples_fields(desk_model, tmp_path):
    run("models", "add", desk_model, "--store", store := tmp_path / "store")
    likewise.teach([{"text": "End it now", "label": "refund", "Plan": "zbigniew77"}], "desk", store=store)
    assert files_with(["zbigniew77"], store)
    assert run("forget", "--text", "zbigniew77", "--store", store, "--yes").returncode == 0
    assert not files_with(["zbigniew77"], store)


def test_a_weight_that_was_set_needs_its_column_and_outlives_retraining(tmp_path):
    options = {
        "config": QUICK | {"similarity": {"fields": {"Channel": {"weight": 1}}}},
        "label_column": "Queue",
    }
    with pytest.raises(likewise.LikewiseError, match="with --field-column too"):
        likewise.train(DESK, tmp_path / "a", **options)
    run(
        "retrain",
        "--model",
        likewise.train(DESK, tmp_path / "a", field_column="Channel", **options),
        "--out",
        tmp_path / "b",
    )
    assert Model(tmp_path / "b").config.fields["Channel"].weight == 1


def test_json_lines_may_have_them_beside_the_text_or_within_fields(desk_model, tmp_path):
    lines = {"text": CANCEL, "Plan": "basic"}, {"text": CANCEL, "fields": {"Plan": "business"}}
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    printed = run("explain", "--input", tmp_path / "a.jsonl", "--model", desk_model, "--json").stdout
    assert [json.loads(one)["label"] for one in printed.splitlines()] == ["self-service", "account manager"]


def test_a_taught_value_is_learned_and_a_withdrawn_one_is_gone(desk_model, tmp_path):
    texts = ["End my subscription", "Cancel the contract now", "I want to close the account", "Stop my plan"]
    lessons = [{"text": text, "label": "account manager", "fields": {"Plan": "platinum"}} for text in texts]
    likewise.teach(lessons, desk_model, out=tmp_path / "taught")
    decision = ask(tmp_path / "taught", Plan="platinum")
    assert (
        decision.label == "account manager"
        and decision.explanation.supporting[0].fields[0].contribution > 0.1
    )
    likewise.withdraw(tmp_path / "taught", texts=texts, out=tmp_path / "less")
    assert not files_with(["platinum"], tmp_path / "less")
    assert ask(tmp_path / "less", Plan="platinum").scores == ask(tmp_path / "less").scores


def test_tables_and_the_command_line_carry_fields(desk_model, tmp_path):
    (tmp_path / "a.csv").write_text(f"Message,plan\n{CANCEL},basic\n{CANCEL},business\n")
    written = csv.DictReader(
        run("explain", "--input", tmp_path / "a.csv", "--model", desk_model).stdout.splitlines()
    )
    assert [(row["likewise_label"], row["likewise_parent"]) for row in written] == [
        ("self-service", "Accounts"),
        ("account manager", "Accounts"),
    ]
    shown = run("explain", CANCEL, "--field", "Plan=business", "--model", desk_model).stdout
    assert "account manager" in shown and "same Plan" in shown and "Under Accounts" in shown


def test_another_systems_record_gives_only_the_named_fields():
    intake = Intake.of(Settings(fields="Plan=customer.plan, Channel"))
    record = {"text": "Hello", "customer": {"plan": "basic", "name": "Ann"}}
    job = intake.identified(Received("1", json.dumps(record).encode(), None))
    assert json.loads(job.payload) == {"text": "Hello", "fields": {"Plan": "basic", "Channel": None}}


def test_scikit_learn_takes_them_as_columns():
    table = [{"Message": row["Message"], "Plan": row["Plan"]} for row in rows()]
    model = LikewiseClassifier(config=QUICK, field_column=["Plan"]).fit(
        table, [row["Queue"] for row in rows()]
    )
    asked = [{"Message": CANCEL, "Plan": plan} for plan in ("basic", "business")]
    assert model.predict(asked).tolist() == ["self-service", "account manager"]


def test_a_dense_model_takes_none(tmp_path):
    with pytest.raises(likewise.LikewiseError, match="need a sparse model"):
        likewise.train(DESK, tmp_path / "m", preset="fast", label_column="Queue", field_column="Plan")
