"""From the bytes of a request to the request."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, Self
from uuid import UUID

import pydantic_core
from pydantic import JsonValue, ValidationError

from likewise.core.errors import Refusal, describe
from likewise.core.messages import MAX_ID_CHARACTERS, MAX_REQUEST_BYTES, Request, meta_fault
from likewise.core.payloads import InputFormat, is_framed, read_payload
from likewise.core.settings import Settings
from likewise.stages.jobs import Received

OWN_FIELDS = set(Request.model_fields)


class Schemas(Protocol):
    """A registry, for the values in Confluent's framing."""

    def fetch(self, payload: bytes) -> None: ...

    def read(self, payload: bytes) -> str | dict[str, Any]: ...


@dataclass(frozen=True)
class Intake:
    """Likewise's own requests, and the records of a topic that has another form."""

    input_format: InputFormat = "auto"
    input_topic: str | None = None
    text_fields: tuple[str, ...] = ()  # as the user named them
    id_field: str = "id"
    truncate: bool = False
    schemas: Schemas | None = None

    @classmethod
    def of(cls, settings: Settings, schemas: Schemas | None = None) -> Self:
        fields = tuple(filter(None, map(str.strip, settings.text_fields.split(","))))
        fields = fields if "text_fields" in settings.model_fields_set else ()
        truncate = settings.long_text == "truncate"
        return cls(settings.input_format, settings.input_topic, fields, settings.id_field, truncate, schemas)

    def wait_for_schema(self, job: Received) -> None:
        if self.schemas and job.payload and is_framed(job.payload):
            self.schemas.fetch(job.payload)

    def request_of(self, job: Received) -> Request:
        # Of a larger record, only a part may be wanted.
        if not (self.truncate or self.input_topic or self._other_fields):
            _check_size(len(job.payload or b""))
        fields = self._fields(job)
        if self._is_foreign(job, fields):
            fields = {"text": self._text(fields), "id": self.id_of(job)}
        elif not self.truncate:
            _check_size(len(job.payload or b""))
        if fault := meta_fault(fields.get("meta")):
            raise Refusal("invalid_request", f"The request is not valid. {fault}")
        try:
            return Request.model_validate(fields)
        except ValidationError as error:
            raise Refusal("invalid_request", f"The request is not valid. {describe(error)[:500]}.") from None

    def id_of(self, job: Received) -> str | None:
        """Also of a request that is invalid otherwise, so that its sender recognises the rejection."""
        try:
            fields = self._fields(job)
        except Refusal:
            return None
        id: object = _at(fields, self.id_field) if self._is_foreign(job, fields) else fields.get("id")
        id = UUID(bytes=id) if isinstance(id, bytes) and len(id) == 16 else id  # as Avro may hold one
        return str(id) if type(id) in (str, int, UUID) and len(str(id)) <= MAX_ID_CHARACTERS else None

    def _is_foreign(self, job: Received, fields: dict[str, JsonValue]) -> bool:
        """In somebody else's record, `model` or `style` may mean anything, so only text and id are read."""
        if self._from_input(job) or (self._other_fields and "text" not in fields):
            return True
        return not self.input_topic and any(
            {path, path.partition(".")[0]} & (fields.keys() - OWN_FIELDS) or _at(fields, path)
            for path in self._other_fields
        )

    @property
    def _other_fields(self) -> list[str]:
        return [path for path in self.text_fields if path != "text"]

    def _from_input(self, job: Received) -> bool:
        return job.foreign or (job.source is not None and job.source.topic == self.input_topic)

    def _fields(self, job: Received) -> dict[str, JsonValue]:
        fixed = self._from_input(job) or not self.input_topic
        if self.schemas and job.payload and is_framed(job.payload):
            content = self.schemas.read(job.payload)
        else:
            content = read_payload(job.payload, self.input_format if fixed else "auto")
        if isinstance(content, dict):
            return content
        if not (fixed and self.text_fields and (self._other_fields or self._from_input(job))):
            return {"text": content}
        if _is_record(content, self.text_fields):  # judged whole, it would carry all its fields along
            raise Refusal("invalid_request", "LIKEWISE_TEXT_FIELDS needs a record that is a JSON object.")
        return {self.text_fields[0]: content}

    def _text(self, fields: dict[str, JsonValue]) -> str:
        paths = self.text_fields or ("text",)
        parts = [part for path in paths if (part := _at(fields, path)) is not None]
        texts = [part for part in parts if isinstance(part, str)]
        if not parts or texts != parts:
            raise Refusal("invalid_request", f"The record needs text in {' or '.join(paths)}.")
        return "\n".join(filter(str.strip, texts))


def _is_record(text: str, paths: Iterable[str]) -> bool:
    """Whether a text looks like fields in some form: binary, XML, pairs of name and value, or JSON."""
    names = "|".join(re.escape(path.rpartition(".")[2]) for path in paths)
    if re.search(
        rf"""[\0-\x08\x0e-\x1f]|<(?:{names})>|\b(?:{names})(?:\\?["']\s*:|=)|^(?:{names}):""", text, re.M
    ):
        return True
    try:
        return isinstance(pydantic_core.from_json(text.lstrip("\ufeff"), cache_strings=False), list | dict)
    except ValueError:
        return text.lstrip().startswith("<?xml")


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise Refusal("request_too_large", f"The request exceeds the limit of {MAX_REQUEST_BYTES:,} bytes.")


def _at(fields: dict[str, JsonValue], path: str) -> JsonValue:
    """The field of that name, or the one that a path such as "ticket.subject" leads to."""
    value: JsonValue = fields
    for step in [path] if path in fields else path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value
