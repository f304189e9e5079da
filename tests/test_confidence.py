"""Smoothing, abstention, and the figures of `likewise evaluate`."""

import numpy as np
import pytest

import likewise
from likewise.core.arrays import softmax
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.dense.network import read_weights
from likewise.dense.training.calibration import best_temperature
from likewise.evaluation.evaluate import evaluate
from likewise.evaluation.metrics import calibration_error
from likewise.explanation.abstention import threshold
from likewise.model.files import WEIGHTS
from likewise.model.folder import Model
from tests.support import questions

# The question's first word stands in for a finer label.
ROWS = [
    {"text": text, "label": label, "fine_label": f"{label}:{text.split()[0]}"}
    for text, label in questions(900)
]
SETTINGS = {
    "preset": "accurate",
    "landmarks": 200,
    "config": {"dev_share": 0.3, "refit": False, "network": {"width": 64}},
    "abstain": 0.2,
    "progress": False,
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Model(likewise.train(ROWS[:600], tmp_path_factory.mktemp("fine"), **SETTINGS))


@pytest.fixture(scope="module")
def figures(model):
    return evaluate(model, read_examples(ROWS[600:]), Settings(), Progress(shown=False))


@pytest.mark.parametrize("temperature", [0.5, 2.5])
def test_the_temperature_undoes_over_and_under_confidence(temperature):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (4_000, 5))
    classes = np.array([rng.choice(5, p=p) for p in softmax(logits)])
    found = best_temperature(logits * temperature, classes, np.ones(logits.shape, bool))
    assert found == pytest.approx(temperature, rel=0.1)


@pytest.mark.parametrize("held_out", [5, 200])
def test_the_threshold_gives_up_the_share_asked_for_on_average(held_out):
    rng = np.random.default_rng(0)
    assert np.mean([threshold(list(rng.random(held_out)), 0.05) for _ in range(500)]) == pytest.approx(
        0.05, abs=0.01
    )
    assert threshold([0.5], 0) == 0


def test_calibration_error():
    decisions = [(0.9, True)] * 3 + [(0.9, False), (0.3, True), (1.0, True)]
    assert calibration_error(decisions) == pytest.approx((4 * 0.15 + 0.7 + 0) / 6)


def test_the_share_given_up_is_about_what_was_asked_and_holds_the_mistakes(figures):
    assert 0.08 < figures["abstained"] < 0.3
    assert figures["answered_accuracy"] > figures["accuracy"]


def test_the_default_ranking_beats_each_baseline_where_that_is_weak(figures):
    analogy, paper, nearest, random = (
        figures["rankings"][name] for name in ("analogy", "paper", "nearest", "random")
    )
    assert analogy["drop"] > nearest["drop"] > random["drop"]
    assert analogy["agreement"] > paper["agreement"]
    assert analogy["distinct_landmarks"] > paper["distinct_landmarks"]
    assert analogy["unexplained"] == 0


def test_agreement_and_drop_are_as_defined(model, figures):
    classifier, weights = likewise.load(model.folder), read_weights(model)
    agreements, drops = [], []
    for row in ROWS[600:]:
        seen = classifier.inspect(row["text"])
        label = seen.decision.label
        own = [i for i in np.argsort(-seen.kernel) if model.landmarks[i].label == label][:5]
        if label == row["label"]:
            agreements.append(model.landmarks[own[0]].fine_label == row["fine_label"])
        reset = seen.kernel.copy()
        reset[own] = seen.reference[own]
        drop = softmax(weights.logits(seen.kernel)) - softmax(weights.logits(reset))
        drops.append(drop[model.labels.index(label)])
    nearest = figures["rankings"]["nearest"]
    assert (nearest["agreement"], nearest["drop"]) == pytest.approx(
        (np.mean(agreements), np.mean(drops)), abs=1e-4
    )


@pytest.mark.slow
def test_fine_labels_do_not_touch_the_network(model, tmp_path):
    plain = likewise.train(
        [(row["text"], row["label"]) for row in ROWS[:600]], tmp_path / "plain", **SETTINGS
    )
    assert Model(plain).read(WEIGHTS) == model.read(WEIGHTS)
