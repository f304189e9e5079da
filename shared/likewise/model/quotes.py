"""A model's landmarks without their parses, for those who only look texts up."""

import threading
from dataclasses import dataclass

from cachetools import LRUCache, cached
from pydantic import TypeAdapter

from likewise.core.messages import Argument
from likewise.model.folder import LANDMARKS, Model
from likewise.model.forgotten import Forgotten

CACHED = 200_000  # landmarks


@dataclass(frozen=True, slots=True)
class Quote:
    text: str
    argument: Argument | None
    label: str
    id: str | None = None
    labels: list[str] | None = None

    @property
    def every_label(self) -> list[str]:
        return [self.label] if self.labels is None else self.labels


_QUOTES = TypeAdapter(list[Quote])


@cached(LRUCache(CACHED, len), lambda model: model.ref.id, threading.Lock())
def quotes_of(model: Model) -> list[Quote]:
    return _QUOTES.validate_json(model.read(LANDMARKS))


def forgotten_in(model: Model, forgotten: Forgotten) -> list[int]:
    """The numbers of the landmarks that it must not hold."""
    return [i for i, quote in enumerate(quotes_of(model)) if quote.text in forgotten] if forgotten else []
