"""What a worker knows of one partition: how far it may commit, and which record it is risking."""

import re
from dataclasses import dataclass, field


@dataclass
class Ledger:
    """Offsets need not be consecutive: transactions and compaction leave gaps."""

    committed: tuple[int, str] | None = None  # the offset and its note, as Kafka has them
    position: int | None = None  # all before it has been fetched
    unanswered: set[int] = field(default_factory=set)
    tries: tuple[int, int] | None = None  # a record's offset, and how often it has been begun alone
    careful: int = 0  # how many more records are to be taken alone
    gaps: list[tuple[int, int]] = field(default_factory=list)  # ranges passed over, which may have expired

    def resume(self, committed: tuple[int, str] | None, careful: int) -> None:
        """The partition was assigned. Another worker may have answered what this one had fetched."""
        self.committed, self.careful = committed, careful
        self.position, note = committed or (None, "")
        self.unanswered = {offset for offset in self.unanswered if offset >= (self.position or 0)}
        tried = re.fullmatch(r"tried (\d+) (\d+)x", note)
        self.tries = (int(tried[1]), int(tried[2])) if tried else None

    def fetched(self, offsets: list[int], position: int) -> None:
        first = offsets[0] if offsets else position
        if self.position is not None and first > self.position:
            self.gaps.append((self.position, first))
        self.unanswered.update(offsets)
        self.position = position

    def begin(self, offset: int) -> int:
        """Count one more try of this record, and return how many there were before."""
        before = self.tries[1] if self.tries and self.tries[0] == offset else 0
        self.tries, self.careful = (offset, before + 1), self.careful - 1
        return before

    def answered(self, offset: int) -> None:
        self.unanswered.discard(offset)
        if self.tries and self.tries[0] <= offset:
            self.tries = None

    @property
    def due(self) -> tuple[int, str] | None:
        """What is to be committed: up to the first record that was fetched and not answered."""
        if self.position is None:
            return None
        state = (
            min([self.position, *self.unanswered]),
            "tried {} {}x".format(*self.tries) if self.tries else "",
        )
        return None if state == self.committed else state

    def take_expired(self, count: int, log_start: int) -> int:
        """How many offsets of the first `count` gaps lie before the partition's oldest record."""
        gaps, self.gaps = self.gaps[:count], self.gaps[count:]
        return sum(max(0, min(end, log_start) - start) for start, end in gaps)
