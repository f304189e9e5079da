"""A request on its way through the stages. Each stage adds what the later ones need."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

from likewise.commands.payloads import Candidates, CandidateVotes
from likewise.core.arrays import Arrays
from likewise.core.errors import Refusal
from likewise.core.messages import ModelRef, Rejection, Request, Source, StageName
from likewise.dense.payloads import KernelValues, Scores
from likewise.model.parts import Query, Scored
from likewise.sparse.payloads import Neighbours, Vote
from likewise.text.parse import Parse

# What a payload is: one of Likewise's own requests, a whole record of another system, or the request that was
# made of such a record's named fields.
Form: TypeAlias = Literal["request", "foreign", "extract"]
# Only the parts of its own kind of model look into a payload.
Values: TypeAlias = Neighbours | Candidates | KernelValues
AnyScores: TypeAlias = Vote | CandidateVotes | Scores


@dataclass(frozen=True)
class Received:
    id: str
    payload: bytes | None  # for a rejection at any stage
    source: Source | None
    form: Form | None = field(default=None, kw_only=True)  # None leaves it to the parser's settings

    def reject(self, stage: StageName, refusal: Refusal) -> Rejection:
        return Rejection.of(
            self.payload, id=self.id, stage=stage, code=refusal.code, message=str(refusal), source=self.source
        )


@dataclass(frozen=True)
class Parsed(Received):
    request: Request
    truncated: bool  # the request is not judged by all of the text that was sent
    model: ModelRef
    parse: Parse
    encoded: Arrays = field(default_factory=dict, kw_only=True)  # by a student, for the kernel

    @property
    def query(self) -> Query:
        return Query(self.request, self.parse, self.encoded)

    def compared(self, values: Values, cut: bool) -> "Compared":
        """`cut` says that the encoder did not see all of the text."""
        return Compared(**self._own(truncated=self.truncated or cut), values=values)

    def classified(self, scores: AnyScores) -> "Classified":
        return Classified(**self._own(), scores=scores)

    def _own(self, **changes: Any) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PASSED_ON} | changes


_PASSED_ON = [one.name for one in fields(Parsed) if one.name != "encoded"]


@dataclass(frozen=True)
class Compared(Parsed):
    values: Values


@dataclass(frozen=True)
class Classified(Parsed):
    scores: AnyScores

    @property
    def scored(self) -> Scored[Any]:
        return Scored(self.request, self.parse, self.scores)
