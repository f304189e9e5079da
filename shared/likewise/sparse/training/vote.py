"""The sparse network above the kernel: a Nyström layer over the active landmarks, and their vote."""

import itertools
from typing import NamedTuple

import torch
from torch import Tensor, nn

from likewise.model.config import SparseConfig
from likewise.sparse.payloads import ACTIVE
from likewise.training.export import export


class Smoothing(NamedTuple):
    """From shares to probabilities. It never reorders the labels, or raises the leader above its share."""

    power: float = 1.0  # of the shares, at most 1
    # Doubt is spread evenly over the labels. It is sigmoid(bias − slope × log of the coverage).
    bias: float = -3.0
    slope: float = 1.0

    def __call__(self, shares: Tensor, coverage: Tensor, chance: Tensor) -> Tensor:
        """`shares` and `chance` are the labels' [batch, classes], and `coverage` is [batch, 1]."""
        flattened = torch.where(shares > 0, shares.clamp(min=1e-30) ** self.power, 0)
        doubt = torch.sigmoid(self.bias - self.slope * coverage.log()).clamp(max=0.99)
        return (1 - doubt) * flattened / flattened.sum(dim=1, keepdim=True) + doubt * chance


def label_shares(alpha: Tensor, labels: Tensor) -> Tensor:
    """The classification layer: each α goes to its landmark's label."""
    return (alpha[:, :, None] * labels).sum(dim=1) / alpha.sum(dim=1, keepdim=True)


class Voting(nn.Module):
    subsets: Tensor

    def __init__(self, config: SparseConfig, smoothing: Smoothing) -> None:
        """With several labels it gives each one's share as it is, without the `smoothing`."""
        super().__init__()
        self.config, self.smoothing, self.multilabel = config.nystrom, smoothing, config.task == "labels"
        self.register_buffer(
            "subsets", torch.tensor([*itertools.product((0, 1), repeat=ACTIVE)][1:]).double()
        )

    def forward(
        self, similarities: Tensor, gram: Tensor, labels: Tensor, allowed: Tensor
    ) -> tuple[Tensor, ...]:
        """The probabilities [batch, classes], α [batch, active] and the coverage [batch, 1].

        `labels` [batch, active, classes] marks each landmark's, as `network.sparse.inputs` describes.
        """
        labels, beta = labels.double(), self.config.beta
        present = labels.amax(dim=2)
        c = torch.exp(beta * (similarities.double() - 1)) * present
        w = torch.exp(beta * (gram.double() - 1)) + self.config.ridge * torch.eye(ACTIVE).double()
        alpha = self.non_negative(w, c, present)
        coverage = (c * alpha).sum(dim=1, keepdim=True)
        if not self.multilabel:
            chance = (allowed / allowed.sum(dim=1, keepdim=True)).double()
            probabilities = self.smoothing(label_shares(alpha, labels), coverage, chance)
        else:
            probabilities = label_shares(alpha, labels)[:, :-1] * allowed
        return probabilities.float(), alpha.float(), coverage.float()

    def non_negative(self, w: Tensor, c: Tensor, present: Tensor) -> Tensor:
        """The α ≥ 0 that minimises ½ αᵀ W α − cᵀ α: the c W† of Eq. 1, kept non-negative.

        The minimum solves W α = c on some subset of the landmarks. All 31 are solved, and of the solutions
        that are non-negative the one with the greatest cᵀ α is taken.
        """
        kept, identity = self.subsets * present[:, None], torch.eye(ACTIVE).double()
        both = kept[..., :, None] * kept[..., None, :]
        system = torch.cat([w[:, None] * both + identity * (1 - both), (c[:, None] * kept)[..., None]], dim=3)
        for k in range(ACTIVE):  # Gauss-Jordan elimination. W is positive definite, so it needs no pivoting
            row = system[:, :, k : k + 1] / system[:, :, k : k + 1, k : k + 1]
            system = system - (system[..., k : k + 1] - identity[:, k : k + 1]) * row
        solutions = system[..., ACTIVE]
        merit = (solutions * c[:, None]).sum(dim=2) * (solutions.amin(dim=2) >= 0)
        return solutions.gather(1, merit.argmax(dim=1)[:, None, None].expand(-1, 1, ACTIVE))[:, 0]

    def to_onnx(self) -> bytes:
        inputs = {
            "similarities": (torch.zeros(2, ACTIVE), {0: "batch"}),
            "gram": (torch.zeros(2, ACTIVE, ACTIVE), {0: "batch"}),
            "labels": (
                torch.ones(2, ACTIVE, 3 + self.multilabel),
                {0: "batch", 2: "marks" if self.multilabel else "classes"},
            ),
            "allowed": (torch.ones(2, 3), {0: "batch", 1: "classes"}),
        }
        return export(self, inputs, ["probabilities", "alpha", "coverage"])
