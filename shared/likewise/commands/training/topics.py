"""Fitting the candidates' topics, so that those of one frame or role lie together."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from likewise.commands.vectors import GAP, MARKS, PLACES
from likewise.core.arrays import Arrays, Floats, Ints
from likewise.core.errors import LikewiseError
from likewise.model.labels import is_none
from likewise.model.network_config import CommandConfig
from likewise.training.export import export
from likewise.training.schedule import linear_schedule

BATCH = 32  # groups
SHARPNESS = 12
WORD_DROPOUT = 0.1
NONE_WEIGHT = 0.3  # in the loss: most candidates are none, and arguments would be missed


class Group(NamedTuple):
    """The candidates of one run of the network."""

    inputs: Arrays
    classes: Ints  # [candidates]


class TopicNetwork(nn.Module):
    directions: Tensor

    def __init__(self, directions: Floats, classes: int, config: CommandConfig) -> None:
        """The words' vectors are not learned, but taken along `directions`, so that analogies stay apt."""
        super().__init__()
        self.register_buffer("directions", torch.from_numpy(directions.copy()))
        width, self.dropout = config.width, nn.Dropout(config.dropout)
        self.word = nn.Linear(directions.shape[1], width)
        self.marks = nn.Embedding.from_pretrained(torch.zeros(MARKS, 16), freeze=False)
        self.marked, self.head = nn.Linear(5 * 16, width), nn.Linear(width, width)
        self.layers = nn.ModuleList(
            nn.Conv1d(width, width, 2 * GAP + 1, padding=GAP) for _ in range(config.layers)
        )
        self.hidden = nn.Linear(PLACES * width, width)
        self.output = nn.Linear(width, config.topic_dimensions)
        self.prototypes = nn.Parameter(torch.randn(classes, config.topic_dimensions) * 0.1)

    def forward(self, contextual: Tensor, marks: Tensor, heads: Tensor, places: Tensor) -> tuple[Tensor, ...]:
        """The words' vectors [rows, d], and the candidates' topics, from `network.commands.inputs`."""
        present = contextual.abs().amax(dim=1, keepdim=True) > 0
        seen = self.dropout(contextual) * nn.functional.dropout(1.0 * present, WORD_DROPOUT, self.training)
        states = self.word(seen * contextual.shape[1] ** 0.5) + self.marked(4 * self.marks(marks).flatten(1))
        states = states * present
        states = (states + self.head(self.dropout(states))[heads]) * present
        for layer in self.layers:
            normed = nn.functional.layer_norm(states, states.shape[1:])
            states = states + nn.functional.gelu(layer(self.dropout(normed).T[None])[0].T) * present
        states = self.dropout(nn.functional.layer_norm(states, states.shape[1:]))
        topics = self.output(nn.functional.gelu(self.hidden(states[places].flatten(1))))
        return nn.functional.normalize(contextual @ self.directions.T), nn.functional.normalize(topics)

    def logits(self, topics: Tensor) -> Tensor:
        return SHARPNESS * topics @ nn.functional.normalize(self.prototypes).T

    def to_onnx(self, example: Group) -> bytes:
        sizes = {name: "candidates" if name == "places" else "rows" for name in example.inputs}
        named = {name: (tensor, {0: sizes[name]}) for name, tensor in joined([example] * 2).items()}
        return export(self, named, ["words", "topics"])


def joined(groups: Sequence[Group]) -> dict[str, Tensor]:
    """As one long sentence."""
    starts = np.cumsum([0, *(len(group.inputs["heads"]) for group in groups[:-1])])

    def rows(name: str) -> Tensor:
        own = [group.inputs[name] for group in groups]
        own = [*map(np.add, own, starts)] if name in ("heads", "places") else own
        return torch.from_numpy(np.concatenate(own))

    return {name: rows(name) for name in groups[0].inputs}


def steps_for(groups: int, config: CommandConfig) -> int:
    return max(config.epochs * math.ceil(groups / BATCH), config.fewest_steps)


def fit_topics(
    groups: Sequence[Group],
    directions: Floats,
    classes: Sequence[str],
    config: CommandConfig,
    seed: int,
    on_step: Callable[[], None],
) -> TopicNetwork:
    """Each topic is drawn to its class's prototype. The prototypes have no part in a decision."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network, steps = TopicNetwork(directions, len(classes), config), steps_for(len(groups), config)
        weights = torch.tensor([NONE_WEIGHT if is_none(name) else 1.0 for name in classes])
        optimiser = torch.optim.AdamW(network.parameters(), config.learning_rate, fused=True)
        schedule = linear_schedule(optimiser, steps, warm_up=0.1)
        for _ in range(steps):
            batch = [groups[i] for i in torch.randperm(len(groups))[:BATCH].tolist()]
            right = torch.from_numpy(np.concatenate([group.classes for group in batch]))
            optimiser.zero_grad()
            logits = network.logits(network(**joined(batch))[1])
            nn.functional.cross_entropy(logits, right, weights).backward()
            optimiser.step()
            schedule.step()
            on_step()
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise LikewiseError("Training diverged. Lower the learning_rate under [commands].")
    return network.eval()
