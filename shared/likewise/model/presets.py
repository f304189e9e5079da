"""The presets, and a user's configuration laid over one."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from likewise.core.errors import LikewiseError, describe
from likewise.core.messages import Task
from likewise.core.text_files import TextFile
from likewise.model.config import Config, DenseConfig, SparseConfig
from likewise.model.templates import TRANSLATED

PRESETS = Path(__file__).parent.parent / "presets"
DEFAULT_PRESET, DENSE_PRESET = "sparse", "accurate"
DENSE_KEYS = DenseConfig.model_fields.keys() - SparseConfig.model_fields.keys()
SPARSE_KEYS = SparseConfig.model_fields.keys() - DenseConfig.model_fields.keys()
WHAT = {"label": "one label a text", "labels": "several labels", "roles": "arguments", "commands": "commands"}
TABLES = ("network", "explanation", "fine_tuning", *SPARSE_KEYS)  # overlaid key by key


def read_config(
    preset: str | None = None,
    config: Path | str | Mapping[str, Any] | None = None,
    task: Task | None = None,
    **options: Any,
) -> Config:
    """A preset, overlaid with `config` and then the `options` given. It may have a variant for the `task`."""
    overlay = dict(config or {}) if config is None or isinstance(config, Mapping) else read_toml(Path(config))
    overlay |= {name: value for name, value in {"preset": preset, **options}.items() if value is not None}
    if (clean := overlay.pop("clean", None)) is not None and isinstance(overlay.get("messages", {}), dict):
        overlay["messages"] = overlay.get("messages", {}) | {"clean": clean}
    if (language := overlay.get("language")) in TRANSLATED and isinstance(
        overlay.get("explanation", {}), dict
    ):
        overlay["explanation"] = {"wording": language} | overlay.get("explanation", {})
    name = overlay.setdefault("preset", DEFAULT_PRESET)
    if (variant := f"{name}-{task}") in _presets():
        overlay["preset"] = variant
    dense = "kernels" in _overlaid({"preset": name})
    if foreign := sorted(overlay.keys() & (SPARSE_KEYS if dense else DENSE_KEYS)):
        raise LikewiseError(
            f"The preset {name!r} has no setting {foreign[0]!r}, which belongs to the "
            f"{'sparse' if dense else 'dense'} network. Remove it, or use the preset "
            f"{DEFAULT_PRESET if dense else DENSE_PRESET!r}."
        )
    if dense and "landmarks" in overlay:
        overlay.setdefault("landmark_words", None)  # a number that the user asks for is not cut down
    fields = _overlaid(overlay)
    if task and fields.setdefault("task", task) != task:
        raise LikewiseError(f"The preset {name!r} is for {fields['task']}, but the data has {WHAT[task]}.")
    if dense and fields.get("task") in ("labels", "commands"):
        raise LikewiseError(
            f"Only the sparse network learns {WHAT[fields['task']]}. Use the preset 'sparse'."
        )
    try:
        return (DenseConfig if dense else SparseConfig).model_validate(fields)
    except ValidationError as error:
        raise LikewiseError(f"The configuration is wrong. {describe(error)}.") from None


def _overlaid(overlay: dict[str, Any]) -> dict[str, Any]:
    """`overlay` on the preset that it names, which may name another."""
    if "preset" not in overlay:
        return overlay
    if (name := overlay.pop("preset")) not in _presets():
        raise LikewiseError(f"There is no preset {name!r}. Choose one of: {', '.join(_presets())}.")
    base = _overlaid(read_toml(PRESETS / f"{name}.toml"))
    if isinstance(fixed := overlay.get("network"), dict):  # a value that the user sets is not searched over
        base["grid"] = {key: values for key, values in base.get("grid", {}).items() if key not in fixed}
    for table in TABLES:
        if isinstance(overlay.get(table), dict):
            overlay[table] = base.get(table, {}) | overlay[table]
    return base | overlay


def _presets() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.toml"))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(TextFile(path).read())
    except tomllib.TOMLDecodeError as error:
        raise LikewiseError(f"{path} is not valid TOML: {error}.") from None
