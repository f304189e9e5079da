"""The kernels and their parameters, as a configuration file names them."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from likewise.core.section import Section

Form: TypeAlias = Literal["grct", "lct", "loct", "cgrct", "clct"]


class TreeKernelConfig(Section):
    kind: Literal["stk", "sstk", "ptk", "sptk", "csptk"]
    weight: float = Field(1.0, gt=0)
    tree: Form = "lct"
    lam: Annotated[float, Field(alias="lambda", gt=0)] = 0.4
    mu: float = Field(0.4, gt=0)
    terminal_factor: float = Field(1.0, gt=0)
    threshold: float = Field(0.01, ge=0, le=1)
    sharpness: int = Field(1, ge=1, le=16)  # σ is raised to this power
    include_leaves: bool = True
    vectors: Literal["static", "contextual"] = "static"
    same_pos: bool = True
    composition: Literal["sum", "product", "dilation"] = "sum"
    smooth_lexical: bool = True

    @property
    def smoothed(self) -> tuple[str, ...]:
        """The types of the nodes that are compared by their vectors."""
        if self.kind == "csptk":
            return ("COMP", "LEX") if self.smooth_lexical else ("COMP",)
        return ("LEX",) if self.kind == "sptk" else ()


class VectorKernelConfig(Section):
    kind: Literal["linear", "rbf"]
    weight: float = Field(1.0, gt=0)
    on: Literal["sentence", "span", "predicate", "frame"] = "sentence"
    gamma: float = Field(1.0, gt=0)


KernelConfig: TypeAlias = Annotated[TreeKernelConfig | VectorKernelConfig, Field(discriminator="kind")]


class FieldConfig(Section):
    """A value beside the text."""

    weight: float | None = Field(None, ge=0)  # where the text's words have 1. None: by the data
    learned: bool = False  # the weight is training's, and not the user's
    edges: tuple[float, ...] = ()  # of a field of numbers: two are as alike as they are on one side of these

    @property
    def width(self) -> int:
        """The number of its features. A field without weight has none."""
        return len(self.edges or [0]) if self.weight else 0

    @property
    def match_weight(self) -> float:
        """That of its own term of the kernel. Most of its effect is on the lexical term."""
        return 0.2 * min(self.weight or 0, 1)


class SimilarityConfig(Section):
    """The sparse network's kernel."""

    trees: float = Field(0.6, gt=0)  # this and the next three are the weights of its terms
    topic: float = Field(0.4, ge=0)
    frame: float = Field(0.0, ge=0)
    lexical: float | None = Field(None, ge=0)  # None: by the data
    lam: Annotated[float, Field(alias="lambda", gt=0)] = 0.4
    mu: float = Field(0.4, gt=0)
    function_words: float = Field(0.5, gt=0, le=1)  # their vectors' length, beside other words'
    shortlist: int = Field(32, ge=5)
    fields: dict[str, FieldConfig] = Field(default_factory=dict)

    @property
    def weights(self) -> list[float]:
        """Of the trees, the topic, the frame and the profile. With the fields' they sum to 1."""
        return [weight / self._total for weight in (self.trees, self.topic, self.frame, self.lexical or 0)]

    @property
    def field_weights(self) -> list[float]:
        """Of a match of each of the fields' features."""
        fields = self.fields.values()
        return [one.match_weight / one.width / self._total for one in fields for _ in range(one.width)]

    @property
    def _total(self) -> float:
        of_fields = sum(one.match_weight for one in self.fields.values())
        return self.trees + self.topic + self.frame + (self.lexical or 0) + of_fields
