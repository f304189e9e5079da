"""A labelled example."""

import logging
from dataclasses import dataclass

from likewise.messages import Argument

log = logging.getLogger(__name__)

NAMED_FAULTS = 10


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    place: str  # where it was read, for messages
    argument: Argument | None = None
    fine_label: str | None = None  # for measuring analogies; a class only with the setting `fine_labels`


def warn_of(faults: list[str], outcome: str) -> None:
    """Say how many examples had this `outcome`, and name the first few."""
    if faults:
        named = faults[:NAMED_FAULTS] + ["..."] * (len(faults) > NAMED_FAULTS)
        log.warning("%s: %d\n%s", outcome, len(faults), "\n".join(named))
