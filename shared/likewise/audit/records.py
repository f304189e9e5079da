"""What the trail's records say of people, and what is left of a record once that is forgotten."""

import base64
import contextlib
import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from likewise.audit.search import key_text, text_of
from likewise.core.messages import source_id
from likewise.core.orders import ITEMS
from likewise.explanation.quotations import BLANK, Json, blank, citations_in
from likewise.model.forgotten import NEVER, Forgotten, entry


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
    def quotations(self) -> list[Json]:
        """The parts that hold an example's `text`."""
        if self.is_receipt:
            return [item for name in ITEMS for item in self.fields.get(name, ())]
        return citations_in(self.fields) if "explanation" in self.fields else []

    def said(self) -> Iterator[str]:
        """Every string that came with the request."""
        yield from _strings([self.request_id, *map(self.fields.get, ("text", "meta"))])
        yield key_text(self.key or b"")
        if payload := self.fields.get("payload"):
            if self.fields.get("payload_encoding") == "base64":
                payload = base64.b64decode(payload).decode(errors="replace")
            yield payload
            with contextlib.suppress(ValueError, RecursionError):
                yield from _strings(json.loads(payload))

    def without(self, forgotten: Forgotten) -> Json | None:
        """None if all of it goes, and the very same fields if nothing does."""
        own, stamp = False, None if self.is_receipt else self._stamp
        if not self.is_receipt:
            entries = [self.source_entry, entry("id", self.request_id)]
            entries += [entry("key", key_text(self.key))] if self.key is not None else []
            sent, until = min(self.time, stamp or self.time), forgotten.text_until(text_of(self.fields))
            if sent <= forgotten.until(entries) or (self.is_feedback and until > NEVER):
                return None
            own = sent <= until
        if not (own or any(one["text"] in forgotten for one in self.quotations)):
            return self.fields
        left = Record(json.loads(json.dumps(self.fields)))
        quotations = [one for one in left.quotations if one["text"] in forgotten]
        if "explanation" in left.fields:
            blank(left.fields, own, {cited["landmark"] for cited in quotations})
        elif own:
            left.fields.update(payload=BLANK, payload_encoding="utf-8")
        for one in quotations:
            one.update(text=BLANK, id=None)
        return left.fields


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(part)
    elif value is not None:
        yield str(value)
