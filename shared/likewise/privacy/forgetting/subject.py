"""The person who is to be forgotten, and their requests in the audit trail."""

import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from likewise.audit.facts import FOLLOW_UP
from likewise.audit.records import Record
from likewise.audit.search import key_text, text_of
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.messages import FORGOTTEN
from likewise.privacy.phrases import Phrase, Phrases, Words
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


class Requests:
    """The trail's results and feedback, divided into the person's own and the others'."""

    def __init__(self, subject: Subject, trail: Trail | None) -> None:
        if (subject.requests or subject.keys) and not trail:
            raise LikewiseError(
                "A request's id or key is looked up in the audit trail. Name it with --state."
            )
        self._trail, self.own, self._sources = trail, list[Record](), set[str]()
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
        """The person's texts, each with the requests that had it."""
        found = defaultdict[str, list[Record]](list)
        for record in self.own:
            if (text := text_of(record.fields)).strip() and text != FORGOTTEN:
                found[text].append(record)
        return found

    def distinct(self, texts: Sequence[str]) -> set[str]:
        """Those that can only be one person's: they hold personal data, or are long and nobody else's."""
        personal = {text for text in texts if mask(text) != text}
        long = {text: Phrase(text, masks=False) for text in set(texts) - personal}
        phrases = Phrases(phrase for phrase in long.values() if phrase.is_telling)
        senders = defaultdict[Phrase, set[str]](set)
        keyed = set[Phrase]()
        for record in self.others() if phrases else ():
            if not (record.is_feedback or _asked_about(record)):
                words = Words(text_of(record.fields))
                for phrase in (one for one in phrases.found_in(words) if one.is_all_of(words)):
                    senders[phrase].add(record.source_entry)
                    keyed.update([phrase] if record.key else [])
        alone = (text for text, one in long.items() if one not in keyed and len(senders[one]) < CROWD)
        return personal | {text for text in alone if long[text].is_telling}


def _asked_about(record: Record) -> object:
    about = (record.fields.get("meta") or {}).get(FOLLOW_UP)
    return about if isinstance(about, str) else None
