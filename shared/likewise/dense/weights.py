"""A trained network as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from likewise.core.arrays import Arrays, Floats

Layer: TypeAlias = tuple[Floats, Floats]  # H_t [inputs, units] and b_t [units]
Activations: TypeAlias = tuple[Floats, Floats, Floats]  # a layer's input x, matrix H and pre-activation z


def forward(layers: Sequence[Layer], x: Floats) -> list[Activations]:
    """Eq. 3, keeping what relevance propagation needs of each layer, which the ONNX graph does not give."""
    trace: list[Activations] = []
    for matrix, bias in layers:
        x = np.maximum(trace[-1][2], 0) if trace else x
        trace.append((x, matrix, x @ matrix + bias))
    return trace


@dataclass(frozen=True)
class Weights:
    nystrom: Floats  # H_Ny [landmarks, rank]
    layers: list[Layer]  # the last is H_O and b_O

    def forward(self, c: Floats) -> list[Activations]:
        """Each layer's, from the Nyström layer up."""
        embedding = c @ self.nystrom  # that layer is linear, and has no bias
        return [(c, self.nystrom, embedding), *forward(self.layers, embedding)]

    def logits(self, c: Floats) -> Floats:
        return self.forward(c)[-1][2]

    def in_float64(self) -> Self:
        return self.from_arrays({name: array.astype(np.float64) for name, array in self.to_arrays().items()})

    def to_arrays(self) -> Arrays:
        arrays = {"nystrom": self.nystrom}
        for t, (matrix, bias) in enumerate(self.layers):
            arrays |= {f"matrix.{t}": np.ascontiguousarray(matrix), f"bias.{t}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        depth = sum(name.startswith("matrix.") for name in arrays)
        return cls(arrays["nystrom"], [(arrays[f"matrix.{t}"], arrays[f"bias.{t}"]) for t in range(depth)])
