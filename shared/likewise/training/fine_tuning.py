"""Fine-tuning the encoder on the user's examples. Only the encoder is kept: its classifying head is not."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from likewise.core.arrays import Ints
from likewise.core.errors import LikewiseError
from likewise.core.progress import Progress
from likewise.model.config import FineTuningConfig
from likewise.text.encoder import WINDOW, Encoder
from likewise.training.export import export
from likewise.training.schedule import linear_schedule

SCALE = 20  # of the head's cosines
FEWEST_STEPS = 100
SORTED_BATCHES = 50  # batches whose texts are sorted by length together, to save padding


class _States(nn.Module):
    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        states: Tensor = self.transformer(
            input_ids=input_ids, attention_mask=attention_mask
        ).last_hidden_state
        return states


def fine_tune(
    texts: Sequence[str], classes: Ints, config: FineTuningConfig, seed: int, progress: Progress, threads: int
) -> Encoder:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        tokenizer, transformer = pretrained(config.encoder)
        network, serialised = _States(transformer), tokenizer.backend_tokenizer.to_str()
        # Only tuning looks at no more than a text's first window. Classifying takes all of it.
        ids = [
            torch.tensor(row) for row in tokenizer(list(texts), truncation=True, max_length=WINDOW).input_ids
        ]
        if config.epochs:
            _tune(network, ids, torch.from_numpy(classes), config, progress)
    progress.say("Exporting the encoder")
    onnx = export(
        network, {"input_ids": (torch.ones(2, 8, dtype=torch.int64), {0: "batch", 1: "pieces"})}, ["states"]
    )
    return Encoder(
        "custom" if Path(config.encoder).is_dir() else config.encoder, onnx, serialised.encode(), threads
    )


def pretrained(name: str, **changes: Any) -> tuple[Any, Any]:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        return tokenizer, transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32, **changes
        )
    except (OSError, ValueError) as error:
        raise LikewiseError(f"Cannot load the encoder {name!r} to fine-tune: {error}") from None


def _tune(
    network: Any, ids: list[Tensor], classes: Tensor, config: FineTuningConfig, progress: Progress
) -> None:
    def embed(batch: Tensor) -> Tensor:
        rows = [ids[i] for i in batch]
        mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True)
        states = network(nn.utils.rnn.pad_sequence(rows, batch_first=True), mask)
        return nn.functional.normalize((states * mask[..., None]).sum(dim=1))

    # The head compares by cosine, as the kernels will. It starts at the classes' means: a random one would
    # first push the encoder about for nothing.
    with torch.no_grad():
        network.eval()
        members = (torch.nonzero(classes == k)[:16, 0] for k in range(int(classes.max()) + 1))
        head = nn.Parameter(
            nn.functional.normalize(torch.stack([embed(some).mean(dim=0) for some in members]))
        )

    def loss(batch: Tensor) -> Tensor:
        return nn.functional.cross_entropy(
            SCALE * embed(batch) @ nn.functional.normalize(head).T, classes[batch]
        )

    descend(loss, network, [head], ids, config, progress)


def descend(
    loss: Callable[[Tensor], Tensor],
    network: Any,
    new: list[nn.Parameter],
    ids: list[Tensor],
    config: FineTuningConfig,
    progress: Progress,
) -> None:
    """Lower the `loss` of batches of positions among `ids`. The `new` weights were not pretrained."""
    # Left as they are, the word embeddings keep unseen words comparable, and cost nothing.
    network.transformer.get_input_embeddings().requires_grad_(False)
    tuned = [weights for weights in network.parameters() if weights.requires_grad]
    groups: list[dict[str, Any]] = [{"params": tuned}, {"params": new, "lr": 10 * config.learning_rate}]
    optimiser = torch.optim.AdamW(groups, lr=config.learning_rate, fused=True)
    steps = max(FEWEST_STEPS, config.epochs * math.ceil(len(ids) / config.batch_size))
    schedule = linear_schedule(optimiser, steps, warm_up=0.1)
    network.train()
    with progress.step("Fine-tuning", steps) as advance:
        for _, batch in zip(range(steps), _batches(ids, config.batch_size), strict=False):
            optimiser.zero_grad()
            loss(batch).backward()
            nn.utils.clip_grad_norm_(tuned, 1.0)
            optimiser.step()
            schedule.step()
            advance(1)


def _batches(ids: list[Tensor], size: int) -> Iterator[Tensor]:
    """Shuffled batches of texts of like length, epoch after epoch."""
    lengths = torch.from_numpy(np.array([len(row) for row in ids]))
    while True:
        pools = torch.randperm(len(ids)).split(size * SORTED_BATCHES)
        batches = [batch for pool in pools for batch in pool[lengths[pool].argsort(stable=True)].split(size)]
        yield from (batches[i] for i in torch.randperm(len(batches)))
