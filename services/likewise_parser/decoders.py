"""From a schema in a registry to a function that reads a value in Confluent's framing.

Nothing is converted, such as a number to a time, or a field that is not needed could fail a record.
"""

import base64
import binascii
import functools
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import fastavro
from confluent_kafka.schema_registry.common.protobuf import _init_pool as add_well_known_types
from confluent_kafka.schema_registry.common.serde import SchemaId
from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from likewise.core.payloads import FRAME_BYTES, read_payload

AVRO_KEYS = {"type", "name", "namespace", "fields", "items", "values", "symbols", "size"}
OWN_FILE = "likewise-value.proto"  # a name that no import has

Decoder: TypeAlias = Callable[[bytes], Any]
Referred: TypeAlias = Callable[[Any], Any]  # from a schema's reference to the schema that it names


def decoder_for(schema: Any, referred: Referred) -> Decoder:
    if schema.schema_type == "JSON":
        return functools.partial(read_payload, input_format="json")
    if schema.schema_type == "PROTOBUF":
        add_well_known_types(pool := descriptor_pool.DescriptorPool())
        return functools.partial(_protobuf, pool, _add_file(pool, OWN_FILE, schema, referred))
    parsed = _avro_schema(schema, referred, {}, set())
    return functools.partial(_avro, parsed)


def _avro(schema: Any, payload: bytes) -> Any:
    record: Any = fastavro.schemaless_reader(io.BytesIO(payload[FRAME_BYTES:]), schema)
    return record["value"]


def _avro_schema(schema: Any, referred: Referred, named: dict[str, Any], seen: set[str]) -> Any:
    """The schema as the one field of a record, which is encoded alike.

    fastavro keeps the types that a schema refers to only with a record, and not with a union of events.
    """
    for one in schema.references or ():
        if one.name not in seen:
            seen.add(one.name)
            _avro_schema(referred(one), referred, named, seen)
    field = {"name": "value", "type": json.loads(schema.schema_str, object_hook=_encoding)}
    return fastavro.parse_schema({"type": "record", "name": "_LikewiseValue", "fields": [field]}, named)


def _encoding(part: dict[str, Any]) -> Any:
    """Keep only what decides the bytes. fastavro refuses much else that Java accepts, such as a default."""
    kept = {key: part[key] for key in part.keys() & AVRO_KEYS}
    return kept["type"] if kept.keys() == {"type"} else kept


def _add_file(pool: Any, name: str, schema: Any, referred: Referred) -> Any:
    """Confluent's deserialiser needs the message's class, which only its producer has."""
    for one in schema.references or ():
        if not _find(pool, one.name):
            _add_file(pool, one.name, referred(one), referred)
    try:
        file = descriptor_pb2.FileDescriptorProto.FromString(
            base64.b64decode(schema.schema_str, validate=True)
        )
    except (binascii.Error, ValueError):  # Apicurio returns the source, as it was registered
        file = _compiled(pool, schema.schema_str)
    file.name = name
    pool.Add(file)
    return file


def _compiled(pool: Any, source: str) -> Any:
    from grpc_tools import protoc

    # Its imports are among these. The quotes are not paired, since a comment may hold an odd one.
    quoted = re.findall(r"""["']([^"'\n]+)(?=["'])""", source)
    imports = {file.name: file for name in quoted for file in _with_imports(_find(pool, name))}
    known = descriptor_pb2.FileDescriptorSet()
    for file in imports.values():
        file.CopyToProto(known.file.add())
    with tempfile.TemporaryDirectory() as folder:
        text, given, made = (Path(folder, name) for name in (OWN_FILE, "given", "made"))
        text.write_text(source, encoding="utf-8")
        given.write_bytes(known.SerializeToString())
        if protoc.main(["protoc", f"-I{folder}", f"--descriptor_set_in={given}", f"-o{made}", str(text)]):
            raise ValueError("protoc cannot compile it")
        return descriptor_pb2.FileDescriptorSet.FromString(made.read_bytes()).file[0]


def _find(pool: Any, name: str) -> Any:
    try:
        return pool.FindFileByName(name)
    except KeyError:
        return None


def _with_imports(file: Any) -> Iterator[Any]:
    for imported in file.dependencies if file else ():
        yield from _with_imports(imported)
    yield from [file] if file else []


def _protobuf(pool: Any, file: Any, payload: bytes) -> Any:
    body = (frame := SchemaId("PROTOBUF")).from_bytes(io.BytesIO(payload)).read()
    path, kinds = [file.package] if file.package else [], file.message_type
    for index in frame.message_indexes or [0]:
        path, kinds = [*path, kinds[index].name], kinds[index].nested_type
    return _fields(
        message_factory.GetMessageClass(pool.FindMessageTypeByName(".".join(path))).FromString(body)
    )


def _fields(value: Any) -> Any:
    if isinstance(value, message.Message):
        if value.DESCRIPTOR.file.name == "google/protobuf/wrappers.proto":  # as an optional string is written
            return value.value
        # proto3 does not write a plain field that is 0 or empty.
        plain = (one for one in value.DESCRIPTOR.fields if not one.has_presence)
        defaults = {one.name: one.default_value for one in plain if one.default_value in (0, "")}
        return defaults | {field.name: _fields(own) for field, own in value.ListFields()}
    return {key: _fields(own) for key, own in value.items()} if hasattr(value, "items") else value
