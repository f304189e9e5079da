"""A training configuration, of either network."""

import itertools
import re
from typing import Any, ClassVar, Literal, Self, TypeAlias

from pydantic import Field, ValidationError, model_validator

from likewise.core.errors import describe
from likewise.core.messages import MAX_COMMAND_TOKENS, MAX_TOKENS, Task
from likewise.core.section import Section
from likewise.kernels.config import FieldConfig, KernelConfig, SimilarityConfig, VectorKernelConfig
from likewise.model.explanation_config import ExplanationConfig
from likewise.model.network_config import CommandConfig, NetworkConfig, NystromConfig, WordVectorConfig
from likewise.text.scope import WHOLE, Scope

NetworkName: TypeAlias = Literal["sparse", "dense"]


class FineTuningConfig(Section):
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    epochs: int = Field(3, ge=0)
    learning_rate: float = Field(1e-4, gt=0)
    batch_size: int = Field(32, ge=1)


class StudentConfig(FineTuningConfig):
    layers: int = Field(2, ge=1)
    width: int | None = Field(None, ge=1)  # feed-forward units of each layer. None: all
    epochs: int = Field(6, ge=1)
    learning_rate: float = Field(4e-4, gt=0)


class MessageConfig(Section):
    """How a sparse model reads a long message."""

    clean: bool = True  # sets aside what the sender did not write, and parses only prose
    parsed_tokens: int = Field(300, ge=20, le=MAX_TOKENS)
    template: list[str] = Field(default_factory=list)  # the keys of lines that many training texts share


class _Common(Section):
    task: Task = "label"
    language: str = Field("en", pattern="^([a-z]{2}|multi)$")
    mask: bool = True
    mask_names: bool = True
    mask_patterns: tuple[str, ...] = ()
    mask_exempt: tuple[str, ...] = ()
    public_examples: bool = False  # only what is taught later is masked
    abstain: float | None = Field(None, ge=0, lt=1)  # None: where the label is more likely wrong than right
    gibberish: int = Field(0, ge=0)
    fine_labels: bool = False
    fine_tuning: FineTuningConfig | None = None
    roles: Literal["pairs", "by_frame"] = "by_frame"
    explanation: ExplanationConfig = Field(default_factory=ExplanationConfig)

    @model_validator(mode="after")
    def _check_masking(self) -> Self:
        if self.mask_patterns and not self.mask:
            raise ValueError("mask_patterns add to the masking, so mask must stay on")
        for pattern in self.mask_patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"mask_patterns: {pattern!r} is not a regular expression: {error}") from None
        return self


class DenseConfig(_Common):
    kernels: list[KernelConfig] = Field(min_length=1)
    landmarks: int = Field(500, ge=1)
    landmark_words: int | None = Field(None, ge=1)
    selection: Literal["uniform", "stratified"] = "uniform"
    eigenvalue_floor: float = Field(1e-5, gt=0, lt=1)
    dev_share: float = Field(0.1, gt=0, le=0.5)
    refit: bool = False
    calibrate: bool = False
    network: NetworkConfig = Field(default_factory=NetworkConfig)
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    kind: ClassVar[NetworkName] = "dense"
    int8: ClassVar = False
    student: ClassVar = None
    parent_column: ClassVar = None
    fields: ClassVar[dict[str, FieldConfig]] = {}
    messages: ClassVar = MessageConfig()  # what it stores is cleaned, though it reads each text whole

    @property
    def scope(self) -> Scope:
        return WHOLE

    @model_validator(mode="after")
    def _check_grid(self) -> Self:
        try:
            if not self.networks():
                raise ValueError("grid: each setting needs at least one value")
        except ValidationError as error:
            raise ValueError(f"grid: {describe(error)}") from None
        return self

    def networks(self) -> list[NetworkConfig]:
        """The network's settings at each point of the grid."""
        points = (
            dict(zip(self.grid, point, strict=True)) for point in itertools.product(*self.grid.values())
        )
        return [NetworkConfig.model_validate(self.network.model_dump() | point) for point in points]

    @property
    def needs_arguments(self) -> bool:
        return any(isinstance(k, VectorKernelConfig) and k.on != "sentence" for k in self.kernels)


class SparseConfig(_Common):
    landmarks: int | None = Field(None, ge=1)  # None: every example that may be quoted
    int8: bool = True  # for the default encoder
    student: StudentConfig | None = None
    similarity: SimilarityConfig = Field(default_factory=SimilarityConfig)
    word_vectors: WordVectorConfig = Field(default_factory=WordVectorConfig)
    nystrom: NystromConfig = Field(default_factory=NystromConfig)
    messages: MessageConfig = MessageConfig()
    parent_column: str | None = None  # where files give a label's group
    commands: CommandConfig = Field(default_factory=CommandConfig)
    kind: ClassVar[NetworkName] = "sparse"
    selection: ClassVar = "stratified"
    landmark_words: ClassVar = None

    @property
    def fields(self) -> dict[str, FieldConfig]:
        return self.similarity.fields

    def with_similarity(self, **settings: Any) -> Self:
        return self.model_copy(update={"similarity": self.similarity.model_copy(update=settings)})

    @property
    def scope(self) -> Scope:
        if self.task == "commands":
            return Scope(tokens=MAX_COMMAND_TOKENS)
        own = self.messages
        return WHOLE if self.task == "roles" else Scope(own.parsed_tokens, own.clean, frozenset(own.template))

    @model_validator(mode="after")
    def _check_tuning(self) -> Self:
        if self.student and self.fine_tuning:
            raise ValueError("a student is fine-tuned already: give its settings under [student]")
        return self

    @property
    def needs_arguments(self) -> bool:
        return self.similarity.frame > 0


Config: TypeAlias = DenseConfig | SparseConfig
CONFIGS: dict[str, type[Config]] = {one.kind: one for one in (SparseConfig, DenseConfig)}
