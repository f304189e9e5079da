"""What has been erased, remembered in a store as salted hashes so that it does not come back."""

import functools
import hashlib
import json
import math
import secrets
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, TypeAlias

from cachetools import LRUCache, cached
from pydantic import BaseModel, Field

from likewise.core.errors import LikewiseError
from likewise.core.files import atomic_file, sha256
from likewise.data.marks import Mark

FORMAT = 1
FILE = "forgotten.json"
ALWAYS, NEVER = 1e11, -math.inf  # as times, in seconds since 1970

# A "text" also covers the texts that become it once they are masked. A "form" is what a model stores of a
# text, which other people's texts may become too, so it covers only itself.
Kind: TypeAlias = Literal["text", "form", "source", "id", "key", "row"]
# By `entry`: the time up to which requests are covered. A later one is new data, unless that is ALWAYS.
Entries: TypeAlias = Mapping[str, float]


def entry(kind: Kind, value: str) -> str:
    """`value` is a text's hash, a request's source, id or key, or a row's id. This is part of the format."""
    return hashlib.blake2b(ascii((kind, value)).encode(), digest_size=16).hexdigest()


class Ledger(BaseModel):
    format: int = FORMAT
    salt: str = Field(default_factory=lambda: secrets.token_hex(16), pattern="^[0-9a-f]{32}$")
    hashes: dict[str, float] = {}
    recognisers: list[str] = []  # the parsers that had masked the names in forgotten forms

    def until(self, entry: str) -> float:
        return self.hashes.get(self._salted(entry), NEVER)

    def adding(self, entries: Entries, recognisers: Iterable[str] = ()) -> "Ledger":
        added = {self._salted(entry): max(time, self.until(entry)) for entry, time in entries.items()}
        hashes = dict(sorted((self.hashes | added).items()))
        return Ledger(salt=self.salt, hashes=hashes, recognisers=sorted({*self.recognisers, *recognisers}))

    def _salted(self, entry: str) -> str:
        return hashlib.blake2b(entry.encode(), key=self.salt.encode(), digest_size=16).hexdigest()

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

    def __contains__(self, text: str) -> bool:
        """Whether it must not be a landmark, or be quoted."""
        return self.text_until(text) > NEVER

    def text_until(self, text: str) -> float:
        return self.until(_entries_of(text) if self else ())

    def until(self, entries: Iterable[str]) -> float:
        return max((ledger.until(one) for one in entries for ledger in self._ledgers), default=NEVER)


# The same landmarks are quoted over and over, and masking them is slow.
@cached(LRUCache(100_000), lambda text: sha256(text.encode(errors="surrogatepass")), threading.Lock())
def _entries_of(text: str) -> tuple[str, ...]:
    own = Mark.of(text)
    return entry("form", own.text), *(entry("text", hash) for hash in set(own))
