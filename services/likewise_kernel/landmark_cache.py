"""Compiled landmarks in Redis. The model folder is the truth, so Redis may fail or forget."""

import io
import json
import logging
import threading
import time
import weakref
from typing import Any, cast

import numpy as np
import redis

from likewise.core.arrays import Arrays
from likewise.core.errors import LikewiseError
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.model.parts import Kernel
from likewise.pipeline.kernel import compile_landmarks
from likewise.pipeline.kinds import comparer_for
from likewise.streaming.service import metrics
from likewise_kernel.erasing import erase
from likewise_kernel.redis_link import SEAL_BYTES, connect, failed, seal, unsealed

log = logging.getLogger("likewise.kernel")

PREFIX = "likewise:landmarks:"
LAYOUT = 6  # of the compiled arrays; raise it when they change
KEEP_SECONDS = 24 * 3600  # from the last use, so that retired models go
IN_USE_SECONDS = 120  # an entry renewed so lately is not evicted
RENEW_SECONDS = 10
PIECE_BYTES = 2**22
VERIFY_EVERY = 30  # renewals; the others check only an entry's length


class LandmarkCache:
    def __init__(self, settings: Settings, catalogue: Catalogue | None = None) -> None:
        """What the `catalogue`'s stores forget is erased from Redis."""
        self._catalogue = catalogue
        self._redis, self._limit = connect(settings), settings.redis_cache_mb * 10**6
        self._in_use = weakref.WeakValueDictionary[str, Kernel]()
        self._sizes: dict[str, int] = {}
        self._lock = threading.Lock()
        # In a thread of its own, so that a hung Redis holds up no decision.
        threading.Thread(target=self._keep_filled, daemon=True).start()

    def __call__(self, model: Model, threads: int) -> Kernel:
        key = _key(model.ref.id)
        try:
            content = self._get(key)
        except redis.RedisError as error:
            failed(error)
            content = None
        if content:
            log.info("Loaded the compiled landmarks of %s from Redis", model.ref.name)
            kernel: Kernel = comparer_for(model.config).restore(model, _arrays(content), threads)
        else:
            log.info("Compiling the landmarks of %s from the model folder", model.ref.name)
            with self._lock:
                earlier = list(self._in_use.values())[::-1]
            kernel = compile_landmarks(model, threads, earlier)
        with self._lock:
            self._in_use[key], self._sizes[key] = kernel, len(content) + SEAL_BYTES if content else 0
        return kernel

    def renew(self, verify: bool = False) -> None:
        """Put off the expiry of the entries in use, and write those that are missing or damaged."""
        with self._lock:
            kernels = dict(self._in_use)
        if self._catalogue:
            erase(self._redis, self._catalogue.forgotten())
            for key in [_key(ref.id) for ref in self._catalogue.successors]:  # it may have been written since
                kernels.pop(key, None)
                self._redis.unlink(key)
        for key, kernel in kernels.items():
            if self._sizes[key] > self._limit:
                continue
            length = self._redis.strlen(key) if self._redis.type(key) == b"string" else 0
            if length and length == self._sizes[key] and (not verify or self._is_whole(key)):
                self._redis.expire(key, KEEP_SECONDS)
                continue
            pieces = _pieces(kernel.arrays)
            self._sizes[key] = sum(map(len, pieces)) + SEAL_BYTES
            if self._make_room(key):
                transaction = self._redis.pipeline()
                transaction.set(key, seal(key, pieces), ex=KEEP_SECONDS)
                for piece in pieces:
                    transaction.append(key, piece)
                transaction.execute()

    def _keep_filled(self) -> None:
        time.sleep(1)
        for turn in range(1, 2**63):
            try:
                self.renew(verify=turn % VERIFY_EVERY == 0)
            except redis.RedisError as error:
                failed(error)
            except LikewiseError as error:
                log.error("%s", error)
            time.sleep(RENEW_SECONDS)

    def _get(self, key: str) -> bytes | None:
        # The compiled kernel does not check its indices, so it must never see damaged arrays.
        content = unsealed(key, cast(bytes | None, self._redis.get(key)))
        metrics.CACHE.labels("hit" if content else "miss").inc()
        return content

    def _is_whole(self, key: str) -> bool:
        """Read in pieces, since the whole entry would stand in memory three times over."""
        starts = range(SEAL_BYTES, self._sizes[key], PIECE_BYTES)
        pieces = (cast(bytes, self._redis.getrange(key, start, start + PIECE_BYTES - 1)) for start in starts)
        return self._redis.getrange(key, 0, SEAL_BYTES - 1) == seal(key, pieces)

    def _make_room(self, key: str) -> bool:
        """Evict entries that are not in use, the least recently used first."""
        others: list[Any] = [
            other for other in self._redis.scan_iter(f"{PREFIX}*", 1_000, "string") if other != key.encode()
        ]
        entries: list[Any] = sorted((self._redis.ttl(one), self._redis.strlen(one), one) for one in others)
        excess = self._sizes[key] + sum(size for _, size, _ in entries) - self._limit
        for ttl, size, other in entries:
            if excess > 0 and ttl < KEEP_SECONDS - IN_USE_SECONDS:
                self._redis.unlink(other)
                excess -= size
        return bool(excess <= 0)


def _key(id: str) -> str:
    return f"{PREFIX}{LAYOUT}:{id}"


def _pieces(arrays: Arrays) -> list[memoryview]:
    """A line that describes the arrays, then views of their bytes. Saving them would copy them twice."""
    line = json.dumps({name: (array.dtype.str, array.shape) for name, array in arrays.items()}) + "\n"
    return [memoryview(line.encode()), *(array.ravel().view(np.uint8).data for array in arrays.values())]


def _arrays(content: bytes) -> Arrays:
    stream = io.BytesIO(content)
    arrays = {name: np.empty(shape, dtype) for name, (dtype, shape) in json.loads(stream.readline()).items()}
    for array in arrays.values():
        stream.readinto(array.ravel().view(np.uint8).data)
    return arrays
