"""The student's parsing head: from word vectors to tags, arcs and relations."""

from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn

from likewise.text.parse import ROOT, Parse
from likewise.training.export import export

WIDTH, ARC_WIDTH = 128, 64
NEAR = 8  # words. Each distance up to this has a score of its own
FADING = 0.05  # of an arc's score, a word, so that a text longer than any seen keeps its arcs short
IGNORED = -100  # by torch's losses


class ParsingHead(nn.Module):
    def __init__(self, size: int, parses: Sequence[Parse]) -> None:
        """It learns the tags and relations that occur in `parses`."""
        super().__init__()
        words = [word for parse in parses for word in parse.words]
        self._tags = sorted({word.tag for word in words})
        self._relations = sorted({word.relation for word in words if word.head != ROOT} | {"dep"})
        self.hidden, self.neighbours = nn.Linear(size, WIDTH), nn.Linear(3 * WIDTH, WIDTH)
        self._sizes = [ARC_WIDTH, ARC_WIDTH, 1, 2 * NEAR + 1, len(self._tags)]
        self.output, self.relation = (
            nn.Linear(WIDTH, sum(self._sizes)),
            nn.Linear(2 * WIDTH, len(self._relations)),
        )

    def scores(self, words: Tensor, absent: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """From unit vectors [..., words, size]: each word's scores for the root and the words as its head,
        for the tags, and for the relations. `absent` [..., words] marks padding."""
        own = nn.functional.relu(self.hidden(words.shape[-1] ** 0.5 * words))
        if absent is not None:
            own = own.masked_fill(absent[..., None], 0)
        padded = nn.functional.pad(own, (0, 0, 1, 1))
        around = torch.cat([padded[..., :-2, :], own, padded[..., 2:, :]], dim=-1)
        hidden = own + nn.functional.relu(self.neighbours(around))
        dependent, governor, root, by_distance, tags = self.output(hidden).split(self._sizes, dim=-1)
        positions = torch.arange(words.shape[-2])
        distances = positions - positions[:, None]
        arcs = dependent @ governor.mT / ARC_WIDTH**0.5 - FADING * distances.abs()
        arcs = arcs + by_distance.gather(-1, (distances.clamp(-NEAR, NEAR) + NEAR).expand_as(arcs))
        arcs = arcs.masked_fill(
            distances == 0 if absent is None else (distances == 0) | absent[..., None, :], -1e4
        )
        arcs = torch.cat([root, arcs], dim=-1)
        above = arcs.softmax(dim=-1)[..., 1:] @ hidden
        return arcs, tags, self.relation(torch.cat([hidden, above], dim=-1))

    def forward(self, contextual: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        arcs, tags, relations = self.scores(contextual)
        return arcs, tags.argmax(dim=-1), relations.argmax(dim=-1)

    def answers(self, parse: Parse, count: int) -> Tensor:
        """[count, 3]: what `scores` should favour for the first so many words."""
        rows = [
            (
                word.head + 1 if word.head < count else IGNORED,
                self._tags.index(word.tag),
                IGNORED if word.head == ROOT else self._relations.index(word.relation),
            )
            for word in parse.words[:count]
        ]
        return torch.tensor(rows)

    def to_onnx(self) -> bytes:
        example = torch.ones(5, self.hidden.in_features)
        model = onnx.load_from_string(
            export(self, {"contextual": (example, {0: "words"})}, ["arcs", "tags", "relations"])
        )
        onnx.helper.set_model_props(
            model, {"tags": " ".join(self._tags), "relations": " ".join(self._relations)}
        )
        return bytes(model.SerializeToString())
