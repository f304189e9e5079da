"""The examples of all the versions in a store, and those that the audit trail cites."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from likewise.audit.records import Record
from likewise.audit.trail import Trail
from likewise.model.quotes import Quotes, quotes_of
from likewise.model.store import Store
from likewise.privacy.origins import Origin, text_hash
from likewise.privacy.phrases import Words
from likewise.text.masking import mask
from likewise.text.masks import MASK


@dataclass(eq=False)
class Example:
    """A landmark as it came from one text. Many versions may hold it."""

    text: str  # as it is stored
    id: str | None
    origin: Origin | None  # None in a folder of format 3 or earlier
    model: str
    since: float  # when the first of those versions was added
    places: list[tuple[Quotes, int]] = field(default_factory=list)

    @functools.cached_property
    def keys(self) -> set[str]:
        """What citations call it."""
        quotes, number = self.places[-1]
        return quotes.keys(number)

    @property
    def values(self) -> set[str]:
        """Those of its fields."""
        return {value for quotes, number in self.places for _, value in quotes.records[number].fields}

    @property
    def is_personal(self) -> bool:
        """Whether personal data stands in what is stored."""
        return has_more_masks(self.shown, self.text) or mask(self.text) != self.text

    @property
    def shown(self) -> str:
        quotes, number = self.places[-1]
        return quotes.text(number)

    def is_older_than(self, request: Record) -> bool:
        """Then it did not come from the request. Citations count too, since versions are pruned."""
        return self.since < request.sent or any(key in self.keys for key, _ in request.examples())


def has_more_masks(masked: str, text: str) -> bool:
    return len(MASK.findall(masked)) > len(MASK.findall(text))


class Examples:
    def __init__(self, store: Store) -> None:
        found: dict[object, Example] = {}
        self.recognisers = set[str]()
        for model, version in store.readable():
            quotes, added = quotes_of(model), version.added.timestamp()
            self.recognisers.update(quotes.recognisers)
            for number, one in enumerate(quotes.records):
                for origin in one.origins or [None]:
                    id = origin.id if origin else one.id
                    if not (example := found.get(key := (model.ref.name, one.text, id, origin))):
                        example = found[key] = Example(one.text, id, origin, model.ref.name, added)
                    example.since = min(example.since, added)
                    example.places.append((quotes, number))
        self._all = list(found.values())

    def __iter__(self) -> Iterator[Example]:
        return iter(self._all)

    @functools.cached_property
    def by_words(self) -> dict[str, list[Example]]:
        """By their origin's `wordings` or, if they have none, by the hash of their text."""
        found = defaultdict[str, list[Example]](list)
        for one in self._all:
            for words in one.origin.wordings if one.origin else [text_hash(one.text)]:
                found[words].append(one)
        return found

    def has_own_word(self, example: Example) -> bool:
        return any(self._texts_with[word] == 1 for word in Words(example.text).distinct)

    @functools.cached_property
    def _texts_with(self) -> Counter[str]:
        return Counter(word for text in {one.text for one in self._all} for word in Words(text).distinct)


class Cited(NamedTuple):
    key: str
    text: str
    is_whole: bool
    id: str | None
    model: str | None


def citations_in_trail(trail: Trail | None) -> set[Cited]:
    return {
        Cited(key, one["text"], not one.get("excerpt"), one.get("id"), record.model)
        for record in (trail.records() if trail else ())
        for key, one in record.examples()
    }
