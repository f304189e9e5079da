"""The kernel values of all examples. After a small change, most rows and columns are in the cache."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from likewise.core.arrays import Floats, Ints
from likewise.core.progress import Progress
from likewise.dense.kernel import LandmarkKernel, vectors_needed
from likewise.model.config import DenseConfig
from likewise.text.pieces import MOST_PIECES
from likewise.training.cache import Entry, entries_of, key_of, keys_of
from likewise.training.corpus import Corpus

KEY_BYTES = 16
MOST_CACHED = 2**27  # values; more would push the parses and vectors out


def kernel_values(
    corpus: Corpus, landmarks: Corpus, kernel: LandmarkKernel, config: DenseConfig, progress: Progress
) -> Floats:
    """float32 [examples, landmarks]"""
    c = np.empty((len(corpus.labels), len(landmarks.labels)), np.float32)
    # Static vectors are centred on the landmarks, so each value depends on all of them.
    stable = not config.fine_tuning and "static" not in vectors_needed(config.kernels)
    rows = _CachedRows(landmarks, kernel, config) if stable and c.size <= MOST_CACHED else None

    def fill(positions: Sequence[int]) -> None:
        part = corpus.subset(positions)
        c[list(positions)] = rows(part) if rows else kernel(part.instances)

    progress.map("Kernels", fill, range(len(c)))
    return c


class _CachedRows:
    """A cached row begins with the name of its list of landmarks, which is cached under that name."""

    def __init__(self, landmarks: Corpus, kernel: LandmarkKernel, config: DenseConfig) -> None:
        self._cache, self._landmarks, self._config = landmarks.cache, landmarks, config
        language, self._threads = landmarks.language, kernel.threads
        encoder = language.encoder.checksums if vectors_needed(config.kernels) else None
        self._kind = repr((language.parser_name, encoder, MOST_PIECES, config.kernels))
        self._keys = keys_of("", landmarks.examples)
        self._name = key_of("landmarks", self._keys)
        self._cache.put([Entry(self._name, b"".join(self._keys))])
        self._plans: dict[bytes, tuple[Ints, LandmarkKernel | None]] = {
            b"": (np.full(len(self._keys), -1), kernel)
        }

    def __call__(self, corpus: Corpus) -> Floats:
        c = np.empty((len(corpus.labels), len(self._keys)), np.float32)
        kept, by_name = (
            [row or b"" for row in self._cache.get(keys_of(self._kind, corpus.examples))],
            defaultdict(list),
        )
        for i, row in enumerate(kept):
            by_name[row[:KEY_BYTES]].append(i)
        for name, members in by_name.items():
            old_column, missing = self._plan(name)
            known = old_column >= 0
            for i in members:
                c[i, known] = np.frombuffer(kept[i][KEY_BYTES:], np.float32)[old_column[known]]
            if missing:
                c[np.ix_(np.array(members), np.flatnonzero(~known))] = missing(
                    corpus.subset(members).instances
                )
        changed = (i for i, row in enumerate(kept) if row[:KEY_BYTES] != self._name)
        self._cache.put(
            entries_of(self._kind, ((corpus.examples[i], self._name + c[i].tobytes()) for i in changed))
        )
        return c

    def _plan(self, name: bytes) -> tuple[Ints, LandmarkKernel | None]:
        """Each landmark's column in that list, or −1, and the kernel against those that have none."""
        if name not in self._plans:
            keys = self._cache.get([name])[0] or b""
            column = {keys[i : i + KEY_BYTES]: i // KEY_BYTES for i in range(0, len(keys), KEY_BYTES)}
            old_column = np.array([column.get(own, -1) for own in self._keys])
            new = self._landmarks.subset(np.flatnonzero(old_column < 0).tolist()).instances
            kernel = LandmarkKernel.compile(self._config.kernels, new, self._threads) if new else None
            self._plans[name] = old_column, kernel
        return self._plans[name]
