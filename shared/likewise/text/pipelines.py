"""Loading a spaCy pipeline, whose matrix products are left to onnxruntime.

spaCy's own BLIS can take three times as long. numpy's BLAS is as quick as onnxruntime, but it rounds a text's
numbers differently from one batch to the next, and keeps other cores spinning.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Model, NumpyOps

from likewise.core.onnx_runtime import open_session

# One Gemm, z = x yᵀ. It is a file since the onnx library, which could make it, is slow to import.
PRODUCT = Path(__file__).with_name("product.onnx")


class _Ops(NumpyOps):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._session = open_session(PRODUCT, 1)

    def gemm(self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False) -> Any:
        if trans1 or not trans2:  # not a layer's forward pass
            return super().gemm(x, y, out=out, trans1=trans1, trans2=trans2)
        rows = x if len(x) > 1 else x.repeat(2, axis=0)  # a single row would be rounded differently
        product = self._session.run(None, {"x": rows, "y": y})[0][: len(x)]
        if out is not None:
            out[:] = product
        return product


def load_pipeline(folder: Path, unused: Sequence[str]) -> Language:
    nlp, ops = spacy.load(folder, exclude=unused), _Ops()
    for _, component in nlp.pipeline:
        if isinstance(network := getattr(component, "model", None), Model):
            for layer in network.walk():
                layer.ops = ops
    return nlp
