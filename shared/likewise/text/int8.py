"""An encoder whose matrix products are in 8-bit integers.

The quantisation is static: each input of a product has a fixed step, so a text's vectors do not depend on its
batch. The steps differ by channel, since a few channels are far larger than the rest, and the weights make up
for that (SmoothQuant, Xiao et al., 2023).
"""

import itertools
from collections.abc import Iterable

import numpy as np
import onnx
from onnx import helper, numpy_helper

from likewise.core.arrays import Arrays, Floats, Ints
from likewise.core.onnx_runtime import open_session

# Without VNNI, x86 adds two products of an input up to 255 and a weight in 16 bits, which must not saturate.
LARGEST_WEIGHT = 64
SMOOTHING = 0.8  # how much of the channels' differences the weights take over


def measure_steps(network: bytes, texts: Iterable[Ints]) -> Arrays:
    """For each input of a product, its "step" [channels] and the integer that is its "zero"."""
    model = onnx.load_from_string(network)
    weights = _weights(model.graph)
    readers: dict[str, list[Floats]] = {}
    for node in _products(model.graph, weights):
        readers.setdefault(node.input[0], []).append(weights[node.input[1]])
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, readers))
    session = open_session(model.SerializeToString(), 1)
    lows, highs = ({name: np.zeros(len(own[0])) for name, own in readers.items()} for _ in range(2))
    for ids in texts:
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {wanted.name: given[wanted.name][None] for wanted in session.get_inputs()}
        for name, (states,) in zip(readers, session.run(list(readers), inputs), strict=True):
            lows[name] = np.minimum(lows[name], states.min(axis=0))
            highs[name] = np.maximum(highs[name], states.max(axis=0))
    steps: Arrays = {}
    for name, own in readers.items():
        largest = np.abs(np.hstack(own)).max(axis=1)
        shape = (highs[name] - lows[name]) ** SMOOTHING / largest ** (1 - SMOOTHING)
        low, high = (lows[name] / shape).min(), (highs[name] / shape).max()
        steps[f"{name}:step"] = (shape * (high - low) / 255).astype(np.float32)
        steps[f"{name}:zero"] = np.array(round(-255 * low / (high - low)), np.uint8)
    return steps


def quantise(network: bytes, steps: Arrays) -> bytes:
    """It only multiplies, divides and rounds, so every machine gets the same integers."""
    model = onnx.load_from_string(network)
    graph, weights = model.graph, _weights(model.graph)
    nodes: list[onnx.NodeProto] = []
    weights["one"] = np.array(1, np.float32)

    def add(operator: str, inputs: list[str], output: str, domain: str = "") -> None:
        nodes.append(helper.make_node(operator, inputs, [output], domain=domain))

    products = {node.output[0] for node in _products(graph, weights)}
    biases = _biases(graph, products, weights)
    absorbed = {output for _, output in biases.values()}
    for node in graph.node:
        if node.output[0] not in products:
            if node.output[0] not in absorbed:
                nodes.append(node)
            continue
        x, w = node.input
        if f"{x}:zero" not in weights:  # the query, the key and the value share their input
            weights |= {f"{x}:zero": steps[f"{x}:zero"], f"{x}:scale": 1 / steps[f"{x}:step"]}
            # QuantizeLinear can scale by channel itself, but then takes several times as long.
            add("Mul", [x, f"{x}:scale"], f"{x}:scaled")
            add("QuantizeLinear", [f"{x}:scaled", "one", f"{x}:zero"], f"{x}:int8")
        scaled = weights[w] * steps[f"{x}:step"][:, None]
        step = np.abs(scaled).max(axis=0) / LARGEST_WEIGHT
        weights |= {w: np.rint(scaled / step).astype(np.int8), f"{w}:step": step}
        bias, output = biases.get(node.output[0], ("", node.output[0]))
        inputs = [f"{x}:int8", w, "one", f"{w}:step", f"{x}:zero", "", bias]
        add("MatMulIntegerToFloat", inputs, output, "com.microsoft")
    constants = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    quantised = helper.make_graph(nodes, graph.name, graph.input, graph.output, constants)
    operators = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    return bytes(
        helper.make_model(quantised, opset_imports=operators, ir_version=model.ir_version).SerializeToString()
    )


def _weights(graph: onnx.GraphProto) -> Arrays:
    return {one.name: numpy_helper.to_array(one) for one in graph.initializer}


def _products(graph: onnx.GraphProto, weights: Arrays) -> list[onnx.NodeProto]:
    """Those with weights. Attention's products of two activations stay in floating point."""
    return [node for node in graph.node if node.op_type == "MatMul" and node.input[1] in weights]


def _biases(graph: onnx.GraphProto, products: set[str], weights: Arrays) -> dict[str, tuple[str, str]]:
    """By product, the bias that is added to it, and the name of that sum. The product can add it for free."""
    sums = (node for node in graph.node if node.op_type == "Add")
    orders = ((*inputs, node.output[0]) for node in sums for inputs in itertools.permutations(node.input))
    return {
        product: (bias, output) for product, bias, output in orders if product in products and bias in weights
    }
