"""The texts on which two models decide differently."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import tee
from typing import NamedTuple

from likewise.core.messages import Argument, Rejection, Result
from likewise.core.payloads import batched
from likewise.core.settings import Settings
from likewise.data.example import joined
from likewise.data.requests import RequestTable
from likewise.model.folder import Model
from likewise.model.quotes import quotes_of
from likewise.pipeline.pipeline import Pipeline
from likewise.privacy.marks import Private


class Change(NamedTuple):
    place: str  # of the text in its file
    before: Result
    after: Result
    quotable: bool  # the text, and all that the two results cite

    @property
    def move(self) -> str:
        return f"{outcome(self.before)} -> {outcome(self.after)}"


@dataclass
class Comparison:
    """Its counts grow as `changes` is read."""

    old: Model
    new: Model
    settings: Settings
    total: int = 0
    rejected_by_both: int = 0
    moves: Counter[str] = field(default_factory=Counter)

    def changes(self, requests: RequestTable | Iterable[list[bytes]]) -> Iterator[Change]:
        """`requests` is a table, or batches of a file's lines."""
        table = requests if isinstance(requests, RequestTable) else None
        first, second = tee(
            batched(map(requests.payload, requests)) if isinstance(requests, RequestTable) else requests
        )
        rows, private = iter(table or ()), table.private() if table else Private()
        old, new = (quotes_of(model).marked(private) if private else set() for model in (self.old, self.new))
        for before, after in zip(
            Pipeline(self.old, self.settings).explain(first),
            Pipeline(self.new, self.settings).explain(second),
            strict=True,
        ):
            self.total, row = self.total + 1, next(rows, None)
            self.rejected_by_both += isinstance(before, Rejection) and isinstance(after, Rejection)
            if (outcome(before), _spans(before)) != (outcome(after), _spans(after)):
                texts = [table.columns.text_of(row)] if table and row else []
                quotable = not (
                    any(text in private for text in texts) or old & _cited(before) or new & _cited(after)
                )
                change = Change(row.place if row else f"line {self.total}", before, after, quotable)
                self.moves[change.move] += 1
                yield change


def outcome(result: Result) -> str:
    if isinstance(result, Rejection):
        return f"rejected ({result.code})"
    frames = (f"{one.frame}({', '.join(own.role for own in one.arguments)})" for one in result.frames)
    group = f" (routed as {result.parent.label})" if result.parent and result.is_routed_by_parent else ""
    return (" ".join(frames) or joined(result.labels)) + " (not sure)" * result.abstained + group


def _spans(result: Result) -> list[Argument]:
    return [] if isinstance(result, Rejection) else [own for own, _ in result.parts]


def _cited(result: Result) -> set[int]:
    if isinstance(result, Rejection):
        return set()
    return {one.landmark for one in result.citations}
