"""Values in Confluent's framing, read with their schemas from a Schema Registry."""

import base64
import functools
import io
import logging
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import httpx2
from cachetools import TTLCache
from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.common.protobuf import _init_pool as add_well_known_types
from confluent_kafka.schema_registry.common.serde import SchemaId
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.payloads import FRAME_BYTES, read_payload
from likewise.core.settings import Settings

log = logging.getLogger(__name__)

T = TypeVar("T")
Reader = Callable[[bytes], Any]  # of a whole value

PAUSE_SECONDS = 2
UNKNOWN_SECONDS = 10  # for which an id is not asked for again


class Registry:
    def __init__(self, settings: Settings) -> None:
        try:
            self._client = SchemaRegistryClient(_configuration(settings))
        except (ValueError, TypeError, OSError) as error:
            raise LikewiseError(f"The LIKEWISE_SCHEMA_REGISTRY_* settings are wrong: {error}") from None
        self._readers = functools.lru_cache(1_000)(self._reader)
        self._refused = TTLCache[int, Refusal](1_000, UNKNOWN_SECONDS)
        self._recent = functools.lru_cache(128)(self._read)  # a record's id and its text are asked for apart

    def fetch(self, payload: bytes) -> None:
        """Wait for its schema, without reading its body."""
        with suppress(Refusal):
            self._reader_of(_schema_id(payload))

    def read(self, payload: bytes) -> str | dict[str, Any]:
        return self._recent(payload)

    def _read(self, payload: bytes) -> str | dict[str, Any]:
        reader = self._reader_of(id := _schema_id(payload))
        try:
            content = _patiently(lambda: reader(payload))
        except LikewiseError:
            raise
        except Exception:  # of any of the libraries. Its message may quote the value
            raise Refusal("damaged_record", f"The value does not fit its schema, {id}.") from None
        if not isinstance(content, str | dict):
            raise Refusal("invalid_request", f"The schema {id} is neither a record nor a string.")
        return content

    def _reader_of(self, id: int) -> Reader:
        if id not in self._refused:
            try:
                return _patiently(lambda: self._readers(id))
            except LikewiseError:
                raise
            except SchemaRegistryError:
                self._refused[id] = Refusal("unknown_schema", f"The registry has no schema with the id {id}.")
            except Exception as error:
                log.warning("The schema %d cannot be used: %r", id, error)
                self._refused[id] = Refusal("unknown_schema", f"The schema {id} cannot be used. See the log.")
        raise self._refused[id].with_traceback(None)

    def _reader(self, id: int) -> Reader:
        schema = self._client.get_schema(id, fmt="serialized")
        if schema.schema_type == "JSON":
            return functools.partial(read_payload, input_format="json")
        if schema.schema_type == "PROTOBUF":
            add_well_known_types(pool := descriptor_pool.DescriptorPool())
            return functools.partial(_read_protobuf, pool, self._add_file(pool, "value.proto", schema))
        return functools.partial(AvroDeserializer(self._client), ctx=None)

    def _add_file(self, pool: Any, name: str, schema: Any) -> Any:
        """Confluent's deserialiser needs the message's class, which only its producer has."""
        for one in schema.references or ():
            try:
                pool.FindFileByName(one.name)
            except KeyError:
                imported = self._client.get_version(one.subject, one.version, True, "serialized")
                self._add_file(pool, one.name, imported.schema)
        file = descriptor_pb2.FileDescriptorProto.FromString(
            base64.b64decode(schema.schema_str, validate=True)
        )
        file.name = name
        pool.Add(file)
        return file


def _read_protobuf(pool: Any, file: Any, payload: bytes) -> dict[str, Any]:
    body = (frame := SchemaId("PROTOBUF")).from_bytes(io.BytesIO(payload)).read()
    path, kinds = [file.package] if file.package else [], file.message_type
    for index in frame.message_indexes or [0]:
        path, kinds = [*path, kinds[index].name], kinds[index].nested_type
    message = message_factory.GetMessageClass(pool.FindMessageTypeByName(".".join(path))).FromString(body)
    fields: dict[str, Any] = json_format.MessageToDict(
        message, preserving_proto_field_name=True, descriptor_pool=pool
    )
    return fields


def _schema_id(payload: bytes) -> int:
    return int.from_bytes(payload[1:FRAME_BYTES])


def _patiently(ask: Callable[[], T]) -> T:
    """Outwait a registry that is away. Of its errors, only "not found" is left to the caller."""
    while True:
        try:
            return ask()
        except SchemaRegistryError as error:
            if error.http_status_code == 404 and error.error_code > 40_400:
                raise
            if error.http_status_code < 500 and error.http_status_code not in (408, 429):
                raise LikewiseError(
                    f"The Schema Registry answers with the status {error.http_status_code}. "
                    "Check LIKEWISE_SCHEMA_REGISTRY_URL and the credentials."
                ) from None
            cause = f"It answers with the status {error.http_status_code}."
        except httpx2.TransportError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error) or isinstance(
                error.__context__, ssl.SSLCertVerificationError
            ):
                raise LikewiseError(
                    "The Schema Registry's certificate is not trusted. See LIKEWISE_SCHEMA_REGISTRY_CA_FILE."
                ) from None
            cause = repr(error)
        log.warning("Waiting for the Schema Registry. %s", cause)
        time.sleep(PAUSE_SECONDS)


def _configuration(settings: Settings) -> dict[str, Any]:
    password, token = settings.schema_registry_password, settings.schema_registry_token
    given = {
        "url": settings.schema_registry_url,
        "ssl.ca.location": settings.schema_registry_ca_file,
        "ssl.certificate.location": settings.schema_registry_cert_file,
        "ssl.key.location": settings.schema_registry_key_file,
        "basic.auth.user.info": password
        and f"{settings.schema_registry_username or ''}:{password.get_secret_value()}",
        "bearer.auth.credentials.source": token and "STATIC_TOKEN",
        "bearer.auth.token": token and token.get_secret_value(),
    }
    return {name: str(value) for name, value in given.items() if value} | {"timeout": 10, "max.retries": 0}
