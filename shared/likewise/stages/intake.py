"""From the bytes of a request to the request."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypeGuard

import pydantic_core
from pydantic import ValidationError

from likewise.errors import Refusal, describe
from likewise.messages import MAX_ID_CHARACTERS, MAX_REQUEST_BYTES, Request

BATCH = 256  # requests that one process takes at once

InputFormat: TypeAlias = Literal["auto", "text", "json"]
RequestLike: TypeAlias = str | Mapping[str, Any] | Request


def read_request(payload: bytes | None, input_format: InputFormat = "auto") -> Request:
    if payload is not None and len(payload) > MAX_REQUEST_BYTES:
        raise Refusal(
            "request_too_large",
            f"The request has {len(payload):,} bytes; the limit is {MAX_REQUEST_BYTES:,}.",
        )
    try:
        return Request.model_validate(_fields(payload, input_format))
    except ValidationError as error:
        raise Refusal("invalid_request", f"The request is not valid. {describe(error)[:500]}.") from None


def salvage_id(payload: bytes | None, input_format: InputFormat = "auto") -> str | None:
    """The id of a request that may be invalid otherwise, so that its sender recognises the rejection."""
    try:
        id = _fields(payload, input_format).get("id")
    except Refusal:
        return None
    return str(id) if type(id) in (str, int) and len(str(id)) <= MAX_ID_CHARACTERS else None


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
