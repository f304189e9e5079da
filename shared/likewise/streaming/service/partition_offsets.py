"""What a worker knows of one partition: how far it may commit, and which record it is risking."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple, Self


class Commit(NamedTuple):
    """A group's place in a partition. Kafka keeps all but the offset as the commit's metadata."""

    offset: int
    topic_id: str | None = None  # an offset means nothing in a later topic of the same name
    tries: tuple[int, int] | None = None  # a record's offset, and how often it has been begun alone

    @classmethod
    def read(cls, offset: int, metadata: str) -> Self:
        topic, tried = re.search(r"\bin (\S+/\S+)", metadata), re.match(r"tried (\d+) (\d+)x", metadata)
        return cls(offset, topic[1] if topic else None, (int(tried[1]), int(tried[2])) if tried else None)

    @property
    def metadata(self) -> str:
        parts = (
            "tried {} {}x".format(*self.tries) if self.tries else "",
            self.topic_id and f"in {self.topic_id}",
        )
        return " ".join(filter(None, parts))

    def holds_in(self, topic_id: str | None) -> bool:
        """A commit from another cluster was brought along on purpose, as MirrorMaker does."""
        if not (self.topic_id and topic_id):
            return True
        return self.topic_id == topic_id or self.topic_id.split("/")[0] != topic_id.split("/")[0]


@dataclass
class PartitionOffsets:
    """Offsets need not be consecutive: transactions and compaction leave gaps."""

    topic_id: str | None = None
    committed: Commit | None = None  # as Kafka has it
    position: int | None = None  # all before it has been fetched
    unanswered: set[int] = field(default_factory=set)
    tries: tuple[int, int] | None = None
    careful: int = 0  # how many more records are to be taken alone
    gaps: list[tuple[int, int]] = field(default_factory=list)  # ranges passed over, which may have expired

    def resume(self, start: Commit | None) -> None:
        """The partition is read again from `start`, or from its beginning."""
        self.committed, self.unanswered = None, set()
        self.position, self.tries = (start.offset, start.tries) if start else (None, None)

    def fetched(self, offsets: list[int], position: int) -> None:
        first = offsets[0] if offsets else position
        if self.position is not None and first > self.position:
            self.gaps.append((self.position, first))
        self.unanswered.update(offsets)
        self.position = position

    def tries_of(self, offset: int) -> int:
        return self.tries[1] if self.tries and self.tries[0] == offset else 0

    def begin(self, offset: int) -> int:
        """Count one more try of this record, and return how many there were before."""
        before = self.tries_of(offset)
        self.tries, self.careful = (offset, before + 1), self.careful - 1
        return before

    def withdraw(self, offset: int) -> None:
        """Undo `begin`."""
        if tries := self.tries_of(offset):
            self.tries, self.careful = (offset, tries - 1) if tries > 1 else None, self.careful + 1

    def acknowledge(self, offset: int) -> None:
        self.unanswered.discard(offset)
        if self.tries and self.tries[0] <= offset:
            self.tries = None

    @property
    def due(self) -> Commit | None:
        """What is to be committed: up to the first record that was fetched and not answered."""
        if self.position is None:
            return None
        commit = Commit(min([self.position, *self.unanswered]), self.topic_id, self.tries)
        return None if commit == self.committed else commit

    def take_expired(self, count: int, log_start: int) -> int:
        """How many offsets of the first `count` gaps lie before the partition's oldest record."""
        gaps, self.gaps = self.gaps[:count], self.gaps[count:]
        return sum(max(0, min(end, log_start) - start) for start, end in gaps)
