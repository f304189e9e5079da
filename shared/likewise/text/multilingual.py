"""The encoder for every language but English. Its ONNX graph is built here, without torch."""

from pathlib import Path

from likewise.core.downloads import cached
from likewise.text.downloads import from_hub

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WEIGHTS, TOKENIZER = "model.safetensors", "sentencepiece.bpe.model"
SHA256 = {
    WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    TOKENIZER: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
}
LAYERS = HEADS = 12


def encoder_files() -> tuple[Path, Path]:
    """The network and the tokenizer."""
    remedy = "Check the network, or copy that folder from the cache of a machine that has it."
    folder = cached(f"{ENCODER.partition('/')[2]}-1", _fetch, remedy)
    return folder / "model.onnx", folder / TOKENIZER


def _fetch(draft: Path, _: Path) -> None:
    from likewise.text.bert import write_bert  # only now, since onnx is slow to import

    from_hub(ENCODER, REVISION, SHA256, draft)
    write_bert(draft / WEIGHTS, LAYERS, HEADS, draft / "model.onnx")
    (draft / WEIGHTS).unlink()
