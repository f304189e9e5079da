"""Fitting the word vectors so that each example lies near others of its label.

This is neighbourhood components analysis (Goldberger et al., 2004), with the SPTK's first-order term standing
in for the tree kernel. A batch is compared with the examples that came last, as they were then. So a step
costs the same however much data there is.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from likewise.core.arrays import Arrays, Floats, Ints
from likewise.core.errors import LikewiseError
from likewise.kernels.config import SimilarityConfig
from likewise.model.network_config import WordVectorConfig
from likewise.sparse.kernel import topics
from likewise.sparse.network import lengths, with_words
from likewise.sparse.training.word_vectors import WordVectorNetwork, joined
from likewise.text.instance import Instance
from likewise.training.schedule import linear_schedule

BATCH = 128
REMEMBERED = 1_024  # examples
MASKS = 4_096  # dropout draws among these, since drawing anew would take a third of the time
ENOUGH_WORDS = 45  # of a text, in one step
SAMPLE = 2_000  # texts whose words give the principal directions


@dataclass(frozen=True)
class Examples:
    instances: Sequence[Instance]
    lengths: Sequence[Floats]
    tree_weight: float
    topics: Tensor  # [examples, size]
    classes: Tensor  # [examples] or, with several labels, [examples, labels]: unit vectors
    texts: Tensor  # [examples]: a number shared by an example's repeats, which are not its neighbours

    @classmethod
    def of(
        cls,
        instances: Sequence[Instance],
        classes: Ints | Floats,
        texts: Ints,
        config: SimilarityConfig,
        frames: Sequence[str],
    ) -> Self:
        own = topics([with_words(one, np.empty(0)) for one in instances], config, frames)
        scales = [lengths(one, config.function_words) for one in instances]
        return cls(instances, scales, config.weights[0], *map(torch.from_numpy, (own, classes, texts)))

    def with_last(self, classes: Ints) -> Self:
        """With other classes for its last examples."""
        return replace(self, classes=torch.cat([self.classes[: -len(classes)], torch.from_numpy(classes)]))

    def agreement(self, some: Tensor, others: Tensor) -> Tensor:
        """[some, others]: how far their labels are the same, from 0 to 1."""
        if self.classes.ndim == 1:
            return self.classes[some, None] == self.classes[others]
        return (self.classes[some] @ self.classes[others].T) ** 4


def settled(config: WordVectorConfig, examples: int) -> WordVectorConfig:
    """Few examples need more dropout and wider neighbourhoods, or they are just memorised."""
    size, sizes = math.log(examples), np.log([500, 5_000, 15_000])
    by_size = {
        "dropout": round(float(np.interp(size, sizes, [0.5, 0.3, 0.3])), 2),
        "sharpness": round(float(np.interp(size, sizes, [10, 20, 22])), 1),
    }
    unset = {key: value for key, value in by_size.items() if getattr(config, key) is None}
    return config.model_copy(update=unset)


def steps_for(examples: int, config: WordVectorConfig) -> int:
    return min(max(config.epochs * math.ceil(examples / BATCH), config.fewest_steps), config.most_steps)


def fit_word_vectors(
    examples: Examples,
    train: Ints,
    vocabulary: Ints,
    config: WordVectorConfig,
    seed: int,
    on_step: Callable[[], None],
) -> WordVectorNetwork:
    """On the examples at the positions `train`."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        shuffled = torch.from_numpy(train)[torch.randperm(len(train))]
        sample = [examples.instances[i] for i in shuffled[:SAMPLE].tolist()]
        directions = principal_directions(sample, config.dimensions)
        network = WordVectorNetwork(directions, torch.from_numpy(vocabulary).long(), config)
        _fit(network, examples, shuffled, config, on_step)
    if not all(weights.isfinite().all() for weights in network.parameters()):
        raise LikewiseError("Training diverged. Lower the word vectors' learning_rate.")
    return network


def _fit(
    network: WordVectorNetwork,
    examples: Examples,
    train: Tensor,
    config: WordVectorConfig,
    on_step: Callable[[], None],
) -> None:
    assert config.dropout is not None and config.sharpness, "the settings are settled first"
    masks = nn.functional.dropout(torch.ones(MASKS, network.linear.shape[1]), config.dropout)
    remembered, oldest, steps = train[:REMEMBERED].clone(), 0, steps_for(len(train), config)
    with torch.no_grad():
        memory = torch.cat([_features(network, examples, part, masks) for part in remembered.split(BATCH)])
    optimiser = torch.optim.AdamW(network.parameters(), config.learning_rate, fused=True)
    schedule = linear_schedule(optimiser, steps, warm_up=0.2)
    for batch in itertools.islice(_batches(train), steps):
        own = _features(network, examples, batch, masks)
        kernel = (
            examples.tree_weight * own @ memory.T + examples.topics[batch] @ examples.topics[remembered].T
        )
        others = examples.texts[batch, None] != examples.texts[remembered]
        same_class = examples.agreement(batch, remembered)
        optimiser.zero_grad()
        _loss(torch.exp(config.sharpness * (kernel - 1)) * others, same_class).backward()
        optimiser.step()
        schedule.step()
        slots = torch.arange(oldest, oldest := oldest + len(batch)) % len(memory)
        memory[slots], remembered[slots] = own.detach(), batch
        on_step()


def _loss(nearness: Tensor, same_class: Tensor) -> Tensor:
    """−log of the share of its neighbourhood that an example's own class has, where it has any there."""
    own, everyone = (nearness * same_class).sum(dim=1), nearness.sum(dim=1)
    return (everyone[own > 0].log() - own[own > 0].log()).sum() / len(own)


def _features(network: WordVectorNetwork, examples: Examples, batch: Tensor, masks: Tensor) -> Tensor:
    """Each text's Σ p pᵀ, as a unit vector: [batch, d (d + 1) / 2]."""
    vectors, own_scales = zip(*(_some_words(examples, i) for i in batch.tolist()), strict=True)
    contextual, pieces, scales = joined(vectors, own_scales)
    p = network(contextual * masks[torch.randint(MASKS, (len(contextual),))], pieces, scales)
    counts, d = torch.tensor([*map(len, own_scales)]), p.shape[1]
    present = torch.arange(int(counts.max())) < counts[:, None]
    padded = p.new_zeros(*present.shape, d).index_put((present,), p)
    rows, columns = torch.triu_indices(d, d)
    moments = (padded.mT @ padded).flatten(1).index_select(1, rows * d + columns)
    return nn.functional.normalize(moments * torch.where(rows == columns, 1, 2**0.5))


def _some_words(examples: Examples, i: int) -> tuple[Arrays, Floats]:
    """Their vectors and lengths. Of a long text every so many words will do, and other ones each time."""
    vectors, scales = examples.instances[i].vectors, examples.lengths[i]
    if (stride := len(scales) // ENOUGH_WORDS) < 2:
        return vectors, scales
    kept = slice(int(torch.randint(stride, ())), None, stride)
    return {kind: vectors[kind][kept] for kind in ("contextual", "pieces")}, scales[kept]


def principal_directions(instances: Sequence[Instance], count: int) -> Floats:
    words = np.concatenate([one.vectors["contextual"][:50] for one in instances], dtype=np.float32)
    covariance = np.cov(words.T, ddof=int(len(words) > 1))
    directions: Floats = np.linalg.eigh(covariance)[1][:, -count:].T.astype(np.float32)
    return directions


def _batches(positions: Tensor) -> Iterator[Tensor]:
    while True:
        yield from positions[torch.randperm(len(positions))].tensor_split(math.ceil(len(positions) / BATCH))
