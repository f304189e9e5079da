"""The exported Nyström layer and vote, against an independent solver."""

import numpy as np
import pytest
import torch
from scipy.optimize import nnls

from likewise.core.arrays import unit
from likewise.model.network_config import NystromConfig
from likewise.sparse.network import SparseNetwork
from likewise.sparse.payloads import Neighbours
from likewise.sparse.training.calibration import Votes, calibrate
from likewise.sparse.training.vote import Calibration, Voting

CLASSES, ANY = np.array([0, 0, 1, 1, 2]), np.ones((1, 4), bool)


@pytest.fixture(scope="module")
def network():
    return SparseNetwork(Voting(NystromConfig(), Calibration(power=0.7)).to_onnx(), CLASSES)


def around(text, landmarks):
    return Neighbours(np.arange(len(landmarks)), landmarks @ text, landmarks @ landmarks.T, None, None)


@pytest.mark.parametrize("active", [1, 3, 5])
@pytest.mark.parametrize("spread", [0.001, 0.2, 1])
def test_alpha_is_the_non_negative_minimum(network, active, spread):
    points = unit(1 + spread * np.random.default_rng(0).normal(size=(50, active + 1, 3)))
    batch = [around(text, np.array(landmarks)) for text, *landmarks in points]
    rows, votes = network(batch, ANY.repeat(50, axis=0))
    for one, probabilities, vote in zip(batch, rows, votes, strict=True):
        c, w = (np.exp(5 * (k.astype(float) - 1)) for k in (one.similarities, one.gram))
        root = np.linalg.cholesky(w + 0.02 * np.eye(active))
        alpha, _ = nnls(root.T, np.linalg.solve(root, c))
        np.testing.assert_allclose(vote.alpha, np.pad(alpha, (0, 5 - active)), atol=1e-5)
        assert vote.coverage[0] == pytest.approx(c @ alpha, abs=1e-6)
        shares = np.bincount(CLASSES[:active], alpha / alpha.sum())
        assert probabilities.sum() == pytest.approx(1)
        assert shares[probabilities.argmax()] == pytest.approx(shares.max(), abs=1e-4)
        assert probabilities.max() <= shares.max() + 1e-6
        np.testing.assert_array_equal(network([one], ANY)[0][0], probabilities)


def test_near_duplicates_share_one_vote(network):
    """Four copies of a landmark do not outvote one that is a little nearer."""
    text, nearer, copied = unit(np.array([[1, 0, 0], [1, 0.5, 0], [1, 0, 0.6]]))
    landmarks = np.array([copied] * 4 + [nearer])
    (probabilities,), (vote,) = network([around(text, landmarks)], ANY)
    assert vote.alpha[4] > vote.alpha[:4].sum()
    assert probabilities.argmax() == 2


def test_calibration_finds_how_doubt_grows_as_coverage_falls():
    generator = torch.Generator().manual_seed(0)
    coverage = torch.exp(-6 * torch.rand(4_000, 1, generator=generator)).double()
    chance = torch.full((4_000, 1), 0.1).double()
    votes = Votes(None, torch.eye(5).double()[[0] * 4_000], coverage, chance, None)
    truth = votes.confidences(Calibration(1, -7, 2))
    found = calibrate(votes, torch.rand(4_000, generator=generator) < truth)
    assert (votes.confidences(found) - truth).abs().max() < 0.05
