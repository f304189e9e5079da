"""The torch network as ONNX, with the Nyström layer inside."""

import logging
import warnings

import torch

from likewise.training.kda import KDA


def to_onnx(kda: KDA) -> bytes:
    """A graph from `c` [batch, landmarks] to `logits` [batch, classes]."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns of torchvision, which plays no part
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about torch's own internals
        program = torch.onnx.export(
            kda.eval(),
            (torch.zeros(2, len(kda.nystrom)),),
            input_names=["c"],
            output_names=["logits"],
            dynamic_shapes=({0: "batch"},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    proto = program.model_proto
    # The exporter notes stack traces. They would tie the model's id to this machine's paths.
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    return bytes(proto.SerializeToString())
