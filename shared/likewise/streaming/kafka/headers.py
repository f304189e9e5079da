"""The headers by which Likewise says what form a request has, where it first arrived, and where it went."""

from collections.abc import Collection

from aiokafka import ConsumerRecord
from pydantic import ValidationError

from likewise.core.messages import Source

Header = tuple[str, bytes | None]
Headers = list[Header]

FORM = "likewise-input"
# The record's value, or the payload of the rejection in it, is in the form of Likewise's own requests.
REQUEST = FORM, b"request"
FOREIGN = FORM, b"foreign"  # it is a whole record of another system
FIRST_SOURCE = "likewise-first-source"  # on a request that was sent again
MAX_SOURCE_BYTES = 500
ROUTED = "likewise-routed"  # the topics that need no copy of the request's decision, separated by commas

REFERENCE = b""  # the value of a record that stands for the one at its first source


def headers_of(record: ConsumerRecord) -> Headers:
    return list(record.headers or ())


def without(headers: Headers, *names: str) -> Headers:
    return [header for header in headers if header[0] not in names]


def source_header(source: Source) -> Header:
    return FIRST_SOURCE, source.model_dump_json().encode()


def resent_from(record: ConsumerRecord) -> Source | None:
    """The first record of a request that was sent again. None for other requests, and for a bad header."""
    value = dict(headers_of(record)).get(FIRST_SOURCE)
    if not value or len(value) > MAX_SOURCE_BYTES:
        return None
    try:
        source = Source.model_validate_json(value)
    except ValidationError:
        return None
    return None if source.timestamp and source.timestamp.tzinfo is None else source


def is_reference(record: ConsumerRecord) -> bool:
    return record.value == REFERENCE and FIRST_SOURCE in dict(headers_of(record))


def routed_in(headers: Headers) -> set[str]:
    return set(filter(None, (dict(headers).get(ROUTED) or b"").decode(errors="replace").split(",")))


def with_routed(headers: Headers, topics: Collection[str]) -> Headers:
    return [*without(headers, ROUTED), (ROUTED, ",".join(sorted(topics)).encode())] if topics else headers


def own_headers(headers: Headers) -> Headers:
    """One of each of these headers, and only a short one, so that they always fit a record."""
    last = dict(headers)
    found = [(name, last[name]) for name in (FORM, FIRST_SOURCE) if name in last]
    return [(name, value) for name, value in found if len(value or b"") <= MAX_SOURCE_BYTES]
