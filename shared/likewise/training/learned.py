"""What training gives, whatever the network."""

import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from likewise.core.arrays import Arrays, Bools, Floats, Ints
from likewise.data.example import joined
from likewise.model.config import Config
from likewise.training.corpus import Corpus


@dataclass(frozen=True)
class Learned(ABC):
    labels: list[str]
    frames: dict[str, list[str]] | None
    landmarks: Corpus  # as they are stored. Its language has the fine-tuned encoder, if there is one
    config: Config  # with the settings that training chose
    epochs: int
    references: Floats  # [frames or 1, landmarks]
    threshold: float
    dev_accuracy: float | None
    label_threshold: float | None = field(default=None, kw_only=True)  # with several labels

    @abstractmethod
    def networks(self) -> dict[str, bytes]:
        """The ONNX files and the lexicon, by name."""

    @abstractmethod
    def weights(self) -> Arrays: ...

    @abstractmethod
    def _classes(self, corpus: Corpus, allowed: Bools) -> Ints | Bools:
        """[examples] or, with several labels, [examples, labels]."""

    def predict(self, corpus: Corpus) -> list[str]:
        if self.config.fine_tuning or self.config.student:
            corpus = Corpus.quietly(corpus.examples, self.config, self.landmarks.language)
        classes = self._classes(corpus, corpus.allowed(self.labels, self.frames, self.config))
        if self.config.several_labels:
            return [joined(itertools.compress(self.labels, row)) for row in classes]
        return [self.labels[i] for i in classes]
