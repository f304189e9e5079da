"""A task's word vectors, from the encoder's v: p = √sigmoid(gate) · unit(A v + MLP(v) + E[pieces])."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from likewise.core.arrays import Arrays, Floats
from likewise.model.network_config import WordVectorConfig
from likewise.sparse.network import lengths, with_words
from likewise.text.instance import Instance
from likewise.training.export import export

CHUNK = 256  # texts


class WordVectorNetwork(nn.Module):
    rows: Tensor  # for each word piece, its row in E. Row 0 is for all that no landmark has, and stays zero

    def __init__(self, directions: Floats, vocabulary: Tensor, config: WordVectorConfig) -> None:
        """`directions` [d, the encoder's size] are where A starts. `vocabulary` holds ids of word pieces."""
        super().__init__()
        d, size = directions.shape
        self.linear = nn.Parameter(torch.from_numpy(directions.copy()))
        self.hidden, self.output = nn.Linear(size, config.width), nn.Linear(config.width, d + 1)
        for weights in self.output.parameters():
            weights.data *= 0.01  # training starts from the encoder's own likenesses
        self.table = nn.Embedding.from_pretrained(
            torch.zeros(len(vocabulary) + 1, d), freeze=False, padding_idx=0
        )
        # Shifted by one, so that −1, which is no piece, finds row 0 too.
        self.register_buffer("rows", torch.zeros(max(vocabulary.tolist(), default=0) + 3, dtype=torch.int32))
        self.rows[vocabulary + 1] = torch.arange(1, len(vocabulary) + 1, dtype=torch.int32)

    def forward(self, contextual: Tensor, pieces: Tensor, lengths: Tensor) -> Tensor:
        """[words, d], from the words' unit vectors, their first pieces, and what each is to be scaled by."""
        size = self.linear.shape[1]
        learned = self.output(nn.functional.gelu(size**0.5 * self.hidden(contextual)))
        own = self.table(self.rows[(pieces + 1).clamp(max=len(self.rows) - 1)]).sum(dim=1)
        own = own / (pieces >= 0).sum(dim=1, keepdim=True).clamp(min=1)
        direction = nn.functional.normalize(contextual @ self.linear.T + learned[:, :-1] + own)
        # The gate never quite shuts, or a text could be left with no vector at all.
        p: Tensor = direction * (torch.sigmoid(learned[:, -1:]) + 1e-3).sqrt() * lengths[:, None]
        return p

    @torch.no_grad()
    def apply_to(self, instances: Sequence[Instance], function_words: float) -> list[Instance]:
        results: list[Instance] = []
        for start in range(0, len(instances), CHUNK):
            part = instances[start : start + CHUNK]
            words = self(
                *joined([one.vectors for one in part], [lengths(one, function_words) for one in part])
            )
            own = words.split([len(one.parse.words) for one in part])
            results += (with_words(one, p.numpy()) for one, p in zip(part, own, strict=True))
        return results

    def to_onnx(self, example: Instance) -> bytes:
        tensors = joined([example.vectors] * 2, [lengths(example, 1)] * 2)
        named = zip(("contextual", "pieces", "lengths"), tensors, strict=True)
        return export(self, {name: (tensor, {0: "words"}) for name, tensor in named}, ["vectors"])


def joined(texts: Sequence[Arrays], scales: Sequence[Floats]) -> tuple[Tensor, Tensor, Tensor]:
    """The network's inputs, for all the words of these texts."""
    contextual, pieces = (
        torch.from_numpy(np.concatenate([vectors[kind] for vectors in texts]))
        for kind in ("contextual", "pieces")
    )
    return contextual.float(), pieces.long(), torch.from_numpy(np.concatenate(scales))
