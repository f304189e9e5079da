"""The stages in their order, with all that the rest of Likewise needs to know about each."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from likewise.core.messages import StageName
from likewise.pipeline.jobs import Classified, Compared, Parsed, Received

Job_co = TypeVar("Job_co", bound=Received, covariant=True)


@dataclass(frozen=True)
class StageSpec(Generic[Job_co]):
    name: StageName
    takes: type[Job_co]
    reads: str  # the role of a topic
    writes: str
    batch_bytes: int  # of records: about a second's work at worst, since the work follows their length
    large_results: bool = False  # they hold kernel values
    multithreaded: bool = False  # it has enough work for several threads
    quotes: bool = False  # it shows landmarks, and so must know the marks of privacy

    @property
    def is_first(self) -> bool:
        """It reads users' records, where the others read Likewise's own."""
        return self.takes is Received


PARSER = StageSpec("parser", Received, "sentences", "parsed", 32_000)
KERNEL = StageSpec("kernel", Parsed, "parsed", "compared", 40_000, large_results=True, multithreaded=True)
INFERENCE = StageSpec("inference", Compared, "compared", "classified", 2_000_000, large_results=True)
EXPLAINER = StageSpec("explainer", Classified, "classified", "explanations", 1_500_000, quotes=True)

STAGES: tuple[StageSpec[Received], ...] = (PARSER, KERNEL, INFERENCE, EXPLAINER)
