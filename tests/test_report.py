"""What the evaluation report concludes."""

from collections import Counter

import pytest

import likewise
from likewise.evaluation.findings import findings, wilson
from tests.support import QUICK, ROOT, questions, run


def test_wilsons_interval():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe (1998), table II


def test_the_findings_say_what_went_wrong_and_what_to_do():
    figures = {"examples": 16, "accuracy": 14 / 16, "classes": {"delivery": {"examples": 4}}}
    figures |= {"unknown_labels": [], "several_labels": False, "rejected": 0, "abstained": 0}
    score, confusion = findings(figures, Counter({("delivery", "returns"): 2}), 0.2, 0)
    assert score.fact.startswith("14 of 16 are right, which is too few to be sure")
    assert confusion == ("Half of delivery went to returns (2 of 4).", "Add delivery examples like those.")


def test_only_a_mislabelled_example_is_called_so(tmp_path):
    wrong = ("How many legs does a spider have?", "LOC")
    (tmp_path / "test.csv").write_text("text,label\nHow many legs does a spider have,NUM\n")
    for data, held_out, count in (
        ([*questions(300), wrong], tmp_path / "test.csv", 1),
        (ROOT / "examples/tickets.csv", ROOT / "examples/held-out.csv", 0),
    ):
        model = likewise.train(data, tmp_path / "m", config=QUICK, force=True, progress=False)
        run("evaluate", held_out, "--model", model, "--report", tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text()
        assert (page.count("may be mislabelled"), 'id="suspects"' in page) == (count, True)
