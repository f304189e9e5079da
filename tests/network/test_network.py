import numpy as np
import pytest
import torch

from likewise.core.onnx_runtime import open_session
from likewise.dense.lrp import epsilon_lrp
from likewise.dense.nystrom import nystrom_matrix
from likewise.dense.relative_lrp import RelativeLRP
from likewise.dense.training.kda import KDA, Split, fit
from likewise.model.network_config import NetworkConfig

LANDMARKS, CLASSES = 12, 3
RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(200, 20)) / 4
C = (POINTS @ POINTS[:LANDMARKS].T).astype(np.float32)
NYSTROM = nystrom_matrix(C[:LANDMARKS], 1e-6)


def network(hidden_layers):
    torch.manual_seed(hidden_layers)
    return KDA(NYSTROM, CLASSES, NetworkConfig(hidden_layers=hidden_layers, width=7)).eval()


def literal_lrp(weights, c, label, epsilon):
    """Eq. 5 and 6, message by message. Also returns the messages to the biases and to ε."""
    layers = [(weights.nystrom, np.zeros(weights.nystrom.shape[1])), *weights.layers]
    inputs = [[float(value) for value in c]]
    for t, (w, b) in enumerate(layers):
        z = [sum(x * float(w[i, j]) for i, x in enumerate(inputs[-1])) + float(b[j]) for j in range(len(b))]
        inputs.append([max(value, 0) for value in z] if 0 < t < len(layers) - 1 else z)
    relevance = [logit if j == label else 0 for j, logit in enumerate(inputs[-1])]
    absorbed = 0
    for (w, b), x in zip(reversed(layers), reversed(inputs[:-1]), strict=True):
        below = [0] * len(x)
        for j, r_j in enumerate(relevance):
            z_j = sum(x_i * float(w[i, j]) for i, x_i in enumerate(x)) + float(b[j])
            stabiliser = epsilon if z_j >= 0 else -epsilon
            for i, x_i in enumerate(x):
                below[i] += x_i * float(w[i, j]) / (z_j + stabiliser) * r_j
            absorbed += (float(b[j]) + stabiliser) / (z_j + stabiliser) * r_j
        relevance = below
    return relevance, absorbed


def test_nystrom_reconstructs_the_kernel_against_the_landmarks():
    embedding = C @ NYSTROM
    np.testing.assert_allclose(embedding @ embedding[:LANDMARKS].T, C, atol=1e-4)


def test_nystrom_drops_null_and_negative_directions():
    twins = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1]])
    indefinite = np.array([[1, 0.9, 0], [0.9, 1, 0.9], [0, 0.9, 1]])
    for gram in (twins, indefinite):
        matrix = nystrom_matrix(gram, 1e-6)
        np.testing.assert_allclose(matrix.T @ gram @ matrix, np.eye(2), atol=1e-5)


@pytest.mark.parametrize("hidden_layers", [0, 2])
def test_onnx_and_plain_arrays_equal_torch(hidden_layers):
    kda = network(hidden_layers)
    exported = kda.to_onnx()
    assert b"kda.py" not in exported
    for c in (C[:1], C):
        expected = kda(torch.from_numpy(c)).detach().numpy()
        np.testing.assert_allclose(open_session(exported, 1).run(None, {"c": c})[0], expected, atol=1e-5)
        np.testing.assert_allclose(kda.weights().logits(c), expected, atol=1e-5)


@pytest.mark.parametrize("hidden_layers", [0, 1, 2])
@pytest.mark.parametrize("epsilon", [1e-9, 0.1])
def test_lrp_equals_the_equations_and_conserves_relevance(hidden_layers, epsilon):
    weights, labels = network(hidden_layers).weights(), np.arange(9) % CLASSES
    actual = epsilon_lrp(weights, C[20:29], np.eye(CLASSES)[labels], epsilon)
    for c, label, relevance in zip(C[20:29], labels, actual, strict=True):
        expected, absorbed = literal_lrp(weights, c, label, epsilon)
        np.testing.assert_allclose(relevance, expected, atol=1e-9)
        assert relevance.sum() + absorbed == pytest.approx(weights.logits(c)[label], abs=1e-5)


def splits(dev_classes=None):
    classes, allowed = C[:, :CLASSES].argmax(axis=1), np.ones((100, CLASSES), bool)
    dev = classes[100:] if dev_classes is None else dev_classes(classes[100:])
    return Split(C, np.arange(100), classes[:100], allowed), Split(C, np.arange(100, len(C)), dev, allowed)


def test_training_learns_and_l2_shrinks_the_weights():
    free, penalised = (
        fit(
            NYSTROM,
            *splits(),
            NetworkConfig(width=32, learning_rate=0.02, l2=l2, stop_on="loss"),
            0,
            lambda: None,
        )
        for l2 in (0, 0.01)
    )
    assert free.accuracy > 0.8
    assert penalised.kda.layers[0].weight.norm() < free.kda.layers[0].weight.norm() / 2


def test_training_stops_with_the_epoch_that_uses_up_the_steps():
    epochs = []
    train, dev = splits()
    config = NetworkConfig(batch_size=len(train.rows) - 1, steps=5)  # two batches an epoch
    fit(NYSTROM, train, dev, config, 0, lambda: epochs.append(1))
    assert len(epochs) == 3


def test_training_stops_early_and_keeps_the_best_epoch():
    epochs = []
    train, dev = splits(lambda classes: (classes + 1) % CLASSES)  # the more it learns, the worse
    config = NetworkConfig(learning_rate=0.02, patience=5, stop_on="loss")
    result = fit(NYSTROM, train, dev, config, 0, lambda: epochs.append(1))
    assert len(epochs) == result.epochs + 5 < config.epochs
    loss = torch.nn.functional.cross_entropy(
        result.kda(torch.from_numpy(dev.c)), torch.from_numpy(dev.classes)
    )
    assert loss.item() == pytest.approx(result.loss, rel=1e-5)


@pytest.mark.parametrize("hidden_layers", [0, 1, 2])
def test_relative_lrp_equals_the_equations_on_differences(hidden_layers):
    weights, reference = network(hidden_layers).weights().in_float64(), C.mean(axis=0).astype(float)
    start = np.array([1.0, 0, -1])
    actual = RelativeLRP(weights)(C[20:29], np.tile(reference, (9, 1)), np.tile(start, (9, 1)))
    for c, relevances in zip(C[20:29].astype(float), actual, strict=True):
        # Eq. 5 and 6 with x and z replaced by their changes from the reference, in which the biases cancel.
        relevance = start * (weights.logits(c) - weights.logits(reference))
        total = relevance.sum()
        for (x, w, z), (x0, _, z0) in zip(
            weights.forward(c)[::-1], weights.forward(reference)[::-1], strict=True
        ):
            relevance = [
                sum((x[i] - x0[i]) * w[i, j] / (z[j] - z0[j]) * r for j, r in enumerate(relevance) if r)
                for i in range(len(x))
            ]
        np.testing.assert_allclose(relevances, relevance, atol=1e-9)
        assert relevances.sum() == pytest.approx(total)
