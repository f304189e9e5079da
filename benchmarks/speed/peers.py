"""What users would run instead of Likewise. They need the `benchmarks` extra."""

import itertools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from sklearn.pipeline import Pipeline

from likewise.core.onnx_runtime import open_session
from likewise.data.example import Example
from likewise.text.int8 import measure_steps, quantise
from likewise.training.export import export
from likewise.training.student import OPSET

BERT, STEPS = "google-bert/bert-base-uncased", 50
PREFIX = "__label__"  # fastText's

Classify = Callable[[Sequence[str]], list[str]]


class Bert(torch.nn.Module):
    """Its head is untrained, which makes no difference to its speed. So its labels mean nothing."""

    def __init__(self) -> None:
        super().__init__()
        torch.set_num_threads(1)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
        self.network = transformers.AutoModelForSequenceClassification.from_pretrained(BERT, num_labels=6)
        self.eval()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network(ids).logits

    def in_torch(self, texts: Sequence[str]) -> list[str]:
        with torch.inference_mode():
            return [str(label) for ids in self._batches(texts) for label in self(ids).argmax(1).tolist()]

    def to_onnx(self) -> bytes:
        example = torch.ones(2, 8, dtype=torch.long)
        return export(self, {"input_ids": (example, {0: "batch", 1: "pieces"})}, ["logits"], OPSET)

    def to_int8(self, network: bytes, texts: Sequence[str]) -> bytes:
        """Quantised as Likewise's encoder is."""
        ids = map(np.array, self.tokenizer(list(texts)).input_ids)
        return quantise(network, measure_steps(network, ids))

    def in_onnx(self, network: bytes) -> Classify:
        session = open_session(network, 1)
        return lambda texts: [
            str(label)
            for ids in self._batches(texts)
            for label in session.run(None, {"input_ids": ids.numpy()})[0].argmax(1)
        ]

    def with_integrated_gradients(self, texts: Sequence[str]) -> list[str]:
        from captum.attr import LayerIntegratedGradients  # only now, since the tests lack that extra

        labels, method = self.in_torch(texts), LayerIntegratedGradients(self, self.network.bert.embeddings)
        (ids,) = self._batches(texts[:1])
        method.attribute(ids, torch.zeros_like(ids), target=int(labels[0]), n_steps=STEPS)
        return labels

    def _batches(self, texts: Sequence[str]) -> Iterator[torch.Tensor]:
        """Grouped by length, as Likewise does it, so that BERT pays for no padding."""
        for _, group in itertools.groupby(sorted(self.tokenizer(list(texts)).input_ids, key=len), key=len):
            yield torch.tensor(list(group))


def fitted(model: Pipeline, examples: list[Example]) -> Classify:
    model.fit([e.text for e in examples], [e.label for e in examples])
    return lambda texts: list(model.predict(texts))


def fast_text(examples: list[Example]) -> Classify:
    """Trained from nothing, on words and word pairs, with the settings of fastText's own tutorial."""
    import fasttext  # only now, since the tests lack that extra

    def line(text: str) -> str:
        return " ".join(text.lower().split())

    with tempfile.TemporaryDirectory() as scratch:
        lines = (f"{PREFIX}{one.label} {line(one.text)}\n" for one in examples)
        (file := Path(scratch, "examples.txt")).write_text("".join(lines), encoding="utf-8")
        model = fasttext.train_supervised(str(file), lr=1.0, epoch=25, wordNgrams=2, thread=1, verbose=0)
    return lambda texts: [best.removeprefix(PREFIX) for (best,) in model.predict([*map(line, texts)])[0]]
