"""A BERT encoder as an ONNX graph, for batches without padding.

Its table of word pieces, which is four fifths of a multilingual one, is in int8 with a step for each row.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from likewise.core.arrays import Floats, Ints

OPSET, IR_VERSION = 20, 9
ROWS = 10_000  # of the table, quantised at once


def write_bert(weights: Path, layers: int, heads: int, network: Path) -> None:
    """The weights go to a file beside `network`, which onnxruntime maps, and so holds only once."""
    with safe_open(weights, "numpy") as file:
        graph = _Graph(file, heads)
        states = graph.embedded("input_ids")
        for layer in range(layers):
            states = graph.layer(states, f"encoder.layer.{layer}")
    ids = helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "pieces"])
    output = helper.make_tensor_value_info(states, TensorProto.FLOAT, ["batch", "pieces", None])
    whole = helper.make_graph(graph.nodes, "bert", [ids], [output], graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    onnx.save(model, network, save_as_external_data=True, location=f"{network.name}.data")
    network.with_name(f"{network.name}.data").chmod(network.stat().st_mode)  # onnx keeps it to its owner


class _Graph:
    def __init__(self, file: Any, heads: int) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._file, self._heads = file, heads

    def embedded(self, ids: str) -> str:
        table = self._file.get_slice("embeddings.word_embeddings.weight")
        count = table.get_shape()[0]
        parts = [_in_int8(table[start : min(start + ROWS, count)]) for start in range(0, count, ROWS)]
        rows, steps = (self._add("Gather", np.concatenate(own), ids) for own in zip(*parts, strict=True))
        words = self._add("Mul", self._add("Cast", rows, to=TensorProto.FLOAT), steps)
        every_place = (
            self._weight("embeddings.position_embeddings")
            + self._weight("embeddings.token_type_embeddings")[0]
        )
        places = self._add("Slice", every_place, np.array([0]), self._add("Shape", ids, start=1))
        return self._normalised(words, places, "embeddings")

    def layer(self, x: str, name: str) -> str:
        size = len(self._weight(f"{name}.attention.self.query")) // self._heads

        def by_head(part: str, *axes: int) -> str:
            divided = np.array([0, 0, self._heads, size])
            own = self._add("Reshape", self._dense(x, f"{name}.attention.self.{part}"), divided)
            return self._add("Transpose", own, perm=axes)

        scores = self._add("MatMul", by_head("query", 0, 2, 1, 3), by_head("key", 0, 2, 3, 1))
        attention = self._add("Softmax", self._add("Mul", scores, np.array(size**-0.5, np.float32)))
        mixed = self._add(
            "Transpose", self._add("MatMul", attention, by_head("value", 0, 2, 1, 3)), perm=(0, 2, 1, 3)
        )
        attended = self._dense(
            self._add("Reshape", mixed, np.array([0, 0, -1])), f"{name}.attention.output.dense"
        )
        x = self._normalised(x, attended, f"{name}.attention.output")
        hidden = self._add("Gelu", self._dense(x, f"{name}.intermediate.dense"))
        return self._normalised(x, self._dense(hidden, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, x: str, name: str) -> str:
        return self._add("Add", self._add("MatMul", x, self._weight(name).T), self._weight(name, "bias"))

    def _normalised(self, x: str, y: str, name: str) -> str:
        scale, bias = (self._weight(f"{name}.LayerNorm", kind) for kind in ("weight", "bias"))
        return self._add("LayerNormalization", self._add("Add", x, y), scale, bias, epsilon=1e-12)

    def _weight(self, name: str, kind: str = "weight") -> Floats:
        weight: Floats = self._file.get_tensor(f"{name}.{kind}")
        return weight

    def _add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Returns the name of its output."""
        name = f"{operator}_{len(self.nodes)}"
        names = [one if isinstance(one, str) else f"{name}_{i}" for i, one in enumerate(inputs)]
        pairs = zip(inputs, names, strict=True)
        self.constants += [
            numpy_helper.from_array(one, own) for one, own in pairs if not isinstance(one, str)
        ]
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name


def _in_int8(rows: Floats) -> tuple[Ints, Floats]:
    steps = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-9) / 127
    return np.rint(rows / steps).astype(np.int8), steps
