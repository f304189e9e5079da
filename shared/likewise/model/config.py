"""A training configuration, and the presets that are instances of it."""

import itertools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from likewise.config import Section
from likewise.data.text import read_text
from likewise.errors import LikewiseError, describe
from likewise.explanation.config import ExplanationConfig
from likewise.kernels.config import KernelConfig, VectorKernelConfig
from likewise.network.config import NetworkConfig

PRESETS = Path(__file__).parent.parent / "presets"
DEFAULT_PRESET = "accurate"


class Config(Section):
    kernels: list[KernelConfig] = Field(min_length=1)
    landmarks: int = Field(500, ge=1)
    selection: Literal["uniform", "stratified"] = "uniform"
    eigenvalue_floor: float = Field(1e-5, gt=0, lt=1)
    dev_share: float = Field(0.1, gt=0, le=0.5)
    refit: bool = False
    roles: Literal["pairs", "by_frame"] = "by_frame"
    network: NetworkConfig = Field(default_factory=NetworkConfig)
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    explanation: ExplanationConfig = Field(default_factory=ExplanationConfig)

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


def read_config(
    preset: str | None = None,
    config: Path | str | Mapping[str, Any] | None = None,
    landmarks: int | None = None,
    roles: bool = False,
) -> Config:
    """A preset, overlaid with `config` and then `landmarks`. With `roles`, the preset's role variant."""
    overlay = dict(config or {}) if config is None or isinstance(config, Mapping) else read_toml(Path(config))
    named = overlay.pop("preset", DEFAULT_PRESET)
    name = preset or str(named)
    known = sorted(path.stem for path in PRESETS.glob("*.toml"))
    if name not in known:
        raise LikewiseError(f"There is no preset {name!r}. Choose one of: {', '.join(known)}.")
    if roles and f"{name}-roles" in known:
        name += "-roles"
    settings = read_toml(PRESETS / f"{name}.toml")
    if isinstance(fixed := overlay.get("network"), dict):  # a value that the user sets is not searched over
        settings["grid"] = {key: value for key, value in settings.get("grid", {}).items() if key not in fixed}
        overlay["network"] = settings.get("network", {}) | fixed
    if isinstance(explanation := overlay.get("explanation"), dict):
        overlay["explanation"] = settings.get("explanation", {}) | explanation
    try:
        return Config.model_validate(
            settings | overlay | ({} if landmarks is None else {"landmarks": landmarks})
        )
    except ValidationError as error:
        raise LikewiseError(f"The configuration is wrong. {describe(error)}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise LikewiseError(f"{path} is not valid TOML: {error}.") from None
