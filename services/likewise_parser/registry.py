"""Values in Confluent's framing, read with their schemas from a Schema Registry."""

import functools
import logging
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import httpx2
from cachetools import TTLCache
from confluent_kafka.schema_registry import SchemaRegistryClient, SchemaRegistryError

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.payloads import FRAME_BYTES
from likewise.core.settings import Settings
from likewise.pipeline.stage import Outage
from likewise.streaming.kafka.topics import Topics
from likewise_parser.decoders import Decoder, decoder_for

log = logging.getLogger("likewise.parser")

TLS_FAULT = re.compile(r"CERTIFICATE|UNKNOWN_CA|WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE")
PAUSE_SECONDS = 2
UNKNOWN_SECONDS = 10  # for which an id is not asked for again
LARGEST_ID = 2**31 - 1  # for a larger one, a registry answers as it does for a wrong URL
ASKS = 3  # before a fault may be put down to one schema

T = TypeVar("T")


class _NotFound(Exception):
    """The registry says so in its own terms, which a wrong URL does not."""


class _Fault(Exception):
    """A bad answer, whose cause may be one schema, the set-up or an outage."""

    def __init__(self, words: str, may_pass: bool = False) -> None:
        super().__init__(words)
        self.may_pass = may_pass


class Registry:
    def __init__(self, settings: Settings) -> None:
        try:
            self._client = SchemaRegistryClient(_configuration(settings))
        except (ValueError, TypeError, OSError) as error:
            raise LikewiseError(f"The LIKEWISE_SCHEMA_REGISTRY_* settings are wrong: {error}") from None
        self._topic = settings.input_topic or Topics.of(settings).sentences
        self._decoders = functools.lru_cache(1_000)(self._decoder)
        self._refused = TTLCache[tuple[int, str], Refusal](1_000, UNKNOWN_SECONDS)
        self._recent = functools.lru_cache(128)(self._read)  # a record's id and its text are asked for apart

    def read(self, payload: bytes, topic: str | None = None) -> str | dict[str, Any]:
        """Decode a value that was written for `topic`. It raises `Outage` while the registry is away."""
        return self._recent(payload, topic or self._topic)

    def wait(self) -> None:
        """Wait until the registry answers. Whether it answers well is left to the next `read`."""
        while True:
            try:
                return self._check()
            except Outage as outage:
                log.warning("%s", outage)
                time.sleep(PAUSE_SECONDS)
            except LikewiseError:
                return None

    def _read(self, payload: bytes, topic: str) -> str | dict[str, Any]:
        decode = self._decoder_of(id := int.from_bytes(payload[1:FRAME_BYTES]), topic)
        try:
            content = decode(payload)
        except Exception:  # of any of the libraries. Its message may quote the value
            raise Refusal("damaged_record", f"The value does not fit its schema, {id}.") from None
        if not isinstance(content, str | dict):
            raise Refusal("invalid_request", f"The schema {id} is neither a record nor a string.")
        return content

    def _decoder_of(self, id: int, topic: str) -> Decoder:
        if not (refusal := self._refused.get((id, topic))):
            try:
                return self._decoders(id, topic)
            except LikewiseError:
                raise
            except _NotFound:
                refusal = Refusal("unknown_schema", f"The registry lacks the schema {id}, or a part of it.")
            except Exception as error:
                log.warning("The schema %d cannot be used: %r", id, error)
                refusal = Refusal("unknown_schema", f"The schema {id} cannot be used. See the log.")
            self._refused[id, topic] = refusal
        raise refusal.with_traceback(None)

    def _decoder(self, id: int, topic: str) -> Decoder:
        if id > LARGEST_ID:
            raise _NotFound
        # An id is unique only within a context, which the registry finds by the subject.
        client, subject, form = self._client, _subject(topic), None
        schema = self._schema(lambda: client.get_schema(id, subject))
        if schema.schema_type == "PROTOBUF":  # for the other types, many servers fail on this format
            form = "serialized"
            schema = self._schema(lambda: client.get_schema(id, subject, form))

        def referred(one: Any) -> Any:
            return self._schema(lambda: client.get_version(one.subject, one.version, True, form).schema)

        return decoder_for(schema, referred)

    def _schema(self, question: Callable[[], Any]) -> Any:
        """Fetch a schema. A fault is that schema's own only if it lasts while the registry is sound."""

        def ask() -> Any:
            # The client's cache would answer in the format of an earlier question.
            self._client.clear_caches()  # type: ignore[no-untyped-call]
            if not (schema := _answer(question)).schema_str:
                raise _Fault("gives no schema")
            return schema

        for _ in range(ASKS):
            try:
                return ask()
            except _Fault as fault:
                time.sleep(PAUSE_SECONDS if fault.may_pass else 0)
        self._check()
        return ask()

    def _check(self) -> None:
        """Ask a question that no record has chosen. Raise if the registry is away, or the set-up wrong."""
        try:
            with suppress(_NotFound):
                if not isinstance(_answer(lambda: self._client.get_versions(_subject(self._topic))), list):
                    raise _Fault("gives an answer that is not a registry's")
        except _Fault as fault:
            raise (_away if fault.may_pass else _wrong)(str(fault)) from None


def _subject(topic: str) -> str:
    return f"{topic}-value"


def _answer(question: Callable[[], T]) -> T:
    try:
        return question()
    except SchemaRegistryError as error:
        status, code = error.http_status_code, error.error_code or 0
        words = f"answers with the status {status}"
        if status == 404 and code > 40_400:
            raise _NotFound from None
        # The codes from 50001 on are faults of the registry's own storage.
        if status > 500 or status in (408, 429) or (status == 500 and code > 50_000):
            raise _away(words) from None
        raise _Fault(words, may_pass=status == 500) from None
    except httpx2.TransportError as error:
        if TLS_FAULT.search(repr(error)):
            raise _wrong(f"cannot be reached by TLS ({error})") from None
        raise _away(f"cannot be reached ({error!r})") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _Fault("gives an answer that is not a registry's") from None


def _away(fault: str) -> Outage:
    return Outage(f"Waiting for the Schema Registry, which {fault}.")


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
