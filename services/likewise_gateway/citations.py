"""Looking up the texts of the landmarks that a message names only by their numbers."""

import bisect
import functools
import json
import logging
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from likewise.audit.records import Record
from likewise.audit.trail import Arrival
from likewise.core.errors import LikewiseError
from likewise.core.messages import FORGOTTEN, Decision, ModelRef
from likewise.core.orders import Receipt
from likewise.model.catalogue import Catalogue, Successor
from likewise.model.folder import Model
from likewise.model.quotes import Quotes, quotes_of
from likewise.privacy.concealing import restore

log = logging.getLogger("likewise.gateway")


def with_texts(arrivals: Iterable[Arrival], catalogue: Catalogue | None) -> Iterator[Arrival]:
    """A message stays as it is if its version is no longer there."""
    version_of = functools.cache(_version)
    for arrival in arrivals:
        ref = _wanting(arrival.message)
        version = version_of(ref, catalogue) if ref and catalogue else None
        yield _filled(arrival, version) if version else arrival


class _Version(NamedTuple):
    quotes: Quotes  # its successor's, if it was erased
    gone: list[int]  # the landmarks that this successor lacks

    def places(self, numbers: Iterable[int]) -> dict[int, int]:
        """Of those that are still there."""
        count, gone = len(self.quotes.records) + len(self.gone), self.gone
        return {n: n - bisect.bisect(gone, n) for n in numbers if 0 <= n < count and n not in gone}


def _wanting(message: object) -> ModelRef | None:
    """The version whose texts it lacks."""
    if isinstance(message, Receipt) and message.model and message.parent:
        return ModelRef(name=message.model, id=message.parent)
    if isinstance(message, Decision) and not all(cited.text for cited in message.citations):
        return message.model
    return None


def _version(ref: ModelRef, catalogue: Catalogue) -> _Version | None:
    for _ in range(2):  # it may be erased between the listing and the reading
        catalogue.refresh()
        stored, gone = catalogue.successors.get(ref, Successor(ref, []))
        try:
            return (
                _Version(quotes_of(Model(folder)), gone)
                if (folder := catalogue.folders.get(stored))
                else None
            )
        except LikewiseError as error:
            log.warning("Cannot look up the examples of %s %s. %s", ref.name, ref.id, error)
    return None


def _filled(arrival: Arrival, version: _Version) -> Arrival:
    record = Record(json.loads(arrival.json))
    numbered = [one for one in record.quotations if one.get("landmark") is not None]
    places = version.places(one["landmark"] for one in numbered)
    if record.is_receipt:
        for item in numbered:
            item["text"] = version.quotes.text(places[item["landmark"]]) if item["landmark"] in places else ""
    else:
        restore(record.fields, version.quotes, places)
    record.conceal([one for one in numbered if one["landmark"] in version.gone], FORGOTTEN)
    return arrival.changed_to(record.fields)
