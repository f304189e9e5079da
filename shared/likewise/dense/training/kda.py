"""The Kernel-based Deep Architecture in torch (section 3), and its training."""

import copy
import itertools
import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from likewise.core.arrays import Bools, Floats, Ints
from likewise.core.errors import LikewiseError
from likewise.dense.weights import Weights
from likewise.model.network_config import NetworkConfig
from likewise.training.export import export

CHUNK = 8_192  # examples that are embedded at once
NO_CLASS = -1  # an example on which every class should be as likely


class KDA(nn.Module):
    """Kernel values c [batch, landmarks] to logits [batch, classes]."""

    nystrom: Tensor

    def __init__(self, nystrom: Floats, classes: int, config: NetworkConfig) -> None:
        super().__init__()
        self.register_buffer("nystrom", torch.from_numpy(nystrom))  # pretrained by SVD, and left so
        landmarks, rank = nystrom.shape
        widths = [rank, *[config.width or landmarks] * config.hidden_layers, classes]
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in itertools.pairwise(widths))
        self.input_dropout, self.dropout = nn.Dropout(config.input_dropout), nn.Dropout(config.dropout)

    def forward(self, c: Tensor) -> Tensor:
        return self.classify(c @ self.nystrom)  # Eq. 2

    def classify(self, embedding: Tensor) -> Tensor:
        *hidden, output = self.layers
        x: Tensor = self.input_dropout(embedding)
        for layer in hidden:
            x = self.dropout(torch.relu(layer(x)))  # Eq. 3
        logits: Tensor = output(x)
        return logits

    def divide_logits(self, temperature: float) -> None:
        """Within the last layer, so that the export and the relevances follow."""
        for weights in self.layers[-1].parameters():
            weights.data /= temperature

    def to_onnx(self) -> bytes:
        """The Nyström layer is part of the graph."""
        return export(self, {"c": (torch.zeros(2, len(self.nystrom)), {0: "batch"})}, ["logits"])

    def weights(self) -> Weights:
        state = {name: tensor.numpy() for name, tensor in self.state_dict().items()}
        layers = [(state[f"layers.{t}.weight"].T, state[f"layers.{t}.bias"]) for t in range(len(self.layers))]
        return Weights(state["nystrom"], layers)


@dataclass(frozen=True)
class Split:
    all_c: Floats  # float32 [all examples, landmarks], shared among splits since it can take gigabytes
    rows: Ints  # [examples]
    classes: Ints  # int64 [examples]
    allowed: Bools  # [examples, classes]: the classes that each example may be given

    def __getitem__(self, positions: list[int]) -> "Split":
        return Split(self.all_c, self.rows[positions], self.classes[positions], self.allowed[positions])

    @property
    def c(self) -> Floats:
        return self.all_c[self.rows]

    def with_landmarks(self, columns: Ints) -> "Split":
        return replace(self, all_c=np.ascontiguousarray(self.all_c[:, columns]))


@dataclass(frozen=True)
class Fit:
    kda: KDA
    config: NetworkConfig
    epochs: int
    accuracy: float  # on the development split
    loss: float

    @property
    def merit(self) -> tuple[float, float]:
        return (self.accuracy, -self.loss) if self.config.stop_on == "accuracy" else (-self.loss, 0)


def fit(
    nystrom: Floats, train: Split, dev: Split, config: NetworkConfig, seed: int, on_epoch: Callable[[], None]
) -> Fit:
    """Keep the epoch that does best on the development split."""
    x, y, mask = _tensors(nystrom, dev)
    best: Fit | None = None
    batches = math.ceil(len(train.rows) / config.batch_size)
    with closing(_epochs(nystrom, train, config, seed)) as epochs:
        for epoch, kda in enumerate(epochs, start=1):
            with torch.no_grad():
                logits = kda.classify(x) + mask
            loss = nn.functional.cross_entropy(logits, y).item()
            if not math.isfinite(loss):
                raise LikewiseError("Training diverged. Lower the network's learning_rate.")
            latest = Fit(
                kda, config, epoch, (logits.argmax(dim=1) == y.argmax(dim=1)).double().mean().item(), loss
            )
            on_epoch()
            if best is None or latest.merit > best.merit:
                best = copy.deepcopy(latest)
            out_of_steps = config.steps and epoch * batches >= config.steps
            if out_of_steps or epoch - best.epochs >= config.patience:
                break
    assert best is not None
    return best


def fit_for(
    epochs: int, nystrom: Floats, train: Split, config: NetworkConfig, seed: int, on_epoch: Callable[[], None]
) -> KDA:
    """Train for just so many epochs."""
    for kda in _epochs(nystrom, train, config.model_copy(update={"epochs": epochs}), seed):  # noqa: B007
        on_epoch()
    return kda


def _epochs(nystrom: Floats, train: Split, config: NetworkConfig, seed: int) -> Generator[KDA, None, None]:
    """Minimise the cross-entropy with Adam, and yield the network after each epoch."""
    x, y, mask = _tensors(nystrom, train)
    with torch.random.fork_rng(devices=[]):  # the caller's random state is not ours to change
        torch.manual_seed(seed)
        kda = KDA(nystrom, mask.shape[1], config)
        # Adam's weight decay is the gradient of the loss's second term, λ Σ ‖H‖², which leaves biases out.
        groups: list[dict[str, Any]] = [
            {"params": [layer.weight for layer in kda.layers], "weight_decay": 2 * config.l2},
            {"params": [layer.bias for layer in kda.layers]},
        ]
        optimiser = torch.optim.Adam(groups, lr=config.learning_rate, fused=True)
        for _ in range(config.epochs):
            kda.train()
            for batch in torch.randperm(len(x)).split(config.batch_size):
                optimiser.zero_grad()
                nn.functional.cross_entropy(kda.classify(x[batch]) + mask[batch], y[batch]).backward()
                optimiser.step()
            _drop_vanishing_weights(kda)
            yield kda.eval()


def _tensors(nystrom: Floats, split: Split) -> tuple[Tensor, Tensor, Tensor]:
    """The Nyström embeddings, computed once since that layer is fixed; the targets; the logits' mask."""
    classes = torch.from_numpy(split.classes)[:, None]
    targets = ((classes == torch.arange(split.allowed.shape[1])) | (classes == NO_CLASS)).float()
    mask = torch.where(torch.from_numpy(split.allowed), 0.0, -1e4)
    x = torch.empty(len(split.rows), nystrom.shape[1])
    for start in range(0, len(x), CHUNK):
        c = split.all_c[split.rows[start : start + CHUNK]]
        x[start : start + CHUNK] = torch.from_numpy(c) @ torch.from_numpy(nystrom)
    return x, targets / targets.sum(1, True), mask


def _drop_vanishing_weights(kda: KDA) -> None:
    # L2 drives a dead unit's weights toward denormal numbers, on which a CPU is many times slower.
    for weights in kda.parameters():
        weights.data[weights.abs() < 1e-12] = 0
