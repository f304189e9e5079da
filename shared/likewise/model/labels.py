"""The classes of a role model."""

import numpy as np

from likewise.arrays import Bools
from likewise.data.example import Example
from likewise.messages import Argument
from likewise.model.config import Config


def pair(frame: str, role: str) -> str:
    """The label of a class that is a pair of frame and role."""
    return f"{frame}.{role}"


def class_of(example: Example, config: Config) -> str:
    if example.argument and config.roles == "pairs":
        return pair(example.argument.frame, example.label)
    return example.label


def allowed(
    labels: list[str], frames: dict[str, list[str]] | None, config: Config, argument: Argument | None
) -> Bools:
    """Which labels an argument may get: any pair, or else the roles seen with its frame."""
    if config.roles == "pairs" or not (frames and argument and argument.frame in frames):
        return np.ones(len(labels), bool)
    return np.isin(labels, frames[argument.frame])
