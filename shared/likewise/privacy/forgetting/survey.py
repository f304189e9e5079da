"""From the ids, keys and texts that someone names to the hashes of what is that person's, and no more.

Only hashes are remembered, so every text that contains a name has to be found now.
"""

import reprlib
import time
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from likewise.audit.records import Record
from likewise.audit.search import key_text, text_of
from likewise.audit.trail import Trail
from likewise.core.errors import LikewiseError
from likewise.core.orders import Erasure
from likewise.model.store import Store
from likewise.privacy.first_masking import first_forms
from likewise.privacy.forgetting.examples import Cited, Example, Examples, citations_in_trail, has_more_masks
from likewise.privacy.forgetting.subject import Requests, Subject
from likewise.privacy.ledger import ALWAYS, NEVER, Kind, entry
from likewise.privacy.origins import Origin, text_hash, words_hash
from likewise.privacy.phrases import TELLING_WORDS, Phrase, Phrases, Words, words_of
from likewise.text.cleaning.message import own_part
from likewise.text.masking import mask
from likewise.text.masks import MASK

OWN_LINES = 30  # of a reply, above what it quotes
OLDER = "If it is older than the trail's retention, give its text or its row's id."


class Findings(NamedTuple):
    erasure: Erasure
    erased: list[Example]
    spared: list[
        Example
    ]  # they have the words or the form of a text of the person's, but came from elsewhere


def survey(subject: Subject, store: Store, trail: Trail | None) -> Findings:
    return _Survey(subject, store, trail).findings()


