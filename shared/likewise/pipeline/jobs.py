"""A request on its way through the stages. Each stage adds what the later ones need."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeAlias

from likewise.core.arrays import Arrays, Floats
from likewise.core.errors import Refusal
from likewise.core.messages import PREDICATE, Argument, ModelRef, Rejection, Request, Source, StageName
from likewise.sparse.network import Vote
from likewise.sparse.payloads import KernelValues, Neighbours
from likewise.text.parse import Parse

# What a payload is: one of Likewise's own requests, a whole record of another system, or the request that was
# made of such a record's named fields.
Form: TypeAlias = Literal["request", "foreign", "extract"]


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

    def narrowed(self, argument: Argument) -> Self:
        """To one candidate of a command. Only a frame can be asked about."""
        about = self.request.about if argument.frame == PREDICATE else None
        request = self.request.model_copy(update={"argument": argument, "about": about})
        return replace(self, request=request, parse=replace(self.parse, argument=argument))

    def compared(self, values: KernelValues | Neighbours, cut: bool) -> "Compared":
        """`cut` says that the encoder did not see all of the text."""
        own: dict[str, Any] = vars(self) | {"truncated": self.truncated or cut, "encoded": {}}
        return Compared(**own, values=values)


@dataclass(frozen=True)
class Compared(Parsed):
    values: KernelValues | Neighbours
    # Of a command, the candidates that may be a frame or an argument. `values` are the first one's.
    parts: tuple[Self, ...] = field(default=(), kw_only=True)

    @property
    def c(self) -> Floats:
        """The kernel values: with every landmark, or with a sparse model's neighbours."""
        return self.values.similarities

    def classified(self, probabilities: Floats, vote: Vote | None = None) -> "Classified":
        own = {one.name: getattr(self, one.name) for one in fields(Compared)}
        return Classified(**own, probabilities=probabilities, vote=vote)


@dataclass(frozen=True)
class Classified(Compared):
    probabilities: Floats  # float32 [classes]
    vote: Vote | None = None  # of a sparse model
