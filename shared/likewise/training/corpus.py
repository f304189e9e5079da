"""Training examples, parsed and encoded once."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import msgpack
import numpy as np
import safetensors.numpy

from likewise.core.arrays import Bools, Ints
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.progress import Progress
from likewise.core.settings import Settings
from likewise.data.example import Example, warn_of
from likewise.dense.kernel import vectors_needed
from likewise.model.config import Config, DenseConfig
from likewise.model.labels import allowed, class_of, label_matrix, labels_of
from likewise.model.redaction import for_training
from likewise.model.selection import cut_to_fit
from likewise.sparse.network import ENCODED
from likewise.text.instance import Instance
from likewise.text.language import Language
from likewise.text.parse import Parse, Word
from likewise.text.pieces import MOST_PIECES
from likewise.training.cache import Cache, entries_of, keys_of
from likewise.training.fine_tuning import fine_tune
from likewise.training.student import teach_student


@dataclass(frozen=True)
class Corpus:
    language: Language  # that it is analysed with
    cache: Cache
    examples: list[Example] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # the examples' classes
    pile: Sequence[Instance] = ()  # texts without labels

    @classmethod
    def analyse(
        cls,
        examples: Sequence[Example],
        config: Config,
        settings: Settings,
        progress: Progress,
        language: Language | None = None,
    ) -> Self:
        """Parse and, unless the encoder is yet to be fine-tuned, encode."""
        if config.needs_arguments and examples[0].argument is None:
            raise LikewiseError("These kernels are for semantic roles, but the examples have no `argument`.")
        if (config.fine_tuning or config.student) and examples[0].argument:
            raise LikewiseError(
                "Fine-tuning is not for semantic roles. Use a preset without [fine_tuning] or [student]."
            )
        language = language or Language.default(
            settings.encoder_dir, settings.cores, config.int8, config.language
        )
        empty = cls(replace(language, scope=config.scope), Cache(settings))
        examples = examples if examples[0].stored else for_training(examples, config)
        corpus = empty.parsed(examples, config, progress)
        return corpus if config.fine_tuning else corpus.encoded(config, progress)

    def alike(self, examples: Sequence[Example], config: Config) -> Self:
        """Other examples, analysed in the same way."""
        quiet = Progress(shown=False)
        return self.parsed(examples, config, quiet).encoded(config, quiet)

    def parsed(self, examples: Sequence[Example], config: Config, progress: Progress) -> Self:
        """Other examples, parsed in the same way. Those too long are cut, and others that fail left out."""
        corpus, refused, language = self.subset([]), [], self.language
        examples = cut_to_fit(examples, language)
        chunks = progress.map("Parsing", lambda chunk: _parses(chunk, language, self.cache), examples)
        for example, parse in zip(examples, itertools.chain.from_iterable(chunks), strict=True):
            if isinstance(parse, Refusal):
                refused.append(f"{example.place}: {parse}")
            else:
                corpus.examples.append(example)
                corpus.instances.append(Instance(parse, {}))
                corpus.labels.append(class_of(example, config))
        warn_of(refused, "Examples left out")
        return corpus

    def encoded(self, config: Config, progress: Progress) -> Self:
        """No later run will have the same fine-tuned encoder, so the vectors of one are not cached."""
        kinds = _kinds(config)

        def work(positions: Sequence[int]) -> list[Instance]:
            part = self.subset(positions)
            parses = [instance.parse for instance in part.instances]
            cached = kinds and not (config.fine_tuning or self.language.head)
            return _encoded(part, kinds) if cached else self.language.encode(parses, kinds)

        chunks = progress.map("Encoding", work, range(len(self.labels)))
        return replace(self, instances=list(itertools.chain.from_iterable(chunks)))

    def fine_tuned(
        self, train: list[int], config: Config, seed: int, progress: Progress, threads: int
    ) -> Self:
        """Encoded by an encoder that is tuned on the examples at these positions."""
        seen = self.subset(train)
        classes = seen.classes(sorted(set(seen.labels)))
        if config.student:
            student = teach_student(seen.instances, classes, config.student, seed, progress, threads)
            # Landmarks must have the trees that the same texts will get as requests.
            taught = replace(self, language=self.language.with_encoder(*student))
            return taught.parsed(self.examples, config, progress).encoded(config, progress)
        assert config.fine_tuning
        encoder = fine_tune(seen.texts, classes, config.fine_tuning, seed, progress, threads)
        return replace(self, language=self.language.with_encoder(encoder)).encoded(config, progress)

    def as_stored(self, config: Config) -> Self:
        """Parsed again where a text was cleaned or masked, so that no tree or vector holds what is gone."""
        stored = replace(self, examples=[one.as_stored for one in self.examples], instances=[*self.instances])
        changed = [i for i, one in enumerate(self.examples) if one.as_stored.text != one.text]
        again = self.alike(stored.subset(changed).examples, config)
        if len(again.labels) < len(changed):
            raise LikewiseError("An example cannot be parsed once it is masked. Edit or remove it.")
        for i, example, instance in zip(changed, again.examples, again.instances, strict=True):
            stored.examples[i], stored.instances[i] = example, instance
        return stored

    def subset(self, positions: Iterable[int]) -> Self:
        kept = list(positions)
        return replace(
            self,
            examples=[self.examples[i] for i in kept],
            instances=[self.instances[i] for i in kept],
            labels=[self.labels[i] for i in kept],
        )

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            examples=self.examples + other.examples,
            instances=self.instances + other.instances,
            labels=self.labels + other.labels,
        )

    @property
    def texts(self) -> list[str]:
        return [example.text for example in self.examples]

    def all_labels(self, config: Config) -> list[str]:
        return sorted({label for example in self.examples for label in labels_of(example, config)})

    def label_matrix(self, labels: list[str], config: Config) -> Bools:
        """[examples, labels]"""
        return label_matrix([labels_of(example, config) for example in self.examples], labels)

    def classes(self, labels: list[str]) -> Ints:
        """[examples]: the position of each one's label among these sorted ones."""
        return np.searchsorted(np.array(labels, object), np.array(self.labels, object))

    def allowed(self, labels: list[str], frames: dict[str, list[str]] | None, config: Config) -> Bools:
        """[examples, labels]"""
        return np.stack([allowed(labels, frames, config, example.argument) for example in self.examples])

    def by_frame(self) -> list[Bools]:
        """Which examples each frame has, in order. Examples that are not arguments are all one group.

        What is usual is taken by frame, or an argument would seem unusually like every landmark of its own.
        """
        frames = np.array([one.argument.frame if one.argument else "" for one in self.examples])
        return [frames == frame for frame in sorted(set(frames))]

    def frames(self) -> dict[str, list[str]] | None:
        """The labels seen with each frame, if the examples are arguments."""
        arguments = (example.argument for example in self.examples)
        seen = sorted({(a.frame, label) for a, label in zip(arguments, self.labels, strict=True) if a})
        by_frame = itertools.groupby(seen, key=lambda pair: pair[0])
        return {frame: [label for _, label in pairs] for frame, pairs in by_frame} or None


