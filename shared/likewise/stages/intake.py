"""From the bytes of a request to the request."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias, TypeGuard

import pydantic_core
from pydantic import ValidationError

from likewise.errors import Refusal, describe
from likewise.messages import MAX_ID_CHARACTERS, MAX_REQUEST_BYTES, Request
from likewise.settings import Settings
from likewise.stages.jobs import Received

BATCH = 256  # requests that one process takes at once

InputFormat: TypeAlias = Literal["auto", "text", "json"]
RequestLike: TypeAlias = str | Mapping[str, Any] | Request


@dataclass(frozen=True)
class Intake:
    """Likewise's own requests, and the records of a topic that has another form."""

    input_format: InputFormat = "auto"
    input_topic: str | None = None
    text_fields: tuple[str, ...] = ("text",)
    id_field: str = "id"
    truncate: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Self:
        fields = tuple(filter(None, map(str.strip, settings.text_fields.split(",")))) or ("text",)
        truncate = settings.long_text == "truncate"
        return cls(settings.input_format, settings.input_topic, fields, settings.id_field, truncate)

    def request_of(self, job: Received) -> Request:
        # Of a larger record, only a part may be wanted.
        if not (self.truncate or self.input_topic or self.text_fields != ("text",)):
            _check_size(len(job.payload or b""))
        fields = self._fields(job)
        if self._is_foreign(job, fields):
            fields = {"text": self._text(fields), "id": self.id_of(job)}
        elif not self.truncate:
            _check_size(len(job.payload or b""))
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
        id = _at(fields, self.id_field) if self._is_foreign(job, fields) else fields.get("id")
        return str(id) if type(id) in (str, int) and len(str(id)) <= MAX_ID_CHARACTERS else None

    def _is_foreign(self, job: Received, fields: dict[str, Any]) -> bool:
        """In somebody else's record, `model` or `style` may mean anything, so only text and id are read."""
        return self._from_input(job) or (self.text_fields != ("text",) and "text" not in fields)

    def _from_input(self, job: Received) -> bool:
        return job.foreign or (job.source is not None and job.source.topic == self.input_topic)

    def _fields(self, job: Received) -> dict[str, Any]:
        fixed = self._from_input(job) or not self.input_topic
        return _fields(job.payload, self.input_format if fixed else "auto")

    def _text(self, fields: dict[str, Any]) -> Any:
        parts = [part for path in self.text_fields if (part := _at(fields, path)) is not None]
        if not parts and fields.keys() == {"text"}:  # the record was plain text
            return fields["text"]
        if not parts or not all(isinstance(part, str) for part in parts):
            raise Refusal("invalid_request", f"The record needs text in {' or '.join(self.text_fields)}.")
        return "\n".join(filter(str.strip, parts))


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise Refusal(
            "request_too_large", f"The request has {size:,} bytes; the limit is {MAX_REQUEST_BYTES:,}."
        )


def _at(fields: Any, path: str) -> Any:
    """The field of that name, or the one that a path such as "ticket.subject" leads to."""
    for step in [path] if path in fields else path.split("."):
        fields = fields.get(step) if isinstance(fields, dict) else None
    return fields


def is_single(texts: object) -> TypeGuard[RequestLike | bytes]:
    return isinstance(texts, str | bytes | Mapping | Request)


def as_many(texts: Any) -> Iterable[RequestLike | bytes]:
    return [texts] if is_single(texts) else texts


def to_payload(request: RequestLike | bytes, **defaults: Any) -> bytes:
    """The value to publish, with `defaults` for the fields that it leaves out.

    A string is always a text, whatever it begins with. Bytes are read as a record's value is.
    """
    defaults = {name: value for name, value in defaults.items() if value is not None}
    fields: Mapping[str, Any]
    if isinstance(request, bytes):
        try:
            if not defaults:
                return request
            fields = _fields(request, "auto")
        except Refusal:
            return request  # the parser will say what is wrong with it
    elif isinstance(request, Request):
        fields = request.model_dump()
    else:
        fields = request if isinstance(request, Mapping) else {"text": request}
    fields = defaults | {name: value for name, value in fields.items() if value is not None}
    text = json.dumps(fields, ensure_ascii=False, default=pydantic_core.to_jsonable_python)
    return text.encode(errors="surrogatepass")


def _fields(payload: bytes | None, input_format: InputFormat) -> dict[str, Any]:
    if payload is None:
        raise Refusal("tombstone", "The record has no value.")
    try:
        text = payload.decode()
    except UnicodeDecodeError as error:
        raise Refusal("invalid_utf8", f"The request is not UTF-8: see byte {error.start}.") from None
    bare = text.lstrip("\ufeff \t\r\n")
    if input_format == "text" or (input_format == "auto" and not bare.startswith("{")):
        return {"text": text}
    try:
        fields = pydantic_core.from_json(bare, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise Refusal("invalid_json", f"The request is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal("invalid_request", 'The request must be a JSON object, such as {"text": "..."}.')
    return fields
