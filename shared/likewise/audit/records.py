"""What the trail's records say of people, and what is left of a record once that is forgotten."""

import base64
import contextlib
import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from likewise.audit.search import key_text, text_of
from likewise.core.messages import FORGOTTEN, PRIVATE, source_id
from likewise.core.orders import ITEMS
from likewise.explanation.citing import Json
from likewise.privacy.concealing import citations_in, conceal
from likewise.privacy.ledger import Forgotten, entry
from likewise.privacy.origins import text_hash


class Record(NamedTuple):
    """A decision, a rejection, a piece of feedback or a receipt."""

    fields: Json
    key: bytes | None = None
    time: float = 0

    @property
    def is_receipt(self) -> bool:
        return "source" not in self.fields

    @property
    def is_feedback(self) -> bool:
        return "given_at" in self.fields

    @property
    def request_id(self) -> str:
        return str(self.fields["decision_id" if self.is_feedback else "id"])

    @property
    def model(self) -> str | None:
        """Its name."""
        named = self.fields.get("model")
        return named["name"] if isinstance(named, dict) else named

    @property
    def source(self) -> str:
        own = self.fields["source"]
        return source_id(own["topic"], own["partition"], own["offset"])

    @property
    def source_entry(self) -> str:
        """With its timestamp, since a recreated topic repeats its offsets."""
        return entry("source", f"{self.source}@{self._stamp}")

    @property
    def _stamp(self) -> float | None:
        stamp = self.fields["source"].get("timestamp")
        return datetime.fromisoformat(stamp).timestamp() if stamp else None

    @property
    def sent(self) -> float:
        return min(self.time, self._stamp or self.time)

    @property
    def origin(self) -> tuple[str, ...]:
        """What an example that is taught from its request remembers of that: an `Origin`'s `request`."""
        key = [entry("key", key_text(self.key))] if self.key is not None else []
        return self.source_entry, entry("id", self.request_id), *key

    @property
    def quotations(self) -> list[Json]:
        """The parts that hold an example's `text`."""
        if self.is_receipt:
            return [item for name in ITEMS for item in self.fields.get(name, ())]
        return citations_in(self.fields) if "explanation" in self.fields else []

    def said(self) -> Iterator[str]:
        """Every string that came with the request."""
        yield from _strings([self.request_id, *map(self.fields.get, ("text", "meta"))])
        yield from _strings(self.fields.get("fields"))
        yield key_text(self.key or b"")
        if payload := self.fields.get("payload"):
            if self.fields.get("payload_encoding") == "base64":
                payload = base64.b64decode(payload).decode(errors="replace")
            yield payload
            with contextlib.suppress(ValueError, RecursionError):
                yield from _strings(json.loads(payload))

    def examples(self) -> list[tuple[str, Json]]:
        """The quotations that show something, each with its key: a citation's `example`."""
        shown = (one for one in self.quotations if one["text"] not in ("", FORGOTTEN, PRIVATE))
        return [(one.get("example") or text_hash(one["text"]), one) for one in shown]

    def conceal(self, quotations: list[Json], placeholder: str, own: bool = False) -> None:
        """Put a placeholder into some of its quotations, and erase its `own` text."""
        if "explanation" in self.fields:
            if own or quotations:
                conceal(self.fields, {one["landmark"]: placeholder for one in quotations}, own)
            return
        if own:
            self.fields.update(payload=FORGOTTEN, payload_encoding="utf-8")
        for one in quotations:
            one.update(text=placeholder, id=None if placeholder == FORGOTTEN else one.get("id"))

    def is_persons(self, forgotten: Forgotten) -> bool:
        """Whether it is about a request of somebody who has been forgotten since."""
        return self.sent <= forgotten.until(self.origin) or forgotten.has_phrase_of(self.said(), self.sent)

    def has_forgotten_text(self, forgotten: Forgotten) -> bool:
        return self.sent <= forgotten.text_until(text_of(self.fields))

    def without(self, forgotten: Forgotten) -> Json | None:
        """None if all of it goes, and the very same fields if nothing does."""
        own = not self.is_receipt and self.has_forgotten_text(forgotten)
        if not self.is_receipt and (self.is_persons(forgotten) or (own and self.is_feedback)):
            return None
        if not (own or self.erased(forgotten)):
            return self.fields
        left = self._replace(fields=json.loads(json.dumps(self.fields)))
        left.conceal(left.erased(forgotten), FORGOTTEN, own)
        return left.fields

    def erased(self, forgotten: Forgotten) -> list[Json]:
        """The quotations of forgotten examples. A later example of the same masked form is another's."""
        version = self.fields.get("parent") if self.is_receipt else self.fields.get("model", {}).get("id")
        versions = list(filter(None, (version, self.fields.get("version"))))
        return [
            one
            for key, one in self.examples()
            if forgotten.has_example(key, versions, self.time)
            or (not one.get("example") and one["text"] in forgotten and self._is_early(one, forgotten))
        ]

    def _is_early(self, quotation: Json, forgotten: Forgotten) -> bool:
        """A release whose citations had no key went on quoting until its versions were replaced."""
        return not self.is_receipt or self.time <= forgotten.text_until(quotation["text"])


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(part)
    elif value is not None:
        yield str(value)
