"""The user's say in how a file is read."""

import codecs
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from likewise.core.errors import LikewiseError, describe
from likewise.core.section import Section
from likewise.data.formats import ending, huric, open_table
from likewise.data.header import Layout
from likewise.data.table import Table


class Reading(Section):
    text_column: tuple[str, ...] = ()  # several are joined, a line each
    label_column: str | None = None
    parent_column: str | None = None
    field_column: tuple[str, ...] = ()
    # Those that a model was trained with. Unlike the named ones, a file may lack them.
    known_parent: str | None = None
    known_fields: tuple[str, ...] = ()
    none_label: str | None = None
    id_column: str | None = None
    quotable_column: str | None = None
    private_column: str | None = None
    header_row: int | None = Field(None, ge=0)
    sheet: str | None = None
    records: str | None = None
    encoding: str | None = None
    incomplete: Literal["skip", "stop"] | None = None
    several_labels: Literal["skip", "first", "each", "whole", "keep", "stop"] = "skip"
    task: Literal["commands"] | None = None

    @field_validator("text_column", "field_column", mode="before")
    @classmethod
    def _one_or_more(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value or ()

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "a".encode(name)  # unlike a lookup, this refuses codecs that are not for text, such as "zip"
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not a known encoding, such as utf-8, cp1252 or gbk") from None
        return codecs.lookup(name).name

    @classmethod
    def of(cls, **options: Any) -> "Reading":
        try:
            return cls(**options)
        except ValidationError as error:
            raise LikewiseError(f"An option for reading files is not valid: {describe(error)}.") from None

    @property
    def keeps_blanks(self) -> bool:
        """Whether a row without a label is a text to which none applies."""
        return self.several_labels == "keep" and self.incomplete is None

    @property
    def named_columns(self) -> list[str]:
        others = (self.label_column, self.id_column, self.quotable_column, self.private_column)
        return [*self.text_column, *self.field_column, *filter(None, (*others, self.parent_column))]

    @property
    def fields(self) -> list[str]:
        return list(dict.fromkeys((*self.field_column, *self.known_fields)))

    def open(self, path: Path) -> Table:
        if self.task == "commands" and (path.is_dir() or (path.is_file() and ending(path) == ".hrc")):
            return huric.read_commands(path)
        return open_table(
            path, Layout(self.named_columns, self.header_row, self.sheet, self.encoding, self.records)
        )
