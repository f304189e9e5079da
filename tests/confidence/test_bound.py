"""The threshold that a sample proves, and the calibration around it."""

import numpy as np
import pytest
from scipy import optimize, stats

from likewise import LikewiseError
from likewise.calibrating.bound import _tail, lowest_threshold
from likewise.calibrating.fit import Review, recalibrated
from likewise.core.logistic import fit_logistic
from likewise.model.calibration import Calibration, logit

PLAIN = Calibration(weights={"own": 1}, bias=0)


def reviews(count, label="a", gap=0.0, seed=0):
    """Each is right with the probability of its confidence, less the `gap`."""
    rng = np.random.default_rng(seed)
    return [Review(label, one, rng.random() < one - gap, True) for one in rng.uniform(0.3, 1, count)]


@pytest.mark.parametrize(("mistakes", "count"), [(0, 22), (3, 60), (400, 5_000), (9, 9)])
def test_the_tail_is_the_binomials(mistakes, count):
    assert _tail(mistakes, count, 0.9) == pytest.approx(stats.binom.cdf(mistakes, count, 0.1))


def test_a_promise_is_broken_in_a_tenth_of_the_draws_at_most():
    """Above a threshold t the true precision is (1 + t) / 2, so 80% holds from 0.6."""
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        confidences = rng.random(300)
        found.append(lowest_threshold(confidences, rng.random(300) < confidences, 0.8, 0.1) or 1)
    assert np.mean(np.array(found) < 0.6) <= 0.1
    assert np.median(found) < 0.75


def test_nothing_is_proved_by_too_few_or_by_ties_that_are_wrong():
    assert lowest_threshold(np.full(21, 0.9), np.ones(21, bool), 0.9, 0.1) is None
    assert lowest_threshold(np.full(22, 0.9), np.ones(22, bool), 0.9, 0.1) == 0.9
    assert lowest_threshold(np.full(200, 0.9), np.arange(200) < 100, 0.9, 0.1) is None


def test_the_regression_finds_the_posteriors_peak():
    rng = np.random.default_rng(0)
    x, counts, prior, spread = (
        rng.normal(size=(80, 2)) * 9,
        rng.random(80),
        np.array([4, -4, 1.0]),
        np.ones(3),
    )
    y = x[:, 0] + x[:, 1] + rng.normal(size=80) > 0

    def loss(w):
        return (
            counts @ np.logaddexp(0, np.where(y, -1, 1) * (x @ w[:2] + w[2])) + ((w - prior) ** 2).sum() / 2
        )

    assert fit_logistic(x, y, counts, prior, spread) == pytest.approx(
        optimize.minimize(loss, prior).x, abs=1e-3
    )


def test_an_overconfident_model_is_brought_down():
    assert recalibrated(PLAIN, reviews(2_000, gap=0.25), None).confidence(
        {"own": logit(0.75)}
    ) == pytest.approx(0.5, abs=0.1)


def test_labels_with_enough_reviews_get_thresholds_of_their_own():
    found = recalibrated(PLAIN, reviews(900, "sure") + reviews(900, "rash", 0.5) + reviews(20, "rare"), 0.8)
    assert found.threshold_for("sure") < 1 < found.threshold_for("rash")


def test_a_sample_that_proves_nothing_says_what_might():
    with pytest.raises(LikewiseError, match="About 30 more might"):
        recalibrated(PLAIN, [Review("a", 0.99, True, True)] * 30, 0.95)
    with pytest.raises(LikewiseError, match="More are unlikely to"):
        recalibrated(PLAIN, reviews(300, gap=0.3), 0.95)
