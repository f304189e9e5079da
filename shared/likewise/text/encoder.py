"""The ONNX sentence encoder, which gives both static and contextual vectors."""

import functools
import itertools
import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from likewise.core.arrays import Floats, Ints, unit
from likewise.core.errors import LikewiseError
from likewise.core.files import sha256
from likewise.core.onnx_runtime import open_session
from likewise.text import multilingual
from likewise.text.downloads import (
    ENCODER,
    ENCODER_SHA256,
    INT8_STEPS,
    encoder_files,
    in_int8,
    is_default_encoder,
)
from likewise.text.instance import Instance
from likewise.text.parse import Parse
from likewise.text.pieces import MOST_PIECES, first_of_each, pieces_of
from likewise.text.tokenizer import SentencePieces, WordPieces

WINDOW = 254  # word pieces; with its two markers, the longest input that MiniLM is meant for
BATCH_PIECES = 256  # larger batches are no quicker, and their memory is never given back
CACHED_LEMMAS = 50_000


class Encoder:
    def __init__(
        self,
        name: str,
        network: Path | bytes,
        tokenizer: bytes,
        threads: int,
        checksums: dict[str, str] | None = None,
    ) -> None:
        """`network` is ONNX, from word pieces to their states. `tokenizer` is a tokenizer.json, or a
        SentencePiece model.
        """
        self.name, self.network, self.tokenizer, self._threads = name, network, tokenizer, threads
        self.checksums = checksums or {"model.onnx": sha256(network), "tokenizer.json": sha256(tokenizer)}
        try:
            self._session = open_session(network, 1)
            self._tokenizer = (SentencePieces if name == multilingual.ENCODER else WordPieces)(tokenizer)
        except Exception as error:  # neither library has an error class
            raise LikewiseError(f"Cannot load the encoder ({name}): {error}") from error
        self._lemmas: LRUCache[str, Floats] = LRUCache(CACHED_LEMMAS)
        self._lock = threading.Lock()  # models share an encoder, and the cache is not thread-safe

    def encode(self, parses: Sequence[Parse], kinds: Collection[str]) -> list[Instance]:
        """Give each parse these kinds: "static", "contextual" or "sentence", and with those two "pieces".

        With "pieces" come "sizes": what each contextual vector counts for in the sentence's.
        """
        instances = [Instance(parse, {}) for parse in parses]
        if "static" in kinds:
            texts = [self.lemmas(parse) for parse in parses]
            for instance, lemmas, words in zip(instances, texts, self.static(texts), strict=True):
                instance.vectors["static"] = words
                instance.cut |= lemmas != [word.lemma for word in instance.parse.words]
        if "contextual" in kinds or "sentence" in kinds:
            pieces = [pieces_of(parse, self._tokenizer) for parse in parses]
            states = self._states([own.ids for own in pieces])
            for instance, own, (rows, whole) in zip(instances, pieces, states, strict=True):
                vectors = _rounded(sums := np.vstack([own.sum_by_word(rows), whole]))
                instance.vectors.update({"contextual": vectors[:-1], "sentence": vectors[-1:]})
                instance.cut |= own.cut
                if "pieces" in kinds:
                    instance.vectors["pieces"] = own.first_by_word()
                    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
                    instance.vectors["sizes"] = lengths[:-1] / lengths[-1]
        return instances

    def lemmas(self, parse: Parse) -> list[str]:
        """Each word's lemma, or its beginning if the text's lemmas have too many pieces."""
        lemmas = [word.lemma for word in parse.words]
        distinct = list(dict.fromkeys(lemmas))
        if (joined := "".join(distinct)).isascii() and len(joined) <= MOST_PIECES:  # a piece takes a letter
            return lemmas
        encodings = map(self._tokenizer, distinct)
        ends = [(owner, end) for owner, encoding in enumerate(encodings) for _, end in encoding.offsets]
        if len(ends) <= MOST_PIECES:
            return lemmas
        kept = (ends[i] for i in first_of_each(np.array([owner for owner, _ in ends])))
        beginnings = {distinct[owner]: distinct[owner][:end] for owner, end in kept}
        return [beginnings.get(lemma, lemma) for lemma in lemmas]

    def static(self, texts: Sequence[list[str]]) -> list[Floats]:
        """For each text, the vectors of its lemmas, each encoded alone [words, d]."""
        lemmas = dict.fromkeys(itertools.chain.from_iterable(texts))
        with self._lock:
            known = {lemma: self._lemmas[lemma] for lemma in lemmas if lemma in self._lemmas}
        new = [lemma for lemma in lemmas if lemma not in known]
        states = self._states([self._tokenizer(lemma).ids for lemma in new])
        known.update((lemma, _rounded(whole)) for lemma, (_, whole) in zip(new, states, strict=True))
        with self._lock:
            self._lemmas.update((lemma, known[lemma]) for lemma in new)
        return [np.stack([known[lemma] for lemma in text]) for text in texts]

    def _states(self, texts: Sequence[Ints | list[int]]) -> list[tuple[Floats, Floats]]:
        """Each text's states at its pieces [pieces, d], and the sum of all its states [d]."""
        windows = [
            np.array_split(ids, -(-len(ids) // WINDOW)) if len(ids) > WINDOW else [ids] for ids in texts
        ]
        opening, closing = self._tokenizer.opening, self._tokenizer.closing
        states = iter(self._run([[opening, *w, closing] for text in windows for w in text]))
        results = []
        for text in windows:
            own = list(itertools.islice(states, len(text)))
            results.append((np.concatenate([s[1:-1] for s in own]), np.concatenate(own).sum(axis=0)))
        return results

    def _run(self, windows: list[list[int]]) -> list[Floats]:
        """Each thread takes whole batches, since a product is too small to be worth sharing."""
        batches = _batches(windows)
        inputs = [np.array([windows[i] for i in batch], np.int64) for batch in batches]
        with ThreadPoolExecutor(self._threads) as pool:
            outputs = (pool.map if self._threads > 1 and len(batches) > 1 else map)(self._run_batch, inputs)
            states = dict(zip(itertools.chain(*batches), itertools.chain(*outputs), strict=True))
        return [states[i] for i in range(len(windows))]

    def _run_batch(self, ids: Ints) -> Floats:
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        states: Floats = self._session.run(None, inputs)[0]
        return states


def _batches(windows: list[list[int]]) -> list[list[int]]:
    """By position. Only windows of one length share a batch: padding would change the last digits."""
    by_length, batches = defaultdict(list), []
    for i, window in enumerate(windows):
        by_length[len(window)].append(i)
    for length, members in by_length.items():
        size = BATCH_PIECES // length
        batches += [members[start : start + size] for start in range(0, len(members), size)]
    return batches


@functools.cache
def load_encoder(folder: Path | None, threads: int) -> Encoder:
    """The encoder in `folder`, or the default one. Those who ask for the same share it."""
    network, tokenizer = encoder_files(folder)
    return Encoder("custom" if folder else ENCODER, network, tokenizer.read_bytes(), threads)


@functools.cache
def load_int8_encoder(folder: Path | None, threads: int) -> Encoder:
    """The default encoder in int8, or the one in `folder` as it is, unless that is a copy of the default."""
    if folder and not is_default_encoder(folder):
        return load_encoder(folder, threads)
    network, tokenizer = encoder_files(folder)
    return Encoder(f"{ENCODER} in int8", in_int8(network), tokenizer.read_bytes(), threads, int8_checksums())


@functools.cache
def load_multilingual_encoder(threads: int) -> Encoder:
    """Models of all languages but English share it."""
    network, tokenizer = multilingual.encoder_files()
    return Encoder(multilingual.ENCODER, network, tokenizer.read_bytes(), threads, multilingual.SHA256)


def int8_checksums() -> dict[str, str]:
    """Of what it is made from, since the bytes of its file may change with the onnx library."""
    return {Path(name).name: own for name, own in ENCODER_SHA256.items()} | {"steps": sha256(INT8_STEPS)}


def _rounded(vectors: Floats) -> Floats:
    # Models store float16, so training and serving must see the same rounding.
    return unit(vectors).astype(np.float16)
