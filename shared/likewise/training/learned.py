"""What training gives, whatever the network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from likewise.core.arrays import Arrays, Floats
from likewise.model.calibration import Calibration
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
    dev_accuracy: float | None
    threshold: float = field(default=0, kw_only=True)  # of the support, without a calibration
    calibration: Calibration | None = field(default=None, kw_only=True)
    label_threshold: float = field(default=0, kw_only=True)  # with several labels

    @abstractmethod
    def networks(self) -> dict[str, bytes]:
        """The ONNX files and the lexicon, by name."""

    @abstractmethod
    def weights(self) -> Arrays: ...
