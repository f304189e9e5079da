"""A labelled example."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from likewise.core.errors import BadExample
from likewise.core.messages import (
    MAX_ID_CHARACTERS,
    MAX_LABEL_CHARACTERS,
    NONE,
    Argument,
    Decision,
    Frame,
    Kind,
    Pairs,
    Request,
)
from likewise.core.payloads import batched, to_payload
from likewise.data.table import SURROGATE
from likewise.privacy.origins import Origin, text_key

log = logging.getLogger(__name__)

NAMED_FAULTS = 10


class Part(NamedTuple):
    """A command's predicate with its frame, or an argument with its frame and role as one label."""

    argument: Argument
    label: str


@dataclass(frozen=True)
class Example:
    text: str
    labels: tuple[str, ...]  # exactly one, unless several are kept. Of a command, its first frame
    place: str  # where it was read, for messages
    argument: Argument | None = None
    fine_label: str | None = None  # for measuring analogies; a class only with the setting `fine_labels`
    id: str | None = None
    quotable: bool = True
    cut: bool = False  # its text is only the beginning of its row's
    parts: tuple[Part, ...] | None = None  # of a command
    request: tuple[str, ...] = ()  # as in an `Origin`
    stored: "Example | None" = None  # what a model may hold of it, once that is worked out
    origins: tuple[Origin, ...] = ()  # of one that is `stored`, or was a landmark
    taught: bool = False  # it is a lesson of an earlier version, and so must be a landmark
    kind: Kind = "example"
    fields: Pairs = ()
    parents: Pairs = ()  # by label

    @property
    def as_stored(self) -> "Example":
        return self.stored or self

    @property
    def as_request(self) -> Request:
        return Request(text=self.text, argument=self.argument, fields=dict(self.fields))

    @property
    def label(self) -> str:
        return joined(self.labels)

    @property
    def identity(self) -> tuple[object, ...]:
        """Stored examples that have the same make one landmark."""
        return (self.text, self.argument, *self.fields)

    @property
    def key(self) -> tuple[str, Argument | None]:
        """Two examples with one key ask the same question."""
        return text_key(self.text), self.argument


def require_storable(example: Example) -> None:
    """Refuse labels and ids that could not be written to a model, or published with each decision."""
    labels = [*example.labels, *(label for _, label in example.parts or ()), example.fine_label or ""]
    labels += [parent for _, parent in example.parents]
    labels += [example.argument.frame] if example.argument else []
    given = ("label", labels, MAX_LABEL_CHARACTERS), ("id", [example.id or ""], MAX_ID_CHARACTERS)
    for kind, values, limit in given:
        if (length := max(map(len, values))) > limit:
            raise BadExample(
                example.place,
                f"its {kind} has {length:,} characters, and the limit is {limit:,}. "
                "Correct the row, or choose another column.",
            )
        if SURROGATE.search("".join(values)):
            raise BadExample(example.place, f"its {kind} holds half of a character. Correct the row.")


def joined(labels: Iterable[str]) -> str:
    """The name of a set of labels."""
    return " + ".join(sorted(labels)) or NONE


def overlap(parts: Iterable[Part]) -> bool:
    """Whether two spans of one frame share a character."""
    spans = sorted(((own.predicate, label.partition(".")[0]), own.span) for own, label in set(parts))
    return any(p == q and later[0] < earlier[1] for (p, earlier), (q, later) in itertools.pairwise(spans))


def pair(frame: str, role: str) -> str:
    """The label of a class that is a pair of frame and role."""
    return f"{frame}.{role}"


def unpair(label: str) -> tuple[str, str]:
    """The frame and the role. A label that is no pair comes second, after an empty frame."""
    frame, _, role = label.rpartition(".")
    return frame, role


def parts_in(decision: Decision) -> list[Part]:
    return [
        Part(own, part.frame if isinstance(part, Frame) else pair(own.frame, part.role))
        for own, part in decision.parts
    ]


def warn_of(faults: Sequence[str], outcome: str) -> None:
    """Say how many examples had this `outcome`, and name the first few."""
    if faults:
        named = [*faults[:NAMED_FAULTS], *["..."] * (len(faults) > NAMED_FAULTS)]
        log.warning("%s: %d\n%s", outcome, len(faults), "\n".join(named))


def list_places(places: Sequence[str], count: int | None = None, most: int = NAMED_FAULTS) -> str:
    """As in "a.csv, line 3, 8, 21". `count` is their number, where `places` are only the first."""
    parts, last = [], None
    for place in places[:most]:
        source, _, number = place.rpartition(" ")
        parts.append(number if source == last else place)
        last = source
    more = (count or len(places)) - len(parts)
    return ", ".join(parts) + (f" and {more:,} more" if more else "")


def as_requests(examples: Iterable[Example]) -> Iterator[list[bytes]]:
    """In batches, as a pipeline takes them."""
    return batched(to_payload(one.as_request) for one in examples)
