"""What the evaluation report concludes."""

import json
from collections import Counter

import pytest

import likewise
from likewise.data.labelled import read_examples
from likewise.evaluation.findings import Cases, findings, wilson
from tests.support import ROOT, run


def test_wilsons_interval():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), table II


def test_the_findings_say_what_went_wrong_and_what_to_do():
    figures = {"examples": 16, "accuracy": 14 / 16, "classes": {"delivery": {"examples": 4}}}
    figures |= {"unknown_labels": [], "several_labels": False, "rejected": 0, "strays": 0, "abstained": 0}
    figures |= {"unknown": 0}
    score, confusion = findings(figures, Counter({("delivery", "returns"): 2}), 0.2, 0, Cases())
    assert score.fact.startswith("14 of 16 are right, which is too few to be sure")
    assert confusion[:2] == (
        "Half of delivery went to returns (2 of 4).",
        "Add delivery examples like those.",
    )


def test_the_report_opens_with_what_the_model_lacks_shows_cases_and_uses_display_names(tmp_path):
    rows = [{"text": f"How do I bake {food}?", "label": "RECIPE"} for food in ("bread", "scones")]
    rows += [{"text": "How do I bake my secret pie?", "label": "RECIPE", "private": True}]
    rows += [{"text": f"Who lives in {town}?", "label": "LOC"} for town in ("a tent", "an igloo")]
    rows += [{"text": "?!", "label": "NUM"}]
    (tmp_path / "test.json").write_text(json.dumps(rows))
    run("evaluate", tmp_path / "test.json", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    lacking, _, rejected, confused, *_ = page.split('id="findings"')[1].split("<h2>")[0].split("\n  <li>")[1:]
    assert (
        "3 of the 6 texts (50%) have a label that the model lacks" in lacking
        and "RECIPE (3)" in lacking
        and "bake scones" in lacking
    )
    assert "test.json" in rejected and "only punctuation" in rejected
    assert "All of LOCATION went to PERSON" in confused and "an igloo" in confused
    assert "secret" not in page and ">LOC<" not in page


@pytest.mark.slow
def test_only_a_mislabelled_example_is_called_so(tmp_path):
    rows = [(one.text, one.label) for one in read_examples([ROOT / "examples/tickets.csv"])]
    other = next(label for _, label in rows if label != rows[0][1])
    sound = next(text for text, label in rows[1:] if label != other)
    model = likewise.train([(rows[0][0], other), *rows[1:]], tmp_path / "m", progress=False)
    (tmp_path / "test.json").write_text(json.dumps([rows[0], (sound, other)]))
    run("evaluate", tmp_path / "test.json", "--model", model, "--report", tmp_path / "r.html")
    table = (tmp_path / "r.html").read_text().split('id="suspects"')[1].split("</table>")[0].split("<tr>")[2:]
    assert [rows[0][0] in row for row in table] == ["may be mislabelled" in row for row in table]
    assert ("may be mislabelled" in table[0], len(table) > 1) == (True, True)
