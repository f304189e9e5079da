"""A trained network as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from likewise.arrays import Arrays, Floats


@dataclass(frozen=True)
class Weights:
    nystrom: Floats  # H_Ny [landmarks, rank]
    layers: list[tuple[Floats, Floats]]  # H_t [inputs, units] and b_t [units]; the last is H_O and b_O

    def forward(self, c: Floats) -> list[tuple[Floats, Floats, Floats]]:
        """For each layer from the Nyström layer up: its input x, its matrix H and its pre-activation z."""
        trace: list[tuple[Floats, Floats, Floats]] = [(c, self.nystrom, c @ self.nystrom)]
        for t, (matrix, bias) in enumerate(self.layers):
            x = np.maximum(trace[-1][2], 0) if t else trace[-1][2]  # the Nyström layer is linear
            trace.append((x, matrix, x @ matrix + bias))
        return trace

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
