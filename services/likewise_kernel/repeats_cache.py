"""The kernel values of repeated texts, kept in Redis."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import msgpack
import redis

from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.pipeline.jobs import Compared, Parsed, Values
from likewise.pipeline.kernel import AnyComparer, KernelSource, KernelStage
from likewise.streaming.kafka.wire import pack_payload, unpack_payload
from likewise.streaming.service import metrics
from likewise_kernel.redis_link import connect, failed, sealed, unsealed

PREFIX = "likewise:repeats:"
LAYOUT = 8
# A text's hash picks one of a fixed number of slots, which bounds the cache with no bookkeeping.
SLOT_BYTES = 32_000
KEEP_SECONDS = 3600
AVOID_SECONDS = 30  # after a failure, or a hung Redis would hold up every batch


class RememberingKernelStage(KernelStage):
    def __init__(self, catalogue: Catalogue, settings: Settings, source: KernelSource) -> None:
        self._redis, self._slots = connect(settings), settings.redis_repeats_mb * 10**6 // SLOT_BYTES
        self._avoided_until = 0.0
        super().__init__(catalogue, settings, source)

    def process_with(self, model: Model, loaded: AnyComparer, jobs: Sequence[Parsed]) -> list[Compared]:
        if time.monotonic() < self._avoided_until:
            return super().process_with(model, loaded, jobs)
        # All that the values depend on.
        names = [
            ascii((LAYOUT, model.ref.id, job.parse, job.request.about, job.request.fields)) for job in jobs
        ]
        found = self._recall(names)
        metrics.REPEATS.inc(sum(name in found for name in names))
        if new := {name: job.query for name, job in zip(names, jobs, strict=True) if name not in found}:
            found |= zip(new, loaded(list(new.values())), strict=True)
            self._remember({name: _dumped(*found[name]) for name in new})
        return [job.compared(*found[name]) for job, name in zip(jobs, names, strict=True)]

    def _recall(self, names: list[str]) -> dict[str, tuple[Values, bool]]:
        with self._may_fail():
            entries = cast(list[bytes | None], self._redis.mget([self._slot(name) for name in names]))
            contents = zip(names, map(unsealed, names, entries), strict=True)
            return {name: _loaded(content) for name, content in contents if content}
        return {}

    def _remember(self, contents: dict[str, bytes]) -> None:
        with self._may_fail(), self._redis.pipeline(transaction=False) as commands:
            for name, content in contents.items():
                if len(entry := sealed(name, content)) <= SLOT_BYTES:
                    commands.set(self._slot(name), entry, ex=KEEP_SECONDS)
            commands.execute()

    def _slot(self, name: str) -> str:
        return f"{PREFIX}{int.from_bytes(hashlib.sha256(name.encode()).digest()) % self._slots}"

    @contextmanager
    def _may_fail(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            failed(error)
            self._avoided_until = time.monotonic() + AVOID_SECONDS


def _dumped(values: Values, cut: bool) -> bytes:
    return bytes(msgpack.packb([pack_payload(values), cut]))


def _loaded(content: bytes) -> tuple[Values, bool]:
    values, cut = msgpack.unpackb(content)
    return unpack_payload(values), cut
