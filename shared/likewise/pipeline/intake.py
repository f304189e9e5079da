"""From the bytes of a record to a request. Of another system's record, only the named fields are taken."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self
from uuid import UUID

from pydantic import JsonValue, ValidationError

from likewise.core.errors import LikewiseError, Refusal, describe
from likewise.core.messages import (
    MAX_ID_CHARACTERS,
    MAX_MAIL_BYTES,
    MAX_REQUEST_BYTES,
    Rejection,
    Request,
    nesting_fault,
)
from likewise.core.payloads import InputFormat, is_framed, read_payload, to_payload
from likewise.core.settings import Settings
from likewise.data.fields import values_of
from likewise.pipeline.jobs import Received
from likewise.text.cleaning.message import as_read

TEXT_FIELDS = ("text",)
NOT_AN_OBJECT = (
    "The record is not a valid JSON object, so it has no fields to read. "
    "If each record is nothing but a text, set LIKEWISE_INPUT_FORMAT=text and no LIKEWISE_TEXT_FIELDS."
)


class Schemas(Protocol):
    """A registry, for the values in Confluent's framing."""

    def wait(self) -> None: ...

    def read(self, payload: bytes, topic: str | None = None) -> str | dict[str, Any]: ...


@dataclass(frozen=True)
class Intake:
    """Reads Likewise's own requests, and foreign records, which are those of another system.

    Which of the two a record is follows from its topic, its headers and the settings, never from its value.
    """

    input_format: InputFormat = "auto"
    input_topic: str | None = None
    text_fields: tuple[str, ...] = TEXT_FIELDS
    id_field: str = "id"
    truncate: bool = False
    schemas: Schemas | None = None
    fields: tuple[tuple[str, str], ...] = ()  # each of a model's fields, with its path in a foreign record

    @classmethod
    def of(cls, settings: Settings, schemas: Schemas | None = None) -> Self:
        fields = tuple(filter(None, map(str.strip, settings.text_fields.split(",")))) or TEXT_FIELDS
        if fields != TEXT_FIELDS and settings.input_format == "text":
            raise LikewiseError(
                "LIKEWISE_INPUT_FORMAT=text publishes whole records, and LIKEWISE_TEXT_FIELDS only some "
                "of their fields. Keep one."
            )
        truncate = settings.long_text == "truncate"
        named = (one.partition("=") for one in settings.fields.split(",") if one.strip())
        paths = tuple((name.strip(), (path or name).strip()) for name, _, path in named)
        if paths and settings.input_format == "text":
            raise LikewiseError("With LIKEWISE_INPUT_FORMAT=text, a record has no LIKEWISE_FIELDS. Keep one.")
        return cls(
            settings.input_format, settings.input_topic, fields, settings.id_field, truncate, schemas, paths
        )

    def identified(self, job: Received) -> Received | Rejection:
        """The job with its sender's id, even if it is invalid.

        A foreign record goes no further than here, and neither do a mail's headers and attachments.
        """
        if len(job.payload or b"") > MAX_MAIL_BYTES:
            return Received(job.id, None, job.source).reject("parser", _too_large(MAX_MAIL_BYTES))
        if self._is_foreign(job):
            return self._extract(job)
        try:
            job = replace(job, id=_id((fields := self._own_fields(job)).get("id")) or job.id)
            text = None if fields.get("argument") else fields.get("text")
            if isinstance(text, str) and (read := as_read(text)).strip() != text.strip():
                return replace(job, payload=to_payload(fields | {"text": read}), form="request")
        except Refusal:
            pass  # it is met again when the request is read
        return job

    def request_of(self, job: Received) -> Request:
        """The request in a job that has been identified."""
        if len(job.payload or b"") > MAX_REQUEST_BYTES and not self.truncate and job.form != "extract":
            raise _too_large(MAX_REQUEST_BYTES)
        fields = self._own_fields(job)
        if fault := nesting_fault(fields):
            raise Refusal("invalid_request", f"The request is not valid. {fault}")
        try:
            return Request.model_validate(fields)
        except ValidationError as error:
            raise Refusal("invalid_request", f"The request is not valid. {describe(error)[:500]}.") from None

    def _is_foreign(self, job: Received) -> bool:
        if job.form:
            return job.form == "foreign"
        if self.input_topic:
            return job.source is not None and job.source.topic == self.input_topic
        # The other system writes to Likewise's own topic.
        return self.text_fields != TEXT_FIELDS or bool(self.fields)

    def _extract(self, job: Received) -> Received | Rejection:
        """A request made of the record's text, id and fields, or else a rejection without a payload."""
        id = None
        try:
            fields = self._foreign_fields(job)
            id = _id(_at(fields, self.id_field))
            given = {name: _at(fields, path) for name, path in self.fields}
            values = dict.fromkeys(given) | dict(values_of(given, given))
            payload = to_payload({"text": self._text(fields), "id": id, "fields": values or None})
        except Refusal as refusal:
            return Received(id or job.id, None, job.source).reject("parser", refusal)
        return Received(id or job.id, payload, job.source, form="extract")

    def _own_fields(self, job: Received) -> dict[str, JsonValue]:
        follows_setting = not (job.form or self.input_topic)
        content = self._decoded(job, self.input_format if follows_setting else "auto")
        if isinstance(content, str):
            return {"text": content}
        if is_framed(job.payload or b""):  # Protobuf gives an empty string for an option that is not set
            return {name: value for name, value in content.items() if value != "" or name == "text"}
        return content

    def _foreign_fields(self, job: Received) -> dict[str, JsonValue]:
        is_text = self.input_format == "text"
        try:
            content = self._decoded(job, "text" if is_text else "json")
        except Refusal as refusal:
            if refusal.code in ("invalid_json", "invalid_request") and not is_text:
                raise Refusal(refusal.code, NOT_AN_OBJECT) from None  # a decoder's message may quote it
            raise
        if isinstance(content, dict):
            return content
        if not is_text:  # a registry's string, which may well hold a whole record
            raise Refusal("invalid_request", NOT_AN_OBJECT)
        return {"text": content}

    def _decoded(self, job: Received, input_format: InputFormat) -> str | dict[str, Any]:
        if self.schemas and job.payload and is_framed(job.payload):
            return self.schemas.read(job.payload, self._first_topic(job))
        return read_payload(job.payload, input_format)

    def _first_topic(self, job: Received) -> str | None:
        """The topic that the payload was written for, which differs if it was sent again."""
        if self.input_topic and self._is_foreign(job):
            return self.input_topic
        return job.source.topic if job.source else None

    def _text(self, fields: dict[str, JsonValue]) -> str:
        parts = [part for path in self.text_fields if (part := _at(fields, path)) is not None]
        texts = [part for part in parts if isinstance(part, str)]
        if not parts or texts != parts:
            raise Refusal(
                "invalid_request",
                f"The record needs text in {' or '.join(self.text_fields)}. "
                "If its text is in other fields, name them in LIKEWISE_TEXT_FIELDS.",
            )
        return as_read(*filter(str.strip, texts))


def _too_large(limit: int) -> Refusal:
    return Refusal("request_too_large", f"The request exceeds the limit of {limit:,} bytes.")


def _id(value: object) -> str | None:
    value = UUID(bytes=value) if isinstance(value, bytes) and len(value) == 16 else value  # as in Avro
    return str(value) if type(value) in (str, int, UUID) and len(str(value)) <= MAX_ID_CHARACTERS else None


def _at(fields: dict[str, JsonValue], path: str) -> JsonValue:
    """The field of that name, or the one that a path such as "ticket.subject" leads to."""
    value: JsonValue = fields
    for step in [path] if path in fields else path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value
