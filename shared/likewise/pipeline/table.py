"""The stages in their order, with all that the rest of Likewise needs to know about each."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from likewise.core.messages import StageName
from likewise.pipeline.jobs import Classified, Compared, Parsed, Received

Job_co = TypeVar("Job_co", bound=Received, covariant=True)


@dataclass(frozen=True)
class WorkerSpec:
    """A service that reads a topic in a consumer group."""

    name: str
    reads: str  # the role of a topic
    writes: str
    batch_bytes: int  # of records: about a second's work at worst, since the work follows their length
    rejects: str = "rejected"
    large_results: bool = False  # they hold kernel values
    quotes: bool = False  # it shows landmarks, and so must know the marks of privacy

    @property
    def is_first(self) -> bool:
        """It reads users' records, where the others read Likewise's own."""
        return self.reads == "sentences"


@dataclass(frozen=True)
class StageSpec(WorkerSpec, Generic[Job_co]):
    name: StageName
    takes: type[Job_co] = field(kw_only=True)
    multithreaded: bool = False  # it has enough work for several threads


PARSER = StageSpec("parser", "sentences", "parsed", 32_000, takes=Received)
KERNEL = StageSpec(
    "kernel", "parsed", "compared", 40_000, takes=Parsed, large_results=True, multithreaded=True
)
INFERENCE = StageSpec("inference", "compared", "classified", 2_000_000, takes=Compared, large_results=True)
EXPLAINER = StageSpec("explainer", "classified", "explanations", 1_500_000, takes=Classified, quotes=True)

STAGES: tuple[StageSpec[Received], ...] = (PARSER, KERNEL, INFERENCE, EXPLAINER)
