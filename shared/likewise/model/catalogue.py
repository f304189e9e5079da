"""The models that a service or a process answers with."""

import os
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from likewise.errors import LikewiseError, Refusal
from likewise.messages import ModelRef
from likewise.model import manifest
from likewise.model.config import read_toml
from likewise.model.folder import Model
from likewise.settings import Settings


class Catalogue:
    def __init__(self, models: Sequence[Model], default: str | None = None) -> None:
        """Without a `default`, the first model answers the requests that name none."""
        self.models = {model.ref.name: model for model in models}
        for model in models:
            if (other := self.models[model.ref.name]) is not model:
                raise LikewiseError(
                    f"{model.folder} and {other.folder} are both named {model.ref.name!r}. "
                    f"Change the name in one's {manifest.FILE}."
                )
        self._default = default or models[0].ref.name
        if self._default not in self.models:
            raise LikewiseError(f"LIKEWISE_DEFAULT_MODEL is {default!r}, but {self._served()}.")

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        paths = [Path(path) for path in settings.models.split(os.pathsep) if path]
        if not paths:
            raise LikewiseError("No model is given. Set LIKEWISE_MODELS to a model folder.")
        overrides = read_explanation(settings.explanation_config)
        models = [Model(folder, overrides) for path in paths for folder in _model_folders(path)]
        return cls(models, settings.default_model)

    def named(self, name: str | None) -> Model:
        if model := self.models.get(name or self._default):
            return model
        raise Refusal("unknown_model", f"There is no model {reprlib.repr(name)}; {self._served()}.")

    def exactly(self, ref: ModelRef) -> Model:
        """The very model that the parser chose for a request."""
        model = self.models.get(ref.name)
        if model is None or model.ref != ref:
            raise Refusal(
                "unknown_model",
                f"The model {ref.name!r} with id {ref.id} is no longer served. Send the request again.",
            )
        return model

    def _served(self) -> str:
        return f"the models are: {', '.join(self.models)}"


def read_explanation(path: Path | None) -> dict[str, Any]:
    """The [explanation] table of a configuration file."""
    table = read_toml(path).get("explanation") if path else {}
    if not isinstance(table, dict):
        raise LikewiseError(f"{path} has no [explanation] table.")
    return table


def _model_folders(path: Path) -> list[Path]:
    """`path` itself, or the models within it. Hidden folders are drafts."""
    within = [] if (path / manifest.FILE).is_file() else sorted(path.glob(f"[!.]*/{manifest.FILE}"))
    return [file.parent for file in within] or [path]
