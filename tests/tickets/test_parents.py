"""The groups that labels stand under."""

import json
import random

import pytest

import likewise
from likewise.calibrating.fit import NEVER, Group, Review, recalibrated
from likewise.core.messages import Parent
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.model.calibration import Calibration
from likewise.model.folder import Model
from likewise.streaming.kafka.topics import routes_of
from tests.support import DESK, QUICK, run

CANCEL = "Please cancel my plan"


@pytest.fixture(scope="module")
def desk(desk_model):
    return likewise.load(desk_model)


def test_the_group_may_be_sure_where_the_label_is_not(desk):
    decision = desk.explain("I would like to downgrade my plan.")
    assert decision.abstained and decision.is_routed_by_parent
    assert decision.parent.label == "Accounts" and decision.parent.confidence > 0.8
    assert decision.explanation.text.endswith("It is surely Accounts, though I cannot tell which kind.")


@pytest.mark.parametrize("text", ["My knee is broken", "I do not want to cancel my subscription"])
def test_the_group_abstains_on_other_matters_and_on_a_refusal(desk, text):
    decision = desk.explain(text)
    assert decision.abstained and decision.parent.abstained and decision.parent.confidence < 0.5


def test_one_name_stands_under_two_parents(desk):
    decisions = desk.explain(["Can I pay by bank transfer?", "Do you ship to Sweden?"])
    assert [(one.label, one.parent.label) for one in decisions] == [
        ("other", "Billing"),
        ("other", "Delivery"),
    ]


def test_a_group_is_at_least_as_likely_as_its_only_label_of_that_name(desk):
    decisions = desk.explain(["My parcel is late", "I need an invoice", "It came smashed", "Hello there"])
    assert all(one.parent.confidence >= one.confidence for one in decisions if one.label != "other")


@pytest.mark.parametrize(
    ("setting", "routed", "unsure"),
    [
        ("Billing/*=team", "team", "team"),
        ("Billing/*=team,refund=own", "own", "team"),
        ("refund=own,Billing/refund=pair", "pair", "review"),
        ("*/*=t.{parent}", "t.Billing", "t.Billing"),
        ("*=t.{label}", "t.refund", "review"),
        ('"Tax, fees/*=tax", "Billing/*=team"', "team", "team"),
    ],
)
def test_a_route_takes_a_text_to_its_groups_team(starter, setting, routed, unsure):
    routes = routes_of(Settings(routes=f"{setting},(abstained)=review"))
    group = Parent(label="Billing", confidence=0.9, abstained=False)
    sure = starter.explain("Why?").model_copy(
        update={"label": "refund", "labels": ["refund"], "parent": group, "abstained": False}
    )
    assert routes.of(sure) == {routed}
    assert routes.of(sure.model_copy(update={"abstained": True})) == {unsure}
    assert routes.of_labels(["refund"], {"refund": ["Billing"]}) == {routed, unsure} - {"review"}
    lost = {"abstained": True, "parent": group.model_copy(update={"abstained": True})}
    assert routes.of(sure.model_copy(update=lost)) == {"review"}


def test_a_sure_label_goes_to_no_team_of_an_unsure_group(starter):
    group = Parent(label="Billing", confidence=0.4, abstained=True)
    decision = starter.explain("Why?").model_copy(
        update={"label": "other", "labels": ["other"], "parent": group, "abstained": False}
    )
    assert routes_of(Settings(routes="Billing/*=team,(abstained)=review")).of(decision) == {"review"}
    assert routes_of(Settings(routes="Billing/*=team,other=own")).of(decision) == {"own"}


def test_evaluate_and_its_report_know_the_groups(desk_model, tmp_path):
    (tmp_path / "a.csv").write_text(
        "Message,Team,Queue\nI would like to downgrade my plan.,Accounts,self-service\n"
        "Do you ship to Sweden?,Billing,other\nMy parcel is late,,late\n"
    )
    given = "evaluate", tmp_path / "a.csv", "--label-column", "Queue", "--model", desk_model
    groups = json.loads(run(*given, "--json", "--report", tmp_path / "r.html").stdout)["parents"]
    assert (groups["accuracy"], groups["classes"]["Billing"]["recall"]) == (pytest.approx(2 / 3), 0)
    assert (
        "Routed by their parent" in (tmp_path / "r.html").read_text()
        and "parent is right on 66.7%" in run(*given).stdout
    )


