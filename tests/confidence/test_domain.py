"""Texts that share a model's telling words, but are about something else."""

import csv

import pytest

import likewise
from tests.support import ROOT

ELSEWHERE = ["My knee is broken.", "How do I cook rice?", "I am out of the office until Monday."]


@pytest.fixture(scope="module")
def folder(trained):
    return trained("guide-whole", ROOT / "examples/tickets.csv")


def test_they_abstain_and_the_tickets_are_routed(folder):
    model = likewise.load(folder)
    assert [one.doubts for one in model.explain(ELSEWHERE)] == [["unlike_examples"]] * 3
    with (ROOT / "examples/held-out.csv").open(encoding="utf-8") as file:
        teams = {row["Message"]: row["Team"] for row in csv.DictReader(file)}
    teams["My kettle is broken."] = "returns"
    assert {one.text: one.label for one in model.explain(teams.keys()) if one.is_routed} == teams


def test_a_taught_subject_becomes_part_of_the_domain(folder, tmp_path):
    injuries = ["I hurt my knee", "My wrist is broken", "I have sprained my ankle", "My back is aching"]
    likewise.teach([(text, "health") for text in injuries], folder, out=tmp_path / "taught")
    knee, rice = likewise.load(tmp_path / "taught").explain(ELSEWHERE[:2])
    assert (knee.label, knee.abstained, rice.abstained) == ("health", False, True)
