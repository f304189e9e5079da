"""The person who is to be forgotten, and their requests in the audit trail."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from likewise.audit.facts import FOLLOW_UP
from likewise.audit.records import Record
from likewise.audit.search import key_text, text_of
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import FORGOTTEN
from likewise.privacy.phrases import Phrase, Phrases, Words
from likewise.text.cleaning.message import as_read, gist_of
from likewise.text.masking import mask

CROWD = 3  # requests without a key that have a text, which is then not one person's


@dataclass(frozen=True)
class Subject:
    """Whose texts are to be erased."""

    ids: Sequence[str] = ()  # of rows of training data
    requests: Sequence[str] = ()  # ids or sources
    keys: Sequence[str] = ()
    texts: Sequence[str] = ()  # whole, or a part such as a name
    model: str | None = None  # the only one whose rows the `ids` mean

    def __post_init__(self) -> None:
        named = (self.ids, self.requests, self.keys, self.texts)
        if not any(named) or not all(value.strip() for values in named for value in values):
            raise LikewiseError(
                "Say what to forget: a row's id, a request's id, a key or a text, none empty."
            )
        read = [own for text in self.texts if (own := as_read(text)) != text and own.strip()]
        object.__setattr__(
            self, "texts", [*self.texts, *read]
        )  # models and decisions hold a mail as it was read

    @functools.cached_property
    def names(self) -> Phrases:
        """In a short one a mask matches only itself, or it would match other people's texts."""
        return Phrases(Phrase(text, masks=Phrase(text).is_telling) for text in self.texts)

    def has_sent(self, record: Record) -> bool:
        return (
            record.request_id in self.requests
            or record.source in self.requests
            or (record.key is not None and key_text(record.key) in self.keys)
            or self.names.any_in(*record.said())
        )


class Owners(NamedTuple):
    """Of some texts, those of which the trail shows whose they are."""

    distinct: set[str]  # only one person's: they hold personal data, or are long
    shared: set[str]  # others have sent them too, so even an address in one may be the company's


class Requests:
    """The trail's results and feedback, divided into the person's own and the others'."""

    def __init__(self, subject: Subject, trail: Trail | None) -> None:
        if (subject.requests or subject.keys) and not trail:
            raise LikewiseError(
                "Requests and keys are in the audit trail. Name it with --state or LIKEWISE_AUDIT_DB."
            )
        self._trail, self.own, self._sources = trail, list[Record](), set[str]()
        self._keys = set(subject.keys)
        self.take(filter(subject.has_sent, self.others()))

    def take(self, records: Iterator[Record]) -> None:
        """Count these as the person's, with the feedback on them and the questions about them."""
        sources, found = set[str](), list(records)
        while found:
            self.own += found
            self._sources.update(one.source_entry for one in found)
            sources.update(one.source for one in found)
            found = [one for one in self.others() if _asked_about(one) in sources]

    def others(self) -> Iterator[Record]:
        every = self._trail.records() if self._trail else ()
        return (one for one in every if not one.is_receipt and one.source_entry not in self._sources)

    def texts(self) -> dict[str, list[Record]]:
        """The person's texts, whole and as their gist, each with the requests that had it."""
        found = defaultdict[str, list[Record]](list)
        for record in self.own:
            if (text := text_of(record.fields)).strip() and text != FORGOTTEN:
                for form in {text, gist_of(text)}:
                    found[form].append(record)
        return found

    def owners(self, texts: Iterable[str]) -> Owners:
        phrases = {text: Phrase(text, masks=False) for text in texts}
        own_keys = self._keys | {key_text(one.key) for one in self.own if one.key}
        shared, distinct, senders = set[str](), set[str](), self._senders(Phrases(phrases.values()))
        for text, phrase in phrases.items():
            keys = set(filter(None, senders[phrase].values())) - own_keys
            is_crowd = [*senders[phrase].values()].count("") >= CROWD
            if is_crowd or len(keys) > (0 if own_keys else 1):  # the one key may be the person's
                shared.add(text)
            elif mask(text) != text or (phrase.is_telling and not keys):
                distinct.add(text)
        return Owners(distinct, shared)

    def _senders(self, phrases: Phrases) -> dict[Phrase, dict[str, str]]:
        """For each phrase, the other requests that say just that: their sources, each with its key."""
        senders = defaultdict[Phrase, dict[str, str]](dict)
        for record in self.others() if phrases else ():
            text = text_of(record.fields)
            if record.is_feedback or _asked_about(record) or not (found := [*phrases.found_in(Words(text))]):
                continue
            forms = [Words(form) for form in {text, gist_of(text)}]
            for phrase in (one for one in found if any(map(one.is_all_of, forms))):
                senders[phrase][record.source_entry] = key_text(record.key or b"")
        return senders


def _asked_about(record: Record) -> object:
    about = (record.fields.get("meta") or {}).get(FOLLOW_UP)
    return about if isinstance(about, str) else None
