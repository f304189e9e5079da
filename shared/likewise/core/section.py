"""The base of every section of a configuration file."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )


def unsaid(default: object, **checks: Any) -> Any:
    """A field that is not written at its default, so that a model from before it keeps its id."""
    return Field(default, exclude_if=lambda value: value == default, **checks)
