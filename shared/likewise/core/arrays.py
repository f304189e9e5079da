"""Array types. Shapes stand beside each argument or field."""

import itertools
from collections.abc import Iterable, Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Arrays: TypeAlias = dict[str, NDArray[Any]]


def unit(vectors: Floats) -> Floats:
    """Rows scaled to unit length, as float32. A zero row, which stands for no vector, stays zero."""
    vectors = vectors.astype(np.float32, copy=False)
    norms = np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None]
    scaled: Floats = vectors / np.where(norms > 0, norms, np.float32(1))
    return scaled


def softmax(logits: Floats) -> Floats:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = exponentials / exponentials.sum(axis=-1, keepdims=True)
    return probabilities


def slices(parts: Iterable[Sized]) -> list[slice]:
    """Where each of the parts lies once they are joined. Several times quicker than `np.split`."""
    ends = itertools.accumulate(map(len, parts), initial=0)
    return [*itertools.starmap(slice, itertools.pairwise(ends))]
