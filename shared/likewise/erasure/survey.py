"""From the ids, keys and texts that someone names to the hashes of all that is to be forgotten."""

import reprlib
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import methodcaller

from likewise.audit.records import Record
from likewise.audit.search import Filter, text_of
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.data.example import text_hash
from likewise.data.masking import mask, mask_with
from likewise.erasure.phrases import Phrase, Words
from likewise.explanation.quotations import BLANK
from likewise.language.names import MASK
from likewise.model.forgotten import ALWAYS, NEVER, Entries, Kind, entry
from likewise.model.quotes import Quote, quotes_of
from likewise.model.store import Store
from likewise.model.stored_forms import StoredForms, readable_versions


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
    """Only hashes are remembered, so every text that contains a name has to be found now."""

    def __init__(self, store: Store, trail: Trail | None) -> None:
        self._store, self._trail, self._now = store, trail, time.time()
        self._entries, self._forms_of = dict[str, float](), StoredForms(store)

    def entries(self, subject: Subject) -> Entries:
        named = (subject.ids, subject.requests, subject.keys, subject.texts)
        if not any(named) or not all(value.strip() for values in named for value in values):
            raise LikewiseError(
                "Say what to forget: a row's id, a request's id, a key or a text, none empty."
            )
        # What is the person's own: landmarks, and requests, which go with their keys and their `meta`.
        names = list(map(Phrase, subject.texts))
        quotes = {(quote.text, quote.id) for quote in stored_quotes(self._store)}
        quotes |= {(one["text"], one.get("id")) for record in self._records() for one in record.quotations}
        landmarks = {text for id in subject.ids for text in self._row(id, subject.model)}
        landmarks |= {text for text, id in quotes if _any_in(names, text, id or "")}
        whole, requests = _telling(landmarks), self._requests(subject)
        for record in self._records() if names or whole else ():
            if not record.is_receipt and (
                _any_in(names, *record.said()) or _is_any(whole, text_of(record.fields))
            ):
                requests.append(record)
        sent = {text_of(record.fields) for record in requests}
        # What quotes that, and loses only its text.
        quoted = _telling(landmarks | sent)
        landmarks |= {text for text, _ in quotes if _any_in(quoted, text)}
        texts = (text_of(record.fields) for record in self._records()) if quoted else ()
        sent |= {text for text in texts if _any_in(quoted, text)}
        for record in requests:
            self._add([record.source_entry], ALWAYS if record.fields["source"]["timestamp"] else self._now)
        for text in landmarks | sent | set(subject.texts):
            self._add_text(text, for_ever=text in subject.texts or text in landmarks)
        return self._entries

    def _records(self) -> Iterable[Record]:
        return self._trail.records() if self._trail else ()

    def _row(self, id: str, name: str | None) -> set[str]:
        """Its text, in each form that versions have stored it in."""
        texts = {quote.text for quote in stored_quotes(self._store, name) if quote.id == id}
        citing = self._results(Filter(landmark=id, model=name))
        texts |= {one["text"] for record in citing for one in record.quotations if one.get("id") == id}
        texts -= {""}
        rows = {text_hash(text) for text in texts}
        if rows and not any(rows <= set(map(text_hash, self._forms(text))) for text in texts):
            raise LikewiseError(  # two files may number their rows alike
                f"{len(rows)} different texts have the id {id!r}, so nothing was erased. Name the model, "
                "or give the text, which `likewise landmarks --search` finds by its id."
            )
        self._note(
            "row", id, texts, "No landmark has the id {}", "If the row was not a landmark, give its text."
        )
        return texts

    def _requests(self, subject: Subject) -> list[Record]:
        if not (subject.requests or subject.keys):
            return []
        if not self._trail:
            raise LikewiseError(
                "A request's id or key is looked up in the audit trail. Name it with --state."
            )
        feedback, found = [Record(one.model_dump(mode="json")) for one in self._trail.feedback()], []
        older = "If it is older than the trail's retention, give its text or its row's id."
        for name in subject.requests:
            own = self._results(Filter(id=name)) + self._results(Filter(source=name))
            own += [one for one in feedback if name in (one.request_id, one.source)]
            self._note("id", name, own, "The audit trail has no request with the id {}", older)
            found += own
        for key in subject.keys:
            own = self._results(Filter(key=key))
            self._note("key", key, own, "The audit trail has no request with the key {}", older)
            found += own
        return found

    def _results(self, wanted: Filter) -> list[Record]:
        return list(map(Record, self._trail.everything(wanted))) if self._trail else []

    def _note(self, kind: Kind, name: str, found: object, fault: str, remedy: str) -> None:
        """A name that finds nothing is a mistake, unless an earlier run has forgotten it."""
        if not found and self._store.forgotten().until([entry(kind, name)]) == NEVER:
            raise LikewiseError(f"{fault.format(reprlib.repr(name))}, so nothing was erased. {remedy}")
        self._add([entry(kind, name)], self._now)

    def _add_text(self, text: str, for_ever: bool) -> None:
        """A short text is one that others may yet send and, if it is masked, stands for theirs too."""
        if text.strip() and text != BLANK:
            telling = Phrase(text).is_telling
            own = [entry("text", text_hash(text))] if telling or not MASK.search(text) else []
            forms = [entry("form", text_hash(form)) for form in self._forms(text)]
            self._add(own + forms, ALWAYS if for_ever and telling else self._now)

    def _forms(self, text: str) -> set[str]:
        return self._forms_of(text) | {text, mask(text), mask_with(text, None, whole=False)[0]}

    def _add(self, entries: Iterable[str], until: float) -> None:
        self._entries |= {one: max(until, self._entries.get(one, NEVER)) for one in entries}


def _telling(texts: Iterable[str]) -> list[Phrase]:
    return [phrase for phrase in map(Phrase, texts) if phrase.is_telling]


def _any_in(phrases: Sequence[Phrase], *texts: str) -> bool:
    readable = (Words(text) for text in texts if phrases and text != BLANK)
    return any(phrase.is_in(words) for words in readable for phrase in phrases)


def _is_any(phrases: Sequence[Phrase], text: str) -> bool:
    return bool(phrases) and any(map(methodcaller("is_all_of", Words(text)), phrases))
