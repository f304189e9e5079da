"""A model's landmarks as others may see them, and finding a landmark by what they saw or sent."""

import functools
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from cachetools import LRUCache, cached

from likewise.core.messages import LONG, Argument, Pairs
from likewise.data.fields import SHARED, category
from likewise.model.folder import Model
from likewise.model.redaction import Redactor, moved
from likewise.privacy.first_masking import first_forms
from likewise.privacy.ledger import Forgotten
from likewise.privacy.marks import Mark, Private, hashes_of
from likewise.privacy.origins import Origin, text_hash, text_key
from likewise.privacy.phrases import Phrase, Words, words_of
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.cleaning.message import as_read, gist_of
from likewise.text.masking import mask
from likewise.text.spelling import tidy

CACHED = 200_000  # landmarks
REDACTED = 2_000  # landmarks of one model
PASSAGE_WORDS = 3  # fewer name a landmark only together with its key

Index: TypeAlias = dict[str, list[int]]  # landmarks by a hash


class Quotes:
    def __init__(self, model: Model) -> None:
        self.records, self._config, self._parser = model.landmarks, model.config, model.manifest.parser
        self.ref, self._unchanged = model.ref, set[int]()
        self._redacted, self.key = functools.lru_cache(REDACTED)(self._redact), functools.cache(self._key)

    def redacted(self, number: int) -> Squeezed | None:
        """Clean and mask a landmark without origins, which was stored whole. None if that changes nothing."""
        return None if self.records[number].origins or number in self._unchanged else self._redacted(number)

    def text(self, number: int) -> str:
        """All that may be shown of a landmark."""
        return (self.redacted(number) or self.records[number]).text

    def argument(self, number: int) -> Argument | None:
        """Its labelled phrase within that text."""
        own, redacted = self.records[number].argument, self.redacted(number)
        return moved(own, redacted) if own and redacted else own

    def fields(self, number: int) -> Pairs:
        """Those of its fields whose value several landmarks have. A rare one could tell whose it is."""
        own = self.records[number].fields
        return tuple((name, value) for name, value in own if self._sharing[name, category(value)] >= SHARED)

    @functools.cached_property
    def _sharing(self) -> Counter[tuple[str, str]]:
        return Counter((name, category(value)) for one in self.records for name, value in one.fields)

    def _key(self, number: int) -> str:
        """A citation's `example`."""
        return text_hash(self.text(number))

    def keys(self, number: int) -> set[str]:
        """Its key, and that of a citation which showed it as it is stored."""
        return {self.key(number), text_hash(self.records[number].text)}

    def shown_as(self, text: str, key: str | None = None) -> list[int]:
        """The landmarks with this text or, if one is given, this key. It may be as stored or as shown."""
        if stored := self._by_hash.get(key := key or text_hash(text)):
            return stored
        return [i for i in self._near(text) if not self.records[i].origins and self.key(i) == key]

    def containing(self, passage: str) -> list[int]:
        """The long landmarks of which this may be the cited passage."""
        if len(words_of(passage)) < PASSAGE_WORDS:
            return []
        long = (i for i in self._near(passage) if len(self.records[i].text) > LONG)
        return [i for i in long if text_key(passage) in text_key(self.text(i))]

    def quoting(self, text: str) -> list[int]:
        """The landmarks that repeat all that a long text says, as a forwarded mail does."""
        if not (phrase := Phrase(mask(gist_of(text)))).is_telling:
            return []
        near = (i for i, words in enumerate(self._words) if phrase.distinct <= words)
        return [i for i in near if phrase.is_in(Words(self.records[i].text))]

    def made_from(self, text: str) -> list[int]:
        """The landmarks that came from this text or, if they have no origins, may have."""
        origins = map(Origin.of, {text, tidy(read) if (read := as_read(text)) != text else text})
        found = {i for one in origins for i in self._by_origin.get(one.exact or one.words, ())}
        for form in first_forms(text, self.recognisers):
            found.update(i for i in self._by_hash.get(text_hash(form), ()) if not self.records[i].origins)
        return sorted(found)

    def is_marked(self, number: int, private: Private) -> bool:
        record = self.records[number]
        return private.covers(record.text, record.origins) or self.key(number) in private.hashes

    def marked(self, private: Private) -> set[int]:
        return {number for mark in private.marks for number in self.marked_by(mark)}

    def marked_by(self, mark: Mark) -> set[int]:
        """By the rule of `Private.covers`."""
        same, masked = self._by_mark
        return {*same.get(mark.text, ()), *same.get(mark.masked, ()), *masked.get(mark.text, ())}

    @functools.cached_property
    def recognisers(self) -> list[str]:
        """Its parser, if that has masked names in landmarks without origins."""
        return [self._parser] * any("[name]" in one.text and not one.origins for one in self.records)

    def _redact(self, number: int) -> Squeezed | None:
        record = self.records[number]
        (redacted,) = self._redactor([record.text], has_spans=bool(record.argument))
        if redacted.text != record.text:
            return redacted
        self._unchanged.add(number)
        return None

    def _near(self, text: str) -> Iterator[int]:
        """The landmarks that have all its words. Only those need to be redacted, which is slow."""
        wanted = Phrase(text).distinct
        return (i for i, words in enumerate(self._words) if wanted <= words)

    @functools.cached_property
    def _redactor(self) -> Redactor:
        return Redactor(self._config, self._parser, dict.fromkeys(one.text for one in self.records))

    @functools.cached_property
    def _words(self) -> list[set[str]]:
        return [Words(one.text).distinct for one in self.records]

    @functools.cached_property
    def _by_hash(self) -> Index:
        return _index([text_hash(one.text)] for one in self.records)

    @functools.cached_property
    def _by_origin(self) -> Index:
        return _index({origin.exact or origin.words for origin in one.origins} for one in self.records)

    @functools.cached_property
    def _by_mark(self) -> tuple[Index, Index]:
        hashes = [hashes_of(one.text, one.origins) for one in self.records]
        return _index(same for same, _ in hashes), _index(masked for _, masked in hashes)


def _index(keys: Iterable[Iterable[str]]) -> Index:
    numbers = Index()
    for number, own in enumerate(keys):
        for key in own:
            numbers.setdefault(key, []).append(number)
    return numbers


@cached(LRUCache(CACHED, lambda quotes: len(quotes.records)), lambda model: model.ref.id, threading.Lock())
def quotes_of(model: Model) -> Quotes:
    return Quotes(model)


def forgotten_in(model: Model, forgotten: Forgotten) -> dict[int, tuple[Origin, ...]]:
    """The landmarks that hold something forgotten, each with the origins that it may keep, if any."""
    left = {}
    for number, one in enumerate(quotes_of(model).records if forgotten else ()):
        kept = tuple(origin for origin in one.origins if not forgotten.covers(origin))
        if kept != one.origins or forgotten.erases(one.text, one.origins):
            left[number] = kept
    return left
