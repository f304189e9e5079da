"""Training examples, parsed and encoded once."""

import itertools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from likewise.data.example import Example
from likewise.errors import LikewiseError, Refusal
from likewise.kernels.landmarks import vectors_needed
from likewise.model.config import Config
from likewise.model.labels import class_of
from likewise.progress import Progress
from likewise.syntax.parser import load_parser
from likewise.vectors.encoder import encode
from likewise.vectors.instance import Instance

log = logging.getLogger(__name__)

NAMED_REFUSALS = 10


@dataclass(frozen=True)
class Corpus:
    instances: list[Instance]
    labels: list[str]

    @classmethod
    def analyse(cls, examples: Sequence[Example], config: Config, progress: Progress) -> Self:
        """Examples that the parser would reject are left out, with a warning."""
        if config.needs_arguments and examples[0].argument is None:
            raise LikewiseError("These kernels are for semantic roles, but the examples have no `argument`.")
        inputs = [(example.text, example.argument) for example in examples]
        outcomes = itertools.chain.from_iterable(progress.map("Parsing", load_parser().parse, inputs))
        parses, labels, refused = [], [], []
        for example, parse in zip(examples, outcomes, strict=True):
            if isinstance(parse, Refusal):
                refused.append(f"{example.place}: {parse}")
            else:
                parses.append(parse)
                labels.append(class_of(example, config))
        if refused:
            named = "\n".join(refused[:NAMED_REFUSALS] + ["..."] * (len(refused) > NAMED_REFUSALS))
            log.warning("Left out %d of %d examples:\n%s", len(refused), len(examples), named)
        kinds = vectors_needed(config.kernels)
        chunks = progress.map("Encoding", lambda chunk: encode(chunk, kinds), parses)
        return cls(list(itertools.chain.from_iterable(chunks)), labels)

    def subset(self, positions: Iterable[int]) -> Self:
        positions = list(positions)
        return type(self)([self.instances[i] for i in positions], [self.labels[i] for i in positions])

    @property
    def texts(self) -> list[str]:
        return [instance.parse.text for instance in self.instances]

    def frames(self) -> dict[str, list[str]] | None:
        """The labels seen with each frame, if the examples are arguments."""
        arguments = (instance.parse.argument for instance in self.instances)
        seen = sorted({(a.frame, label) for a, label in zip(arguments, self.labels, strict=True) if a})
        by_frame = itertools.groupby(seen, key=lambda pair: pair[0])
        return {frame: [label for _, label in pairs] for frame, pairs in by_frame} or None
