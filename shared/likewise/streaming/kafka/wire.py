"""The private format of the topics between stages: a MessagePack map with a version."""

from dataclasses import replace
from typing import Any, TypeVar

import msgpack
import numpy as np
from numpy.typing import NDArray

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import MAX_REQUEST_BYTES, Argument, ModelRef, Request, Source
from likewise.pipeline.jobs import Classified, Compared, Parsed
from likewise.sparse.network import Vote
from likewise.sparse.payloads import KernelValues, Neighbours
from likewise.streaming.kafka.headers import REFERENCE
from likewise.text.cleaning.excerpt import Excerpt
from likewise.text.parse import Parse, Word

# Version 2 added a sparse model's arrays and excerpts, and 3 a command's parts. A message is written in the
# first version that holds it, so that as many releases as possible read it.
VERSION = 3
WHOLE_NUMBERS = {"vectors": "i1", "landmarks": "<i4", "pairs": "<i4"}  # all other arrays are "<f4"
ENCODED = msgpack.packb("encoded")  # the first key, where there are a student's vectors. They are "<f2"
REFERENCE_WEIGHT = 4_000  # the text that it stands for may be long

Job = TypeVar("Job", bound=Parsed)


def pack(job: Parsed) -> bytes:
    arrays, encoded = _arrays(job), {name: _pair(array, "<f2") for name, array in job.encoded.items()}
    excerpt, parts = job.parse.excerpt, job.parts if isinstance(job, Compared) else ()
    packed: bytes = msgpack.packb(
        {
            **({"encoded": encoded} if encoded else {}),
            "version": 3 if parts else 2 if "landmarks" in arrays or encoded or excerpt else 1,
            **({"parts": list(map(_part, parts))} if parts else {}),
            **({"excerpt": excerpt} if excerpt else {}),
            "id": job.id,
            "payload": job.payload and job.payload[: MAX_REQUEST_BYTES + 1],  # all that a rejection needs
            "source": job.source and job.source.model_dump(mode="json"),
            "request": job.request.model_dump_json(),  # MessagePack could not hold every number in `meta`
            "truncated": job.truncated,
            "model": job.model.model_dump(),
            "words": job.parse.words,
            **arrays,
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
        request = Request.model_validate_json(message["request"])
        if not (isinstance(message["id"], str) and isinstance(message["payload"], bytes)):
            raise TypeError
        excerpt = Excerpt._make(message["excerpt"]) if "excerpt" in message else None
        job = kind(
            id=message["id"],
            payload=message["payload"],
            source=message["source"] and Source(**message["source"]),
            request=request,
            truncated=bool(message["truncated"]),
            model=ModelRef(**message["model"]),
            parse=Parse(request.text, tuple(map(Word._make, message["words"])), request.argument, excerpt),
            **_fields(message, kind),
        )
        if isinstance(job, Compared) and "parts" in message:
            narrowed = ((job.narrowed(Argument(**one["argument"])), one) for one in message["parts"])
            return replace(job, parts=tuple(replace(part, **_fields(one, kind)) for part, one in narrowed))
        return job
    except (ValueError, LookupError, TypeError, msgpack.UnpackException):
        raise Refusal(
            "invalid_message", "This record on a private topic was not written by Likewise."
        ) from None


def _part(part: Compared) -> dict[str, Any]:
    assert part.request.argument
    return {"argument": part.request.argument.model_dump(), **_arrays(part)}


def _arrays(job: Parsed) -> dict[str, Any]:
    arrays = job.values._asdict() if isinstance(job, Compared) else {}
    if isinstance(job, Classified):
        arrays |= {"probabilities": job.probabilities, **(job.vote._asdict() if job.vote else {})}
    return {_key(name): _pair(array, _dtype(name)) for name, array in arrays.items()}


def _fields(message: dict[str, Any], kind: type[Parsed]) -> dict[str, Any]:
    """Those of a job's fields that are made of arrays."""

    def array(name: str) -> NDArray[Any]:
        return _array(message[_key(name)], _dtype(name))

    sparse, fields = "landmarks" in message, dict[str, Any]()
    if "encoded" in message:
        fields["encoded"] = {name: _array(message["encoded"][name], "<f2") for name in ("words", "sentence")}
    if issubclass(kind, Compared):
        values = Neighbours if sparse else KernelValues
        fields["values"] = values._make(map(array, values._fields))
    if issubclass(kind, Classified):
        fields["probabilities"] = array("probabilities")
        fields["vote"] = Vote._make(map(array, Vote._fields)) if sparse else None
    return fields


def _pair(array: NDArray[Any], dtype: str) -> tuple[tuple[int, ...], bytes]:
    return array.shape, array.astype(dtype, copy=False).tobytes()


def _array(pair: tuple[list[int], bytes], dtype: str) -> NDArray[Any]:
    return np.frombuffer(pair[1], dtype).reshape(pair[0])


def _key(name: str) -> str:
    return "c" if name == "similarities" else name


def _dtype(name: str) -> str:
    return WHOLE_NUMBERS.get(name, "<f4")