def test_teaching_finds_a_labels_group_or_asks_for_it(desk_model, tmp_path):
    lessons = [
        {"text": "Nothing came", "label": "late"},
        {"text": "Somebody stole my parcel", "label": "theft", "parent": "Delivery"},
    ]
    change = likewise.teach(lessons, desk_model, out=tmp_path / "m")
    assert [one.parents for one in change.added] == [(("late", "Delivery"),), (("theft", "Delivery"),)]
    assert likewise.load(tmp_path / "m").explain("Somebody stole my parcel").parent.label == "Delivery"
    for lesson, refusal in (
        ({}, "stands under 'Billing' and 'Delivery'"),
        ({"Team": "billing"}, "Spell them alike"),
    ):
        with pytest.raises(likewise.LikewiseError, match=refusal):
            likewise.teach([{"text": "Hello", "label": "other"} | lesson], desk_model, dry_run=True)
    moved = [{"text": "Do you ship to Norway?", "label": "other", "Team": "Billing"}]
    (shift,) = likewise.teach(moved, desk_model, dry_run=True).relabelled
    assert (shift.before, shift.after) == ("Delivery / other", "Billing / other")
    assert not likewise.teach([("Do you ship to Norway?", "other")], desk_model, dry_run=True).relabelled


def test_a_list_of_labels_may_give_their_parents(tmp_path):
    (tmp_path / "a.csv").write_text("label,description,Team\nlate,Not here yet,Delivery\nrefund,,Billing\n")
    found = read_examples(tmp_path / "a.csv", Reading(parent_column="Team"))
    assert [(one.kind, one.parents[0][1]) for one in found] == [
        ("name", "Delivery"),
        ("description", "Delivery"),
        ("name", "Billing"),
    ]


def reviews(group_is_right):
    rng = random.Random(0)
    sure = [Review("a", 0.97, True, True, Group("A", 1, 0.5, True))] * 150
    return sure + [
        Review("a", 0.2, False, True, Group("A", 1, rng.uniform(0.8, 0.9), rng.random() < group_is_right))
        for _ in range(150)
    ]


def test_a_promise_holds_for_what_a_group_routes_too():
    old = Calibration(weights={"share": 1}, bias=0, parent=Calibration(weights={"share": 1}, bias=0))
    proven, unproven = (recalibrated(old, reviews(share), 0.9).parent for share in (1, 0.6))
    assert proven.promise.routed > 0.4 and (unproven.promise, unproven.threshold) == (None, NEVER)
    assert recalibrated(old, reviews(0.6), None).parent.confidence({"share": 1.7}) == pytest.approx(
        0.6, abs=0.1
    )


def test_a_threshold_holds_for_the_groups_too(desk_model, tmp_path):
    run("calibrate", "--model", desk_model, "--out", tmp_path / "m", "--threshold", "0.999")
    assert likewise.load(tmp_path / "m").explain(CANCEL).parent.abstained


@pytest.mark.parametrize("cell", ["Delivery; Billing", "Delivery, Billing", "['Delivery', 'Billing']"])
def test_several_labels_have_their_parents_in_order(tmp_path, cell):
    (tmp_path / "a.csv").write_text(
        f'text,labels,team\nIt is late and dear,late; fee,"{cell}"\nToo dear,fee; late fee,Billing\n'
    )
    first, second = read_examples(
        tmp_path / "a.csv", Reading(label_column="labels", parent_column="team", several_labels="keep")
    )
    assert dict(first.parents) == {"late": "Delivery", "fee": "Billing"}
    assert dict(second.parents) == {"fee": "Billing", "late fee": "Billing"}


def test_each_of_several_labels_has_its_group(tmp_path):
    given = read_examples(DESK, Reading(label_column="Queue", parent_column="Team"))
    late, invoices = ([one for one in given if one.label == label] for label in ("late", "invoice"))
    rows = [{"text": one.text, "label": [one.label], "team": dict(one.parents)} for one in given]
    both = {"label": ["late", "invoice"], "team": ["Delivery", "Billing"]}
    rows += [{"text": f"{a.text} {b.text}", **both} for a, b in zip(late, invoices, strict=True)]
    folder = likewise.train(
        rows, tmp_path / "m", config=QUICK, several_labels="keep", parent_column="team", label_column="label"
    )
    decision = likewise.load(folder).explain("My parcel is a week late. Please send me the invoice.")
    assert {label: one.label for label, one in decision.parents.items()} == {
        "late": "Delivery",
        "invoice": "Billing",
    }
    assert routes_of(Settings(routes="*/*=t.{parent}")).of(decision) == {"t.Delivery", "t.Billing"}
    assert Model(folder).manifest.parents["other"] == ["Billing", "Delivery"]
