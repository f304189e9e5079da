"""The network's shape and how it is trained."""

from typing import Literal

from pydantic import Field

from likewise.core.section import Section


class NetworkConfig(Section):
    hidden_layers: int = Field(1, ge=0)
    width: int | None = Field(None, ge=1)  # None: as many units as landmarks
    dropout: float = Field(0.5, ge=0, lt=1)
    input_dropout: float = Field(0.0, ge=0, lt=1)
    l2: float = Field(1e-5, ge=0)
    learning_rate: float = Field(1e-3, gt=0)
    batch_size: int = Field(256, ge=1)
    epochs: int = Field(500, ge=1)
    steps: int | None = Field(None, ge=1)  # no epoch begins after so many batches
    patience: int = Field(50, ge=1)
    stop_on: Literal["accuracy", "loss"] = "accuracy"


class WordVectorConfig(Section):
    """The sparse network's word vectors, which are all that it learns."""

    dimensions: int = Field(64, ge=2, le=256)
    width: int = Field(128, ge=1)  # of the hidden layer
    dropout: float | None = Field(None, ge=0, lt=1)  # None: by the number of examples, as is the next
    sharpness: float | None = Field(None, gt=0, le=40)
    learning_rate: float = Field(2e-3, gt=0, le=1)
    epochs: int = Field(8, ge=1)
    fewest_steps: int = Field(80, ge=1)
    most_steps: int = Field(3_000, ge=1)


class CommandConfig(Section):
    """The network below the kernel in a model of commands."""

    dimensions: int = Field(24, ge=2, le=256)  # of a word's vector
    topic_dimensions: int = Field(48, ge=2, le=256)
    width: int = Field(128, ge=1)
    layers: int = Field(2, ge=1, le=12)
    dropout: float = Field(0.15, ge=0, lt=1)
    learning_rate: float = Field(1.5e-3, gt=0, le=1)
    epochs: int = Field(30, ge=1)
    fewest_steps: int = Field(120, ge=1)
    rivals: int = Field(4, ge=1)  # of each sentence and frame, the candidates that are kept as being none


class NystromConfig(Section):
    """The sparse network's Nyström layer, which works on exp(β (K − 1))."""

    beta: float = Field(5.0, gt=0, le=40)
    ridge: float = Field(0.02, ge=1e-4, le=100)

    @property
    def both(self) -> tuple[float, float]:
        return self.beta, self.ridge
