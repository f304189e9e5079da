"""The landmarks that still vote, but must not be quoted."""

import functools
import logging

from likewise.core.messages import FORGOTTEN, PRIVATE
from likewise.model.folder import Landmark
from likewise.model.quotes import Quotes
from likewise.privacy.ledger import Forgotten
from likewise.privacy.marks import Private

log = logging.getLogger(__name__)


class Hidden:
    def __init__(self, quotes: Quotes, private: Private, forgotten: Forgotten) -> None:
        self._quotes, self._private, self._forgotten = quotes, private, forgotten
        self.placeholder = functools.cache(self._placeholder)

    def __bool__(self) -> bool:
        return bool(self._private or self._forgotten)

    def landmark(self, number: int) -> Landmark:
        """Reduce a landmark to what may be shown of it."""
        stored = self._quotes.records[number]
        stored = (
            stored.model_copy(update={"fields": self._quotes.fields(number)}) if stored.fields else stored
        )
        if placeholder := self.placeholder(number):
            return stored.model_copy(update={"text": placeholder, "argument": None, "fields": ()})
        if not self._quotes.redacted(number):
            return stored
        shown = {"text": self._quotes.text(number), "argument": self._quotes.argument(number)}
        return stored.model_copy(update=shown)

    def _placeholder(self, number: int) -> str | None:
        """What stands in the place of a landmark's text, if it is hidden."""
        record = self._quotes.records[number]
        if self._forgotten and self._forgotten.erases(record.text, record.origins):
            log.warning(
                "%s %s holds a forgotten example, which is not quoted but still votes. If no erasure is "
                "under way, finish it with `likewise forget --resume`.",
                self._quotes.ref.name,
                self._quotes.ref.id,
            )
            return FORGOTTEN
        if self._private and self._quotes.is_marked(number, self._private):
            return PRIVATE
        return None
