"""The exported Nyström layer and vote, against an independent solver."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.optimize import nnls

from likewise.core.arrays import unit
from likewise.model.config import SparseConfig
from likewise.sparse.network import SparseNetwork
from likewise.sparse.payloads import Neighbours
from likewise.sparse.training.calibration import Votes, fit_smoothing
from likewise.sparse.training.vote import Smoothing, Voting

CLASSES, ANY = np.array([0, 0, 1, 1, 2]), np.ones(4, bool)


@pytest.fixture(scope="module")
def network():
    graph = Voting(SparseConfig(), Smoothing(power=0.7)).to_onnx()
    labels = np.eye(4, dtype=bool)[CLASSES]
    model = SimpleNamespace(read=lambda _: graph, task="label", label_matrix=labels, allowed=lambda _: ANY)
    network = SparseNetwork(model)
    return lambda batch: network(batch, [None] * len(batch))


def around(text, landmarks):
    return Neighbours(np.arange(len(landmarks)), landmarks @ text, landmarks @ landmarks.T, None, None)


@pytest.mark.parametrize("active", [1, 3, 5])
@pytest.mark.parametrize("spread", [0.001, 0.2, 1])
def test_alpha_is_the_non_negative_minimum(network, active, spread):
    points = unit(1 + spread * np.random.default_rng(0).normal(size=(50, active + 1, 3)))
    batch = [around(text, np.array(landmarks)) for text, *landmarks in points]
    for vote in network(batch):
        one, probabilities = vote.neighbours, vote.probabilities
        c, w = (np.exp(5 * (k.astype(float) - 1)) for k in (one.similarities, one.gram))
        root = np.linalg.cholesky(w + 0.02 * np.eye(active))
        alpha, _ = nnls(root.T, np.linalg.solve(root, c))
        np.testing.assert_allclose(vote.alpha, np.pad(alpha, (0, 5 - active)), atol=1e-5)
        assert vote.coverage[0] == pytest.approx(c @ alpha, abs=1e-6)
        shares = np.bincount(CLASSES[:active], alpha / alpha.sum())
        assert probabilities.sum() == pytest.approx(1)
        assert shares[probabilities.argmax()] == pytest.approx(shares.max(), abs=1e-4)
        assert probabilities.max() <= shares.max() + 1e-6
        np.testing.assert_array_equal(network([one])[0].probabilities, probabilities)


def test_near_duplicates_share_one_vote(network):
    """Four copies of a landmark do not outvote one that is a little nearer."""
    text, nearer, copied = unit(np.array([[1, 0, 0], [1, 0.5, 0], [1, 0, 0.6]]))
    landmarks = np.array([copied] * 4 + [nearer])
    (vote,) = network([around(text, landmarks)])
    assert vote.alpha[4] > vote.alpha[:4].sum()
    assert vote.probabilities.argmax() == 2


def test_smoothing_finds_how_doubt_grows_as_coverage_falls():
    generator = torch.Generator().manual_seed(0)
    coverage = torch.exp(-6 * torch.rand(4_000, 1, generator=generator)).double()
    chance = torch.full((4_000, 1), 0.1).double()
    votes = Votes(None, torch.eye(5).double()[[0] * 4_000], coverage, chance, None)
    truth = votes.confidences(Smoothing(1, -7, 2))
    found = fit_smoothing(votes, torch.rand(4_000, generator=generator) < truth)
    assert (votes.confidences(found) - truth).abs().max() < 0.05
