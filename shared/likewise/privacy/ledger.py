"""What has been erased, remembered in a store as salted hashes so that it does not come back."""

import functools
import hashlib
import json
import math
import secrets
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from cachetools import LRUCache, cached
from pydantic import BaseModel, Field

from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_file, sha256
from likewise.core.orders import Erasure
from likewise.privacy.first_masking import first_forms
from likewise.privacy.marks import Mark
from likewise.privacy.origins import Origin, text_hash, words_hash
from likewise.privacy.phrases import Words

FORMAT = 2  # which added the kinds "origin", "example" and "phrase"
FILE = "forgotten.json"
ALWAYS, NEVER = 1e11, -math.inf  # as times, in seconds since 1970

Kind: TypeAlias = Literal[
    "text",  # a text's hash. It also covers the texts that `first_mask` turns into that text
    "form",  # the hash of a landmark that has no origins, alone or with its row's id
    "origin",  # an origin's `words`, alone or with its `id`
    "example",  # a citation's `example`, alone or with the id of a version
    "phrase",  # words that a request contains
    "source",  # this and the next two are a request's
    "id",
    "key",
    "row",  # a row's id
]


def entry(kind: Kind, *values: str) -> str:
    """This is part of the format."""
    return hashlib.blake2b(ascii((kind, *values)).encode(), digest_size=16).hexdigest()


class Ledger(BaseModel):
    format: int = FORMAT
    salt: str = Field(default_factory=lambda: secrets.token_hex(16), pattern="^[0-9a-f]{32}$")
    # By `entry`: the time up to which requests are covered. A later one is new data, unless that is ALWAYS.
    hashes: dict[str, float] = {}
    lengths: dict[int, float] = {}  # of the phrases, in words, each with the latest such time
    recognisers: list[str] = []  # the parsers that had masked the names in forgotten forms

    def until(self, entry: str) -> float:
        return self.hashes.get(self._salted(entry), NEVER)

    def adding(self, erasure: Erasure) -> "Ledger":
        hashes = {self._salted(one): max(time, self.until(one)) for one, time in erasure.entries.items()}
        lengths = {n: max(time, self.lengths.get(n, NEVER)) for n, time in erasure.lengths.items()}
        return Ledger(
            salt=self.salt,
            hashes=dict(sorted((self.hashes | hashes).items())),
            lengths=self.lengths | lengths,
            recognisers=sorted({*self.recognisers, *erasure.recognisers}),
        )

    def _salted(self, entry: str) -> str:
        return hashlib.blake2b(entry.encode(), key=self.salt.encode(), digest_size=16).hexdigest()

    @functools.cached_property
    def latest(self) -> float:
        return max((time for time in self.hashes.values() if time != ALWAYS), default=NEVER)

    @functools.cached_property
    def checksum(self) -> str:
        return sha256(self.model_dump_json().encode())

    def write(self, store: Path) -> None:
        with atomic_file(store / FILE) as draft:
            draft.write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_ledger(store: Path) -> Ledger:
    try:
        return _parsed((store / FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Ledger()
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise LikewiseError(f"{store / FILE} cannot be read: {str(error)[:300]}") from None


@functools.lru_cache(4)
def _parsed(content: bytes) -> Ledger:
    if (fields := json.loads(content))["format"] > FORMAT:
        raise ValueError("its format is too new for this release. Upgrade Likewise.")
    return Ledger.model_validate(fields | {"salt": fields["salt"]})


class Forgotten:
    """What some stores have forgotten. It is false if that is nothing."""

    def __init__(self, ledgers: Iterable[Ledger] = ()) -> None:
        self._ledgers = [ledger for ledger in ledgers if ledger.hashes]

    def __bool__(self) -> bool:
        return bool(self._ledgers)

    @property
    def state(self) -> str:
        """It changes whenever more is forgotten."""
        return " ".join(ledger.checksum for ledger in self._ledgers)

    @functools.cached_property
    def latest(self) -> float:
        """When something was last forgotten."""
        return max((ledger.latest for ledger in self._ledgers), default=NEVER)

    def __contains__(self, text: str) -> bool:
        """Whether a text of which nothing else is known must not be a landmark, or be quoted."""
        return self.text_until(text) > NEVER

    def covers(self, origin: Origin) -> bool:
        """Whether no landmark may come from it."""
        own, id = (
            [*(entry("origin", words) for words in origin.wordings), *origin.request[:1]],
            origin.id or "",
        )
        own += [entry("origin", words, id) for words in origin.wordings if id or not origin.request]
        if origin.request:  # it is known whose it is, so it does not go with another's text that is like it
            return self.until(own) > NEVER or self.until([entry("text", origin.exact or "")]) == ALWAYS
        for hash in filter(None, (origin.exact, origin.masked)):
            own += entry("text", hash), entry("form", hash), entry("form", hash, id)
        return self.until([*own, *(entry("text", words) for words in origin.wordings)]) > NEVER

    def bars(self, text: str, id: str | None = None, request: tuple[str, ...] = ()) -> bool:
        """Whether an example must not be learned."""
        if not self:
            return False
        parsers = {parser for ledger in self._ledgers for parser in ledger.recognisers}
        forms = () if request else first_forms(text, parsers)
        hashes = (*map(text_hash, forms), *map(words_hash, forms))
        entries = (one for hash in hashes for one in (entry("form", hash), entry("form", hash, id or "")))
        return self.covers(Origin.of(text, id, request)) or self.until(entries) > NEVER

    def erases(self, text: str, origins: Sequence[Origin]) -> bool:
        """Whether nothing may be left of a landmark."""
        if origins:
            return all(map(self.covers, origins))
        hashes = text_hash(text), Origin.of(text).words
        own = entry("example", hashes[0]), entry("origin", hashes[1])
        return text in self or self.until(own) > NEVER

    def has_example(self, key: str, versions: Iterable[str], time: float) -> bool:
        """Whether an example that was cited at this time, from one of these versions, has been erased."""
        return time <= self.until([entry("example", key), *(entry("example", key, id) for id in versions)])

    def has_phrase_of(self, texts: Iterable[str], sent: float) -> bool:
        """Whether a request with these texts contains a name that was forgotten since it was sent."""
        lengths = {n for ledger in self._ledgers for n, time in ledger.lengths.items() if sent <= time}
        readings = (words for text in (texts if lengths else ()) for words in Words(text).readings)
        phrases = (words[i : i + n] for words in readings for n in lengths for i in range(len(words) - n + 1))
        return sent <= self.until(entry("phrase", *phrase) for phrase in phrases)

    def text_until(self, text: str) -> float:
        return self.until(_entries_of(text) if self else ())

    def until(self, entries: Iterable[str]) -> float:
        return max((ledger.until(one) for one in entries for ledger in self._ledgers), default=NEVER)


# The same landmarks are quoted over and over, and masking them is slow.
@cached(LRUCache(100_000), lambda text: sha256(text.encode(errors="surrogatepass")), threading.Lock())
def _entries_of(text: str) -> tuple[str, ...]:
    own = Mark.of(text)
    return entry("form", own.text), *(entry("text", hash) for hash in {*own, Origin.of(text).words})
