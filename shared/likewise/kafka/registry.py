"""Values in Confluent's framing, read with their schemas from a Schema Registry."""

import functools
import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx2
from cachetools import TTLCache
from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.payloads import FRAME_BYTES
from likewise.core.settings import Settings
from likewise.kafka.decoders import Decoder, decoder_for

log = logging.getLogger(__name__)

TLS_FAULT = re.compile(r"CERTIFICATE|UNKNOWN_CA|WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE")
PAUSE_SECONDS = 2
UNKNOWN_SECONDS = 10  # for which an id is not asked for again


class Registry:
    def __init__(self, settings: Settings) -> None:
        try:
            self._client = SchemaRegistryClient(_configuration(settings))
        except (ValueError, TypeError, OSError) as error:
            raise LikewiseError(f"The LIKEWISE_SCHEMA_REGISTRY_* settings are wrong: {error}") from None
        self._decoders = functools.lru_cache(1_000)(self._decoder)
        self._refused = TTLCache[int, Refusal](1_000, UNKNOWN_SECONDS)
        self._recent = functools.lru_cache(128)(self._read)  # a record's id and its text are asked for apart

    def fetch(self, payload: bytes) -> None:
        """Wait for its schema, without reading its body."""
        with suppress(Refusal):
            self._decoder_of(_schema_id(payload))

    def read(self, payload: bytes) -> str | dict[str, Any]:
        return self._recent(payload)

    def _read(self, payload: bytes) -> str | dict[str, Any]:
        decode = self._decoder_of(id := _schema_id(payload))
        try:
            content = decode(payload)
        except Exception:  # of any of the libraries. Its message may quote the value
            raise Refusal("damaged_record", f"The value does not fit its schema, {id}.") from None
        if not isinstance(content, str | dict):
            raise Refusal("invalid_request", f"The schema {id} is neither a record nor a string.")
        return content

    def _decoder_of(self, id: int) -> Decoder:
        if id not in self._refused:
            try:
                return self._decoders(id)
            except LikewiseError:
                raise
            except SchemaRegistryError:
                self._refused[id] = Refusal(
                    "unknown_schema", f"The registry lacks the schema {id}, or a part of it."
                )
            except Exception as error:
                log.warning("The schema %d cannot be used: %r", id, error)
                self._refused[id] = Refusal("unknown_schema", f"The schema {id} cannot be used. See the log.")
        raise self._refused[id].with_traceback(None)

    def _decoder(self, id: int) -> Decoder:
        def referred(one: Any) -> Any:
            return _patiently(
                lambda: self._client.get_version(one.subject, one.version, True, "serialized").schema
            )

        return decoder_for(_patiently(lambda: self._client.get_schema(id, fmt="serialized")), referred)


def _schema_id(payload: bytes) -> int:
    return int.from_bytes(payload[1:FRAME_BYTES])


def _patiently(ask: Callable[[], Any]) -> Any:
    """A schema, once the registry is there. Of its errors, only "not found" is left to the caller."""
    while True:
        try:
            if (schema := ask()).schema_str:
                return schema
            raise _wrong("gives no schema")
        except SchemaRegistryError as error:
            status = error.http_status_code
            if status == 404 and (error.error_code or 0) > 40_400:
                raise
            if status < 500 and status not in (408, 429):
                raise _wrong(f"answers with the status {status}") from None
            cause = f"It answers with the status {status}."
        except httpx2.TransportError as error:
            if TLS_FAULT.search(cause := repr(error)):
                raise _wrong(f"cannot be reached by TLS ({error})") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _wrong("gives an answer that is not a registry's") from None
        log.warning("Waiting for the Schema Registry. %s", cause)
        time.sleep(PAUSE_SECONDS)


def _wrong(fault: str) -> LikewiseError:
    return LikewiseError(f"The Schema Registry {fault}. Check LIKEWISE_SCHEMA_REGISTRY_URL and its kin.")


def _configuration(settings: Settings) -> dict[str, Any]:
    url, user = settings.schema_registry_url or "", settings.schema_registry_username
    password, token = settings.schema_registry_password, settings.schema_registry_token
    if "@" in url or bool(user) != bool(password):  # a URL gets into logs
        raise ValueError("give both a USERNAME and a PASSWORD, and neither in the URL.")
    files = {
        "ssl.ca.location": settings.schema_registry_ca_file,
        "ssl.certificate.location": settings.schema_registry_cert_file,
        "ssl.key.location": settings.schema_registry_key_file,
    }
    for path in (path for path in files.values() if path and not path.is_file()):
        raise ValueError(f"there is no file {path}.")
    given: dict[str, Any] = {"url": url, "timeout": 10, "max.retries": 0}
    given |= {name: str(path) for name, path in files.items() if path}
    if password:
        given["basic.auth.user.info"] = f"{user}:{password.get_secret_value()}"
    if token:
        given["bearer.auth.credentials.source"] = "STATIC_TOKEN"
        given["bearer.auth.token"] = token.get_secret_value().strip()
        given["bearer.auth.logical.cluster"] = settings.schema_registry_cluster or "none"
        given["bearer.auth.identity.pool.id"] = settings.schema_registry_pool
    return given
