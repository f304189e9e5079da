"""Training examples, parsed and encoded once."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from likewise.data.example import Example, warn_of
from likewise.errors import LikewiseError, Refusal
from likewise.kernels.landmarks import vectors_needed
from likewise.model.config import Config
from likewise.model.labels import class_of
from likewise.progress import Progress
from likewise.syntax.parser import load_parser
from likewise.vectors.encoder import Encoder, encode
from likewise.vectors.instance import Instance


@dataclass(frozen=True)
class Corpus:
    instances: list[Instance]
    labels: list[str]
    fine_labels: list[str | None]  # only kept with the landmarks, for `likewise evaluate`

    @classmethod
    def analyse(cls, examples: Sequence[Example], config: Config, progress: Progress) -> Self:
        """Parse and, unless the encoder is yet to be fine-tuned, encode."""
        if config.needs_arguments and examples[0].argument is None:
            raise LikewiseError("These kernels are for semantic roles, but the examples have no `argument`.")
        if config.fine_tuning and examples[0].argument:
            raise LikewiseError("Fine-tuning is not for semantic roles. Use the preset `accurate`.")
        corpus = cls._parsed(examples, config, progress)
        return corpus if config.fine_tuning else corpus.encoded(config, progress)

    @classmethod
    def unlabelled(cls, texts: Sequence[str], config: Config, encoder: Encoder | None) -> Self:
        quiet = Progress(shown=False)
        return cls._parsed([Example(text, "", "") for text in texts], config, quiet).encoded(
            config, quiet, encoder
        )

    @classmethod
    def _parsed(cls, examples: Sequence[Example], config: Config, progress: Progress) -> Self:
        """Examples that the parser would reject are left out, with a warning."""
        inputs = [(example.text, example.argument) for example in examples]
        outcomes = itertools.chain.from_iterable(progress.map("Parsing", load_parser().parse, inputs))
        corpus, refused = cls([], [], []), []
        for example, parse in zip(examples, outcomes, strict=True):
            if isinstance(parse, Refusal):
                refused.append(f"{example.place}: {parse}")
            else:
                corpus.instances.append(Instance(parse, {}))
                corpus.labels.append(class_of(example, config))
                corpus.fine_labels.append(example.fine_label)
        warn_of(refused, "Examples left out")
        return corpus

    def encoded(self, config: Config, progress: Progress, encoder: Encoder | None = None) -> Self:
        kinds, parses = vectors_needed(config.kernels), [instance.parse for instance in self.instances]
        chunks = progress.map("Encoding", lambda chunk: encode(chunk, kinds, encoder), parses)
        return replace(self, instances=list(itertools.chain.from_iterable(chunks)))

    def subset(self, positions: Iterable[int]) -> Self:
        kept = list(positions)
        return type(self)(*([column[i] for i in kept] for column in vars(self).values()))

    @property
    def texts(self) -> list[str]:
        return [instance.parse.text for instance in self.instances]

    def frames(self) -> dict[str, list[str]] | None:
        """The labels seen with each frame, if the examples are arguments."""
        arguments = (instance.parse.argument for instance in self.instances)
        seen = sorted({(a.frame, label) for a, label in zip(arguments, self.labels, strict=True) if a})
        by_frame = itertools.groupby(seen, key=lambda pair: pair[0])
        return {frame: [label for _, label in pairs] for frame, pairs in by_frame} or None