class _Survey:
    def __init__(self, subject: Subject, store: Store, trail: Trail | None) -> None:
        self._subject, self._forgotten = subject, store.forgotten()
        self._now, self._entries, self._lengths = time.time(), dict[str, float](), dict[int, float]()
        self._requests, self._examples = Requests(subject, trail), Examples(store)
        self._citations, self._cited_rows = citations_in_trail(trail), set[Cited]()
        self._erased, self._alike = set[Example](), set[Example]()
        self._texts = set(subject.texts)  # those that are the person's, wherever they stand
        self._shared = set[str]()  # those that others have sent too

    def findings(self) -> Findings:
        self._find_named()
        self._find_requests_of_examples()
        self._find_examples_of_requests()
        self._find_quotations()
        for record in self._requests.own:
            self._add(record.source_entry, ALWAYS if record.fields["source"]["timestamp"] else self._now)
        self._add_texts()
        self._add_examples()
        self._add_citations()
        erasure = Erasure(
            entries=self._entries, lengths=self._lengths, recognisers=sorted(self._examples.recognisers)
        )
        # A landmark that others' texts made too loses only an origin.
        kept = {place for one in self._examples if one not in self._erased for place in one.places}
        gone = {one for one in self._erased if not kept.issuperset(one.places)}
        spared = (self._alike | self._erased) - gone
        return Findings(erasure, *([one for one in self._examples if one in own] for own in (gone, spared)))

    def _find_named(self) -> None:
        subject, own = self._subject, self._requests.own
        for id in subject.ids:
            self._find_row(id)
        for name in subject.requests:
            found = any(name in (one.request_id, one.source) for one in own)
            self._find_taught("id", name, found)
        for key in subject.keys:
            self._find_taught(
                "key", key, any(one.key is not None and key_text(one.key) == key for one in own)
            )
        self._erased.update(
            one for one in self._examples if subject.names.any_in(one.text, one.id or "", *one.values)
        )

    def _find_row(self, id: str) -> None:
        rows = [one for one in self._examples if one.id == id and self._subject.model in (None, one.model)]
        cited = [one for one in self._citations if one.id == id and self._subject.model in (None, one.model)]
        texts = {one.text for one in rows} | {one.text for one in cited if one.is_whole}
        if (count := max(len({one.origin.words for one in rows if one.origin}), _count_distinct(texts))) > 1:
            raise LikewiseError(  # two files may number their rows alike
                f"{count} different texts have the id {id!r}, so nothing was erased. Name the model, "
                "or give the text, which `likewise landmarks --search` finds by its id."
            )
        if not (rows or cited):
            self._require(
                "row", id, "No landmark has the id {}", "If the row was not a landmark, give its text."
            )
        self._erased.update(rows)
        self._cited_rows.update(cited)
        self._add(entry("row", id), self._now)

    def _find_taught(self, kind: Kind, name: str, is_in_trail: bool) -> None:
        """An example remembers the id and the key of its request, for longer than the trail does."""
        named = entry(kind, name)
        taught = [one for one in self._examples if one.origin and named in one.origin.request]
        self._erased.update(taught)
        if not (taught or is_in_trail):
            self._require(kind, name, f"The audit trail has no request with the {kind} {{}}", OLDER)
        self._add(named, self._now)

    def _require(self, kind: Kind, name: str, fault: str, remedy: str) -> None:
        """A name that finds nothing is a mistake, unless an earlier run has forgotten it."""
        if self._forgotten.until([entry(kind, name)]) == NEVER:
            raise LikewiseError(f"{fault.format(reprlib.repr(name))}, so nothing was erased. {remedy}")

    def _find_requests_of_examples(self) -> None:
        """A request is the person's if an erased example came from its text, which is nobody else's."""
        words = {one.origin.words for one in self._erased if one.origin}
        forms = Phrases(map(Phrase, {one.text for one in self._erased if not one.origin}))
        senders: dict[Example, dict[str, list[Record]]] = {}
        for record in self._requests.others() if self._erased else ():
            if forms.any_in(text := text_of(record.fields)) or Origin.of(text).words in words:
                for example in self._erased.intersection(self._made_from(text)):
                    senders.setdefault(example, {}).setdefault(text, []).append(record)
        distinct, shared = self._requests.owners(text for own in senders.values() for text in own)
        for example, own in senders.items():
            is_only_one = len({Origin.of(text).words for text in own}) == 1
            if example.origin or (is_only_one and (example.is_personal or _is_telling(example.text))):
                theirs = (text for text in own if text in distinct or has_more_masks(example.text, text))
                self._requests.take(record for text in theirs if text not in shared for record in own[text])

    def _find_examples_of_requests(self) -> None:
        sources, sent = {one.source_entry for one in self._requests.own}, self._requests.texts()
        self._erased.update(one for one in self._examples if one.origin and sources & {*one.origin.request})
        distinct, shared = self._requests.owners(sent)
        self._shared = shared.difference(self._subject.texts)
        corrections = (one.fields for one in self._requests.others() if one.is_feedback)
        corrected = {one["text"] for one in corrections if one.get("label")}
        claimed = {one for text in corrected for one in self._made_from(text)}  # it may be another's lesson
        for text in {*sent, *self._subject.texts}:
            alike = self._made_from(text)
            self._alike.update(alike)
            if text in self._shared:
                self._erased.update(one for one in alike if _has_id_of(one, sent[text]))
                continue
            is_masked = any(one.origin and has_more_masks(one.text, text) for one in alike)
            is_theirs = is_masked or text in distinct
            own = {
                one
                for one in alike
                if self._is_from(one, text, sent.get(text, ()), is_theirs, one in claimed)
            }
            self._erased |= own
            is_repeated = any(one.origin or one.text == text for one in set(alike) - self._erased)
            if is_theirs and not is_repeated:
                self._texts.add(text)

    def _is_from(
        self, example: Example, text: str, requests: Sequence[Record], is_distinct: bool, is_claimed: bool
    ) -> bool:
        """Whether an example with the words of a text, or only with its masked form, came from that text."""
        origin = example.origin
        if _has_id_of(example, requests):
            return True
        if example.is_personal or (
            origin and (text in self._subject.texts or has_more_masks(example.text, text))
        ):
            return True
        is_later = any(not example.is_older_than(one) for one in requests)
        if is_distinct and _is_telling(example.text) and (is_later or self._examples.has_own_word(example)):
            return True
        return is_later and not (example.id or is_claimed or (origin and origin.request))

    def _made_from(self, text: str) -> list[Example]:
        """The examples that came from such words or, if they have no origin, may have."""
        by_words, forms = self._examples.by_words, first_forms(text, self._examples.recognisers)
        older = (one for form in map(text_hash, forms) for one in by_words.get(form, ()) if not one.origin)
        return [*(one for one in by_words.get(Origin.of(text).words, ()) if one.origin), *older]

    def _find_quotations(self) -> None:
        """A reply may quote a long text of the person's. As a request, it loses only its text."""
        texts = {*map(mask, self._texts), *(one.text for one in self._erased)}
        quoted = Phrases(Phrase(text) for text in texts if _is_telling(text))
        self._erased.update(one for one in self._examples if _quotes(one.text, quoted))
        # Too little may be left of a masked example to tell by, but its origin knows the whole text.
        masked = [one for one in self._erased if one.origin and MASK.search(one.text)]
        forms, words = (
            Phrases(Phrase(one.text) for one in masked),
            {one.origin and one.origin.words for one in masked},
        )
        for record in self._requests.others() if quoted or forms else ():
            text = text_of(record.fields)
            parts = _parts(text) if forms.any_in(text) else ()
            if _quotes(text, quoted) or any(Origin.of(part).words in words for part in parts):
                self._texts.add(text)

    def _add_texts(self) -> None:
        for text in self._subject.texts:
            if 0 < len(words := words_of(text)) <= TELLING_WORDS:  # for requests that are still queued
                self._add(entry("phrase", *words), self._now)
                self._lengths[len(words)] = self._now
        for text in self._texts:
            if _is_telling(text) or not MASK.search(text):  # a short masked one stands for others' texts too
                for_ever = text in self._subject.texts and _is_telling(text)
                self._add(entry("text", Origin.of(text).words), ALWAYS if for_ever else self._now)
                self._add(entry("origin", Origin.of(text).words), self._now)

    def _add_examples(self) -> None:
        kept = [one for one in self._examples if one not in self._erased]
        kept_words = {words for one in kept if one.origin for words in one.origin.wordings}
        kept_words |= {Origin.of(text).words for text in self._shared}
        kept_texts = {one.text for one in kept}
        kept_places = {place for one in kept for place in one.places}
        for example in self._erased:
            if example.origin:
                self._add_origin(example, example.origin, example.origin.words in kept_words)
                if (gist := example.origin.gist) and gist not in kept_words:
                    self._add(entry("origin", gist, ""), ALWAYS)
            else:
                self._add_form(example)
            versions = {
                quotes.ref.id for quotes, number in example.places if (quotes, number) not in kept_places
            }
            for key in example.keys:
                if example.text not in kept_texts:  # which also reaches versions that have been pruned
                    self._add(entry("example", key), self._now)
                for version in versions:
                    self._add(entry("example", key, version), ALWAYS)

    def _add_origin(self, example: Example, origin: Origin, is_shared: bool) -> None:
        """Keep its row or request from being learned again, and its words too if they are nobody else's."""
        self._add(
            origin.request[0] if origin.request else entry("origin", origin.words, origin.id or ""), ALWAYS
        )
        if not is_shared:
            self._add(entry("origin", origin.words, ""), ALWAYS)
            is_redacted = origin.words != Origin.of(example.text).words
            if is_redacted or example.is_personal or _is_telling(example.text):
                self._add(entry("origin", origin.words), ALWAYS)
                self._add(entry("text", origin.words), ALWAYS if _is_telling(example.text) else self._now)

    def _add_form(self, example: Example) -> None:
        """Of an example without an origin only the masked text is known, which may be many people's."""
        self._add(entry("example", text_hash(example.text)), self._now)
        for form in (text_hash(example.text), words_hash(example.text)):
            if example.id:
                self._add(entry("form", form, example.id), ALWAYS)
            if example.is_personal or _is_telling(example.text):
                self._add(entry("form", form), self._now)
        if not MASK.search(example.text):
            self._add(entry("origin", Origin.of(example.text).words, ""), ALWAYS)

    def _add_citations(self) -> None:
        """Those of examples that no version holds any more."""
        kept = {text_hash(one.text) for one in self._examples if one not in self._erased}
        own = [Words(text) for text in self._texts]
        quoted = Phrases(Phrase(mask(text)) for text in self._texts if _is_telling(text))
        for cited in (one for one in self._citations if one.key not in kept):
            phrase = Phrase(cited.text)
            if (
                cited in self._cited_rows
                or any(map(phrase.is_in if phrase.is_telling else phrase.is_all_of, own))
                or self._subject.names.any_in(cited.text, cited.id or "")
                or _quotes(cited.text, quoted)
            ):
                self._add(entry("example", cited.key), self._now)

    def _add(self, entry: str, until: float) -> None:
        self._entries[entry] = max(until, self._entries.get(entry, NEVER))


def _has_id_of(example: Example, requests: Sequence[Record]) -> bool:
    return bool(example.id) and any(example.id == one.request_id for one in requests)


def _is_telling(text: str) -> bool:
    return Phrase(text).is_telling


def _quotes(text: str, phrases: Phrases) -> bool:
    """Whether it has one of them and more. A text that is no more may be another's, with other data."""
    if not phrases:
        return False
    words = Words(text)
    found = [one for one in phrases.found_in(words) if not one.is_all_of(words)]
    return any(not one.is_all_of(Words(own_part(text).text)) for one in found)


def _parts(text: str) -> Iterator[str]:
    """Those that may be an earlier message: each quoted block, and all below each of the first lines."""
    lines = text.splitlines()
    yield from (
        "\n".join(block) for is_quoted, block in groupby(lines, lambda line: line[:1] == ">") if is_quoted
    )
    yield from ("\n".join(lines[start:]) for start in range(1, min(len(lines), OWN_LINES)))


def _count_distinct(texts: set[str]) -> int:
    """Versions may have cleaned and masked one text in several ways."""
    is_one = any(all(Phrase(other).is_in(Words(text)) for other in texts) for text in texts)
    return 1 if is_one else len(texts)
