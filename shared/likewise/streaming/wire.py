"""The private format of the topics between stages: a MessagePack map with a version."""

from dataclasses import fields
from typing import Any, TypeVar

import msgpack
import numpy as np

from likewise.errors import LikewiseError, Refusal
from likewise.messages import ModelRef, Request, Source
from likewise.stages.jobs import Parsed
from likewise.syntax.parse import Parse, Word

VERSION = 1
ARRAYS = ("c", "probabilities")

Job = TypeVar("Job", bound=Parsed)


def pack(job: Parsed) -> bytes:
    packed: bytes = msgpack.packb(
        {
            "version": VERSION,
            "id": job.id,
            "payload": job.payload,
            "source": job.source and job.source.model_dump(mode="json"),
            "request": job.request.model_dump_json(),  # MessagePack could not hold every number in `meta`
            "model": job.model.model_dump(),
            "words": job.parse.words,
            **{name: getattr(job, name).astype("<f4").tobytes() for name in ARRAYS if hasattr(job, name)},
        }
    )
    return packed


def unpack(value: bytes | None, kind: type[Job]) -> Job:
    try:
        message = msgpack.unpackb(value)
        if message["version"] > VERSION:  # not rejected: an upgraded service can still answer it
            raise LikewiseError(f"An earlier stage writes messages of version {message['version']}. Upgrade.")
        request = Request.model_validate_json(message["request"])
        arrays: dict[str, Any] = {
            field.name: np.frombuffer(message[field.name], "<f4")
            for field in fields(kind)
            if field.name in ARRAYS
        }
        if not (isinstance(message["id"], str) and isinstance(message["payload"], bytes)):
            raise TypeError
        return kind(
            id=message["id"],
            payload=message["payload"],
            source=message["source"] and Source(**message["source"]),
            request=request,
            model=ModelRef(**message["model"]),
            parse=Parse(request.text, tuple(Word(*word) for word in message["words"]), request.argument),
            **arrays,
        )
    except (ValueError, KeyError, TypeError, msgpack.UnpackException):
        raise Refusal(
            "invalid_message", "This record on a private topic was not written by Likewise."
        ) from None
