"""From the ids, keys and texts that someone names to the hashes of all that is to be forgotten."""

import re
import reprlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from unicodedata import normalize

from likewise.audit.records import Record
from likewise.audit.search import Filter, spaced, text_of
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.data.example import text_hash
from likewise.data.masking import mask, mask_with
from likewise.explanation.quotations import BLANK
from likewise.model.forgotten import ALWAYS, NEVER, Entries, Forgotten, Kind, Ledger, entry
from likewise.model.quotes import Quote, quotes_of
from likewise.model.store import Store
from likewise.model.stored_forms import StoredForms, readable_versions

TELLING_WORDS = 8  # a text of so many is one person's wherever it stands, as in a reply that quotes it


@dataclass(frozen=True)
class Subject:
    """Whose texts are to be erased."""

    ids: Sequence[str] = ()  # of rows of training data
    requests: Sequence[str] = ()  # ids or sources
    keys: Sequence[str] = ()
    texts: Sequence[str] = ()  # whole, or a part such as a name
    model: str | None = None  # the only one whose rows the `ids` mean


def stored_quotes(store: Store, name: str | None = None) -> Iterator[Quote]:
    """The landmarks of every version of every model, or of one."""
    for model in readable_versions(store):
        with suppress(LikewiseError):  # it is listed as one that cannot be replaced
            yield from quotes_of(model) if name in (None, model.ref.name) else ()


class Survey:
    """Only hashes are remembered, so every text that contains a phrase has to be found now."""

    def __init__(self, store: Store, trail: Trail | None) -> None:
        self._store, self._trail, self._now = store, trail, time.time()
        self._entries, self._phrases = dict[str, float](), set[str]()
        self._forms_of = StoredForms(store)

    def entries(self, subject: Subject) -> Entries:
        named = (subject.ids, subject.requests, subject.keys, subject.texts)
        if not any(named) or not all(value.strip() for values in named for value in values):
            raise LikewiseError(
                "Say what to forget: a row's id, a request's id, a key or a text, none empty."
            )
        self._phrases.update(filter(None, map(_words, subject.texts)))
        for text in (*subject.texts, *(self._row(id, subject.model) for id in subject.ids)):
            self._add_text(text, ALWAYS, seek=True)
        # So far only what was named as a text. Whoever sent one of these is the person meant.
        theirs = Forgotten([Ledger().adding(self._entries)])
        self._add_requests(subject)
        found = set(filter(self._has_phrase, {quote.text for quote in stored_quotes(self._store)}))
        for record in self._trail.records() if self._trail else ():
            found.update(one["text"] for one in record.quotations if self._has_phrase(one["text"]))
            if not record.is_receipt and (
                text_of(record.fields) in theirs or any(map(self._has_phrase, record.said()))
            ):
                self._add_request(record)
        for text in found:
            self._add_text(text, ALWAYS)
        return self._entries

    def _row(self, id: str, name: str | None) -> str:
        texts = {quote.text for quote in stored_quotes(self._store, name) if quote.id == id}
        citing = self._trail.everything(Filter(landmark=id, model=name)) if self._trail else ()
        texts |= {
            one["text"] for result in citing for one in Record(result).quotations if one.get("id") == id
        }
        masked = {text_hash(mask(text)) for text in texts if text}
        if len(masked) > 1:  # two files may number their rows alike
            raise LikewiseError(
                f"{len(masked)} different texts have the id {id!r}, so nothing was erased. Name the model, "
                "or give the text, which `likewise landmarks --search` finds by its id."
            )
        if not masked:
            raise LikewiseError(
                f"No landmark has the id {reprlib.repr(id)}, so nothing was erased. If the row is private, "
                "or was not chosen as a landmark, give its text."
            )
        return max(texts, key=lambda text: (mask(text) != text, len(text)))

    def _add_requests(self, subject: Subject) -> None:
        if not (subject.requests or subject.keys):
            return
        if not self._trail:
            raise LikewiseError(
                "A request's id or key is looked up in the audit trail. Name it with --state."
            )
        feedback = [Record(one.model_dump(mode="json")) for one in self._trail.feedback()]
        for name in subject.requests:
            found = self._results(Filter(id=name)) + self._results(Filter(source=name))
            self._add_named(
                "id", name, found + [one for one in feedback if name in (one.request_id, one.source)]
            )
        for key in subject.keys:
            self._add_named("key", key, self._results(Filter(key=key)))

    def _results(self, wanted: Filter) -> list[Record]:
        return list(map(Record, self._trail.everything(wanted))) if self._trail else []

    def _add_named(self, kind: Kind, name: str, records: Sequence[Record]) -> None:
        if not records and self._store.forgotten().until([entry(kind, name)]) == NEVER:
            raise LikewiseError(
                f"The audit trail has no request with the {kind} {reprlib.repr(name)}, so nothing was "
                "erased. If it is older than the trail's retention, give its text or its row's id."
            )
        self._add([entry(kind, name)], self._now)
        for record in records:
            self._add_request(record, seek=True)

    def _add_request(self, record: Record, seek: bool = False) -> None:
        self._add([record.source_entry], ALWAYS if record.fields["source"]["timestamp"] else self._now)
        self._add_text(text_of(record.fields), self._now, seek)  # someone else may yet say the same

    def _add_text(self, text: str, until: float, seek: bool = False) -> None:
        """With `seek`, a text that contains it goes too."""
        if not text.strip() or text == BLANK:
            return
        forms = self._forms_of(text) | {mask(text), mask_with(text, None, whole=False)[0]}
        self._add([entry("text", text_hash(text)), *(entry("form", text_hash(one)) for one in forms)], until)
        phrases = map(_words, {text, *forms} if seek else ())
        self._phrases.update(phrase for phrase in phrases if len(phrase.split()) >= TELLING_WORDS)

    def _add(self, entries: Iterable[str], until: float) -> None:
        self._entries |= {one: max(until, self._entries.get(one, NEVER)) for one in entries}

    def _has_phrase(self, text: str) -> bool:
        if not self._phrases or text == BLANK:
            return False
        words = _words(text)
        return any(phrase in words for phrase in self._phrases)


def _words(text: str) -> str:
    """Between spaces, so that one is found in another only by whole words, whatever stands between them."""
    words = re.findall(r"[^\W_]+", spaced(normalize("NFKC", text).casefold()))
    return f" {' '.join(words)} " if words else ""
