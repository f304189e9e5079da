"""A labelled example."""

from dataclasses import dataclass

from likewise.messages import Argument


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    place: str  # where it was read, for messages
    argument: Argument | None = None
    fine_label: str | None = None  # never seen by training
