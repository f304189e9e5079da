"""Torch networks as ONNX."""

import logging
import warnings

import torch

from likewise.training.kda import KDA


def to_onnx(kda: KDA) -> bytes:
    """A graph from `c` [batch, landmarks] to `logits` [batch, classes], the Nyström layer included."""
    return export(kda, torch.zeros(2, len(kda.nystrom)), "c", "logits", {0: "batch"})


def export(
    network: torch.nn.Module, example: torch.Tensor, input: str, output: str, free: dict[int, str]
) -> bytes:
    """`free` names the input's dimensions that may have any size."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns of torchvision, which plays no part
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # about torch's own internals
        program = torch.onnx.export(
            network.eval(),
            (example,),
            input_names=[input],
            output_names=[output],
            dynamic_shapes=(free,),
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
