"""Compiled landmarks in Redis. The model folder is the truth, so Redis may fail or forget."""

import hashlib
import logging

import redis
import safetensors.numpy
from redis.backoff import NoBackoff
from redis.retry import Retry

from likewise.errors import LikewiseError
from likewise.kernels.landmarks import LandmarkKernel
from likewise.model.folder import Model
from likewise.settings import Settings
from likewise.stages.kernel import compile_landmarks

log = logging.getLogger(__name__)

LAYOUT = 1  # of the compiled arrays; raise it when they change
KEEP_SECONDS = 7 * 24 * 3600  # from the last use, so that retired models go


class LandmarkCache:
    def __init__(self, settings: Settings) -> None:
        url = settings.redis_url.get_secret_value()
        try:
            self._redis = redis.Redis.from_url(
                url, socket_timeout=5, socket_connect_timeout=2, retry=Retry(NoBackoff(), 0)
            )
        except ValueError:
            raise LikewiseError("LIKEWISE_REDIS_URL must look like redis://host:6379.") from None

    def __call__(self, model: Model) -> LandmarkKernel:
        key = f"likewise:landmarks:{LAYOUT}:{model.ref.id}"
        if content := self._get(key):
            log.info("Took the compiled landmarks of %s from Redis", model.ref.name)
            return LandmarkKernel(model.config.kernels, safetensors.numpy.load(content))
        kernel = compile_landmarks(model)
        log.info("Compiled the landmarks of %s from its folder", model.ref.name)
        self._set(key, safetensors.numpy.save(kernel.arrays))
        return kernel

    def _get(self, key: str) -> bytes | None:
        try:
            entry = self._redis.getex(key, ex=KEEP_SECONDS)
        except redis.RedisError as error:
            log.warning("Cannot read from Redis: %s", error)
            return None
        if not isinstance(entry, bytes):
            return None
        checksum, content = entry[:32], entry[32:]
        # The compiled kernel does not check its indices, so it must never see damaged arrays.
        return content if checksum == _checksum(key, content) else None

    def _set(self, key: str, content: bytes) -> None:
        try:
            self._redis.set(key, _checksum(key, content) + content, ex=KEEP_SECONDS)
        except redis.RedisError as error:
            log.warning("Cannot write to Redis: %s", error)


def _checksum(key: str, content: bytes) -> bytes:
    return hashlib.sha256(key.encode() + content).digest()
