"""The private format of the topics between stages: a MessagePack map with a version."""

from typing import Any, TypeVar, get_args

import msgpack
import numpy as np

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import MAX_REQUEST_BYTES, Argument, ModelRef, Request, Source
from likewise.pipeline.jobs import AnyScores, Classified, Compared, Parsed, Values
from likewise.streaming.kafka.headers import REFERENCE
from likewise.streaming.kafka.old_wire import upgrade
from likewise.text.cleaning.excerpt import Excerpt
from likewise.text.parse import Parse, Word

VERSION = 7
ENCODED = msgpack.packb("encoded")  # the first key, where there are a student's vectors
REFERENCE_WEIGHT = 4_000  # the text that it stands for may be long
PAYLOADS = {kind.__name__: kind for kind in (*get_args(Values), *get_args(AnyScores))}
FIELDS: dict[type[Parsed], str] = {Compared: "values", Classified: "scores"}  # that hold a job's payload

Job = TypeVar("Job", bound=Parsed)


def pack(job: Parsed) -> bytes:
    field = FIELDS.get(type(job))
    encoded = {name: pack_payload(array) for name, array in job.encoded.items()}
    packed: bytes = msgpack.packb(
        {
            **({"encoded": encoded} if encoded else {}),
            "version": VERSION,
            "id": job.id,
            "payload": job.payload and job.payload[: MAX_REQUEST_BYTES + 1],  # all that a rejection needs
            "source": job.source and job.source.model_dump(mode="json"),
            "request": job.request.model_dump_json(),  # MessagePack could not hold every number in `meta`
            "truncated": job.truncated,
            "model": job.model.model_dump(),
            "words": job.parse.words,
            "excerpt": job.parse.excerpt,
            **({field: pack_payload(getattr(job, field))} if field else {}),
        }
    )
    return packed


def weight(value: bytes | None) -> int:
    """A record's bytes, as a measure of its work. A student's vectors take up many, and save work."""
    if value == REFERENCE:
        return REFERENCE_WEIGHT
    return len(value) // (5 if value.startswith(ENCODED, 1) else 1) if value else 0


def unpack(value: bytes | None, kind: type[Job]) -> Job:
    try:
        message = msgpack.unpackb(value)
        if message["version"] > VERSION:  # not rejected: an upgraded service can still answer it
            raise LikewiseError(
                f"An earlier stage writes messages of version {message['version']}, "
                "which is too new for this service. Upgrade Likewise here too."
            )
        message = upgrade(message)
        request = Request.model_validate_json(message["request"])
        if not (isinstance(message["id"], str) and isinstance(message["payload"], bytes)):
            raise TypeError
        excerpt = Excerpt._make(message["excerpt"]) if message.get("excerpt") else None
        return kind(
            id=message["id"],
            payload=message["payload"],
            source=message["source"] and Source(**message["source"]),
            request=request,
            truncated=bool(message["truncated"]),
            model=ModelRef(**message["model"]),
            parse=Parse(request.text, tuple(map(Word._make, message["words"])), request.argument, excerpt),
            encoded={name: unpack_payload(array) for name, array in message.get("encoded", {}).items()},
            **({field: unpack_payload(message[field])} if (field := FIELDS.get(kind)) else {}),
        )
    except (ValueError, LookupError, TypeError, msgpack.UnpackException):
        raise Refusal(
            "invalid_message", "This record on a private topic was not written by Likewise."
        ) from None


def pack_payload(value: Any) -> list[Any]:
    """A payload or a part of one, as the name of its type and then its content."""
    if isinstance(value, np.ndarray):
        return ["array", value.dtype.str, value.shape, value.tobytes()]
    if isinstance(value, Argument):
        return ["argument", value.model_dump()]
    return [type(value).__name__, *map(pack_payload, value)]


def unpack_payload(packed: list[Any]) -> Any:
    match packed:
        case ["array", dtype, shape, content]:
            return np.frombuffer(content, dtype).reshape(shape)
        case ["argument", fields]:
            return Argument(**fields)
        case ["tuple", *items]:
            return tuple(map(unpack_payload, items))
    return PAYLOADS[packed[0]](*map(unpack_payload, packed[1:]))
