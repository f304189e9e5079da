"""What a citation shows of a landmark: its masked text, and of a long one only the passage that is cited."""

import re
from typing import Any, TypeAlias

from likewise.core.messages import LONG, MAX_CITED, Span
from likewise.model.quotes import Quotes
from likewise.text.cleaning.excerpt import Squeezed
from likewise.text.masks import MASK

Json: TypeAlias = dict[str, Any]  # a message or a part of one, with any fields of a later release

SENTENCE_END = re.compile(r"""[.!?]["')”]?\s+|[\u3002\uff01\uff1f]|\n\s*\n""")


def landmark_fields(quotes: Quotes, number: int) -> Json:
    """Those that all citations of a landmark share. Its text is among them if it is shown as it is stored."""
    landmark = quotes.records[number]
    fields: Json = {
        "landmark": number,
        "id": landmark.id,
        "kind": landmark.kind,
        "argument": landmark.argument and landmark.argument.model_dump(),
        "label": landmark.label,
        "labels": landmark.labels,
        "parents": dict(landmark.parents),
    }
    if len(landmark.text) <= LONG and not quotes.redacted(number):
        quote(fields, quotes, number)
    return fields


def quote(cited: Json, quotes: Quotes, number: int) -> None:
    """Fill in a citation's text. Its spans are those of the stored text, and are moved into what is shown."""
    text = quotes.text(number)
    cited.update(text=text, example=quotes.key(number))
    if redacted := quotes.redacted(number):
        stored = quotes.records[number].text
        cited["matches"] = [one for one in cited["matches"] if not _is_masked(one, stored, redacted)]
        _move(cited, redacted)
    if len(text) > LONG:
        start, end = _excerpt(cited)
        cited["matches"] = [one for one in cited["matches"] if _lies_in(one["landmark_span"], (start, end))]
        cited["excerpt"] = start, end
        _move(cited, Squeezed.whole(text).part(start, end))


def _is_masked(match: Json, stored: str, redacted: Squeezed) -> bool:
    """The word of the text that it is paired with would give it away."""
    span = redacted.moved(*match["landmark_span"])
    shown = redacted.text[slice(*span)] if span else ""
    return bool(MASK.search(shown)) and shown != stored[slice(*match["landmark_span"])]


def _excerpt(cited: Json) -> Span:
    text, argument = cited["text"], cited["argument"]
    if argument:
        ends = (*argument["predicate"], *argument["span"])
        core = (min(ends), max(ends)) if max(ends) - min(ends) <= MAX_CITED else argument["span"]
        return _shortened(text, _sentences(text, core), core)
    words = [one["landmark_span"] for one in cited["matches"]]
    passage = cited.get("landmark_passage") or _sentences(text, words[0] if words else (0, 0))
    core = next((word for word in words if _lies_in(word, passage)), (passage[0], passage[0]))
    return _shortened(text, passage, core)


def _sentences(text: str, core: Span) -> Span:
    """The sentences that hold a span, for a network that compares no passages."""
    start = max((found.end() for found in SENTENCE_END.finditer(text, 0, core[0])), default=0)
    after = SENTENCE_END.search(text, max(core[1], start + 1))
    return start, len(text[: after.end() if after else None].rstrip())


def _shortened(text: str, passage: Span, core: Span) -> Span:
    """Cut a passage down to the words around its `core`."""
    room = max(0, MAX_CITED - (core[1] - core[0]))
    start = max(passage[0], min(core[0] - room // 2, passage[1] - MAX_CITED))
    end = min(passage[1], start + MAX_CITED)
    if start > passage[0] and (space := text.find(" ", start - 1, core[0])) >= 0:
        start = space + 1
    if end < passage[1] and (space := text.rfind(" ", max(core[1], start + 1), end + 1)) >= 0:
        end = space
    return start, end


def _lies_in(span: Span, outer: Span) -> bool:
    return outer[0] <= span[0] and span[1] <= outer[1]


def _move(cited: Json, shown: Squeezed) -> None:
    """Show less of its text, and drop what lies outside that."""
    matches = ((one, shown.moved(*one["landmark_span"])) for one in cited["matches"])
    cited["text"] = shown.text
    cited["matches"] = [
        one | {"landmark_span": span, "landmark_word": shown.text[slice(*span)]}
        for one, span in matches
        if span
    ]
    if passage := cited.get("landmark_passage"):
        cited["landmark_passage"] = shown.moved(*passage)
    if argument := cited["argument"]:
        spans = {name: shown.moved(*argument[name]) for name in ("predicate", "span")}
        cited["argument"] = argument | spans if all(spans.values()) else None
    if nodes := cited.get("tree"):
        kept = {i: span for i, node in enumerate(nodes) if (span := shown.moved(*node["span"]))}
        places = {i: place for place, i in enumerate(kept)}
        cited["tree"] = [
            nodes[i] | {"span": span, "head": places.get(nodes[i]["head"])} for i, span in kept.items()
        ]
