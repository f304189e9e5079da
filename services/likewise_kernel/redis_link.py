"""What the two caches in Redis share. Redis may fail or forget, so neither relies on it."""

import hashlib
import logging
import ssl
from collections.abc import Iterable
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from likewise.core import tls
from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.streaming.service import metrics

log = logging.getLogger("likewise.kernel")

SEAL_BYTES = 32


def connect(settings: Settings) -> redis.Redis:
    url, options = settings.redis_url.get_secret_value(), dict[str, Any]()
    if settings.redis_password:
        options["password"] = settings.redis_password.get_secret_value()
    if settings.redis_ca_file:
        if not (url.startswith("rediss://") and settings.redis_ca_file.is_file()):
            raise LikewiseError(
                "LIKEWISE_REDIS_CA_FILE must name a file, and needs a rediss:// URL in LIKEWISE_REDIS_URL."
            )
        options["ssl_ca_certs"] = str(settings.redis_ca_file)
    if settings.tls_strict is not None and url.startswith("rediss://"):
        change = "ssl_include_verify_flags" if settings.tls_strict else "ssl_exclude_verify_flags"
        options[change] = [ssl.VERIFY_X509_STRICT]
    try:
        client = redis.Redis.from_url(
            url, socket_timeout=3, socket_connect_timeout=2, retry=Retry(NoBackoff(), 0), **options
        )
        client.ping()
    except (ValueError, TypeError):
        raise LikewiseError("LIKEWISE_REDIS_URL must look like redis://host:6379.") from None
    except redis.RedisError as error:
        if isinstance(error, redis.AuthenticationError) or isinstance(
            error.__context__, ssl.SSLCertVerificationError
        ):
            advice = tls.advice(error.__context__) or " Check the LIKEWISE_REDIS_* settings."
            raise LikewiseError(f"Redis cannot be used: {error}{advice}") from None
        failed(error)
    return client


def failed(error: redis.RedisError) -> None:
    log.warning("Continuing without the Redis cache: %s", error)
    metrics.CACHE.labels("error").inc()


def sealed(name: str, content: bytes) -> bytes:
    """An entry that shows whether it is whole, and whether it belongs to `name`."""
    return seal(name, [content]) + content


def unsealed(name: str, entry: bytes | None) -> bytes | None:
    content = (entry or b"")[SEAL_BYTES:]
    return content if entry and entry.startswith(seal(name, [content])) else None


def seal(name: str, pieces: Iterable[bytes | memoryview]) -> bytes:
    checksum = hashlib.sha256(name.encode())
    for piece in pieces:
        checksum.update(piece)
    return checksum.digest()