def _kinds(config: Config) -> set[str]:
    """The kinds of vectors that the encoder is to give."""
    return vectors_needed(config.kernels) if isinstance(config, DenseConfig) else set(ENCODED)


def _parses(examples: Sequence[Example], language: Language, cache: Cache) -> list[Parse | Refusal]:
    if language.head:  # no later run will have the same one
        return language.parser.parse(
            [(example.text, example.argument) for example in examples], language.scope
        )
    kept = cache.get(keys_of(language.reading, examples))
    new, parses = [example for example, words in zip(examples, kept, strict=True) if not words], []
    if new:
        parses = language.parser.parse([(example.text, example.argument) for example in new], language.scope)
        pairs = zip(new, parses, strict=True)
        whole = ((example, one) for example, one in pairs if isinstance(one, Parse) and not one.excerpt)
        cache.put(
            entries_of(language.reading, ((example, msgpack.packb(one.words)) for example, one in whole))
        )
    fresh = iter(parses)
    return [
        Parse(e.text, tuple(map(Word._make, msgpack.unpackb(words))), e.argument) if words else next(fresh)
        for e, words in zip(examples, kept, strict=True)
    ]


def _encoded(corpus: Corpus, kinds: set[str]) -> list[Instance]:
    language, cache = corpus.language, corpus.cache
    kind = repr((language.reading, language.encoder.checksums, MOST_PIECES, sorted(kinds)))
    kept = cache.get(keys_of(kind, corpus.examples))
    new = corpus.subset(i for i, vectors in enumerate(kept) if not vectors)
    instances = language.encode([instance.parse for instance in new.instances], kinds)
    saved = (safetensors.numpy.save(one.vectors) for one in instances)
    cache.put(entries_of(kind, zip(new.examples, saved, strict=True)))
    fresh = iter(instances)
    return [
        Instance(instance.parse, safetensors.numpy.load(vectors)) if vectors else next(fresh)
        for instance, vectors in zip(corpus.instances, kept, strict=True)
    ]
