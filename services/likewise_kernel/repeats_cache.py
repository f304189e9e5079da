"""The kernel values of repeated texts, kept in Redis."""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

import numpy as np
import redis
import safetensors.numpy

from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import Model
from likewise.pipeline.comparers import Comparer
from likewise.pipeline.jobs import Compared, Parsed
from likewise.pipeline.kernel import KernelSource, KernelStage
from likewise.sparse.payloads import KernelValues, Neighbours
from likewise.streaming.service import metrics
from likewise_kernel.redis_link import connect, failed, sealed, unsealed

PREFIX = "likewise:repeats:"
LAYOUT = 4
# A text's hash picks one of a fixed number of slots, which bounds the cache with no bookkeeping.
SLOT_BYTES = 32_000
KEEP_SECONDS = 3600
AVOID_SECONDS = 30  # after a failure, or a hung Redis would hold up every batch


class RememberingKernelStage(KernelStage):
    def __init__(self, catalogue: Catalogue, source: KernelSource, settings: Settings) -> None:
        self._redis, self._slots = connect(settings), settings.redis_repeats_mb * 10**6 // SLOT_BYTES
        self._avoided_until = 0.0
        super().__init__(catalogue, source, settings)

    def process_with(self, model: Model, loaded: Comparer, jobs: Sequence[Parsed]) -> list[Compared]:
        if (
            model.config.commands or time.monotonic() < self._avoided_until
        ):  # a command's would not fit a slot
            return super().process_with(model, loaded, jobs)
        # All that the values depend on.
        names = [
            ascii((LAYOUT, model.ref.id, job.parse, (model.is_sparse and job.request.about) or None))
            for job in jobs
        ]
        arrays = self._recall(names)
        metrics.REPEATS.inc(sum(name in arrays for name in names))
        if new := {name: job for name, job in zip(names, jobs, strict=True) if name not in arrays}:
            fresh = [replace(job, truncated=False) for job in new.values()]  # to learn what the encoder cuts
            for name, job in zip(new, super().process_with(model, loaded, fresh), strict=True):
                arrays[name] = {**job.values._asdict(), "cut": np.array([job.truncated])}
            self._remember({name: safetensors.numpy.save(arrays[name]) for name in new})
        found = zip(jobs, (arrays[name] for name in names), strict=True)
        kind = Neighbours if model.is_sparse else KernelValues
        return [
            job.compared(kind._make(map(one.get, kind._fields)), bool(one["cut"][0])) for job, one in found
        ]

    def _recall(self, names: list[str]) -> dict[str, dict[str, Any]]:
        with self._may_fail():
            entries = cast(list[bytes | None], self._redis.mget([self._slot(name) for name in names]))
            contents = zip(names, map(unsealed, names, entries), strict=True)
            return {name: safetensors.numpy.load(content) for name, content in contents if content}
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
