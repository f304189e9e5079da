"""Requests as the bytes of a record's value, and back."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, TypeAlias, TypeGuard

import pydantic_core

from likewise.core import mime
from likewise.core.errors import Refusal
from likewise.core.messages import (
    Request,
)

BATCH = 128  # requests that one process takes at once. More would set off the garbage collector
FRAME_BYTES = 5  # Confluent's framing: a zero byte and a schema's id
InputFormat: TypeAlias = Literal["auto", "text", "json"]
RequestLike: TypeAlias = str | Mapping[str, Any] | Request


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
            content = read_payload(request, "auto")
        except Refusal:
            return request  # the parser will say what is wrong with it
        fields = content if isinstance(content, dict) else {"text": mime.read(content)}
    elif isinstance(request, Request):
        fields = request.model_dump()
    else:
        fields = request if isinstance(request, Mapping) else {"text": request}
    if isinstance(own := fields.get("fields"), Mapping) and "fields" in defaults:
        fields = {**fields, "fields": defaults["fields"] | dict(own)}
    fields = defaults | {name: value for name, value in fields.items() if value is not None}
    if isinstance(values := fields.get("fields"), Mapping):  # NaN is how pandas says nothing
        fields["fields"] = {name: value if value == value else None for name, value in values.items()}
    text = json.dumps(fields, ensure_ascii=False, default=pydantic_core.to_jsonable_python)
    return text.encode(errors="surrogatepass")


def is_framed(payload: bytes) -> bool:
    return payload.startswith(b"\0") and len(payload) >= FRAME_BYTES


def read_payload(payload: bytes | None, input_format: InputFormat) -> str | dict[str, Any]:
    """A value's plain text, or its fields."""
    if payload is None:
        raise Refusal("tombstone", "The record has no value.")
    if is_framed(payload):
        if not re.match(rb'\s*\{\s*["}]', payload[FRAME_BYTES : FRAME_BYTES + 100]):
            raise Refusal(
                "avro_or_protobuf",
                f"The value has Confluent's framing, with schema {int.from_bytes(payload[1:FRAME_BYTES])}, "
                "and holds no JSON object. Avro and Protobuf need LIKEWISE_SCHEMA_REGISTRY_URL.",
            )
        payload, input_format = payload[FRAME_BYTES:], "json"
    try:
        # Each part of a mail names its own encoding.
        text = payload.decode(errors="surrogateescape" if mime.is_mail(payload) else "strict")
    except UnicodeDecodeError as error:
        raise Refusal("invalid_utf8", f"The request is not UTF-8: byte {error.start} is invalid.") from None
    bare = text.lstrip("\ufeff \t\r\n")
    if input_format == "text" or (input_format == "auto" and not bare.startswith("{")):
        return text
    try:
        fields = pydantic_core.from_json(bare, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        raise Refusal("invalid_json", f"The request is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Refusal("invalid_request", 'The request must be a JSON object, such as {"text": "..."}.')
    return fields


def is_request(payload: bytes) -> bool:
    """Whether a value is plain text, or a JSON object with a text and no fields but a request's."""
    try:
        content = read_payload(payload, "auto")
    except Refusal:
        return False
    return isinstance(content, str) or {"text"} <= content.keys() <= Request.model_fields.keys()


def batched(payloads: Iterator[bytes]) -> Iterator[list[bytes]]:
    return iter(lambda: list(itertools.islice(payloads, BATCH)), [])
