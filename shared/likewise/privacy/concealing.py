"""Taking texts out of a finished decision, and putting them back. Its sentences are then rendered again."""

import re
from collections.abc import Callable, Iterator, Mapping

from likewise.core.messages import FORGOTTEN, PRIVATE, Decision, Explanation, Phrases, Quotation, Request
from likewise.explanation.citing import Json, quote
from likewise.explanation.rendering import render
from likewise.explanation.wording import Wording
from likewise.model.quotes import Quotes
from likewise.model.templates import WORDINGS

LISTS = ("evidence", "supporting", "opposing", "nearest")  # of citations, in an explanation
REFERENCE = re.compile(r"\[landmark (\d{1,9})\]")


def citations_in(decision: Json) -> list[Json]:
    return [cited for why in _explanations(decision) for name in LISTS for cited in why.get(name, ())]


def withheld(decision: Decision) -> Decision:
    """Put each landmark's number in the place of its words."""
    fields = decision.model_dump()
    for cited in citations_in(fields):
        if cited["example"]:
            _set_text(cited, "", None)
    _render(fields)
    return Decision.model_validate(fields)


def restore(fields: Json, quotes: Quotes, numbers: Mapping[int, int]) -> None:
    """Undo `withheld`. `numbers` gives the place in `quotes` of each landmark that is still there."""
    for cited in citations_in(fields):
        if cited["text"] or (number := numbers.get(cited["landmark"])) is None:
            continue
        if "excerpt" in cited:
            _set_text(cited, quotes.text(number)[slice(*cited["excerpt"] or [None])], quotes.key(number))
        else:  # from a release whose spans were those of the stored text
            quote(cited, quotes, number)
            _set_text(cited, cited["text"], cited["example"])
    _render(fields)


def concealed(decision: Decision, placeholder: Callable[[int], str | None]) -> Decision:
    """Hide the landmarks that have a placeholder."""
    hidden = {one.landmark: shown for one in decision.citations if (shown := placeholder(one.landmark))}
    if not hidden:
        return decision
    conceal(fields := decision.model_dump(), hidden)
    return Decision.model_validate(fields)


def conceal(fields: Json, landmarks: Mapping[int, str], own: bool = False) -> None:
    """Put `FORGOTTEN` or `PRIVATE` in the place of some landmarks' words, and erase its `own` text."""
    _add_phrases(fields)
    if own:
        fields.update(text=FORGOTTEN, argument=None, fields={}, tree=None, judged=None, frames=[], unsure=[])
    for cited in citations_in(fields):
        if own:
            cited.update(words=[], fields=[], matches=[], passage=None)
        if shown := landmarks.get(cited["landmark"]):
            cited.update(dict.fromkeys(("excerpt", "example", "argument", "landmark_passage", "tree")))
            cited.update(text=shown, words=[], fields=[], matches=[], private=shown == PRIVATE)
            cited["id"] = cited.get("id") if shown == PRIVATE else None
    _render(fields)


def _explanations(decision: Json) -> list[Json]:
    parts = (part for frame in decision.get("frames", ()) for part in (frame, *frame["arguments"]))
    return [one["explanation"] for one in (decision, *parts)]


def _sentences(fields: Json) -> Iterator[tuple[Json, Phrases, Explanation]]:
    """Each explanation and reason, with its phrases and the explanation whose citations they mean."""
    for own in _explanations(fields):
        why = Explanation.model_validate(own)
        yield own, why.phrases, why
        for part, reason in zip(own.get("reasons", ()), why.reasons, strict=True):
            yield part, reason.phrases, why


def _set_text(cited: Json, text: str, example: str | None) -> None:
    cited.update(text=text, example=example)
    for match in cited["matches"]:
        match["landmark_word"] = text[slice(*match["landmark_span"])]


def _render(fields: Json) -> None:
    for part, phrases, why in _sentences(fields):
        part["text"] = render(phrases or _references(part["text"], why), fields["text"], why.citations)


def _references(sentence: str, why: Explanation) -> Phrases:
    """Find the landmarks that were withheld from a sentence of a release that kept no phrases."""
    cited, phrases = {str(one.landmark): one for one in why.citations}, Phrases()
    for i, part in enumerate(REFERENCE.split(sentence)):
        if i % 2 and part in cited:
            phrases.append(Quotation(of="landmark", landmark=int(part)))
        else:
            phrases.append(f"[landmark {part}]" if i % 2 else part)
    return phrases


def _add_phrases(fields: Json) -> None:
    """Word a decision anew if it has no phrases, since nothing says whose words stand in its sentences."""
    if fields["explanation"].get("phrases"):
        return
    decision = Decision.model_validate(fields)
    wording = Wording(WORDINGS["plain"], decision.explanation.names)
    parts = [(decision.argument, decision), *decision.parts]
    for own, (argument, part) in zip(_explanations(fields), parts, strict=True):
        request, why = Request(text=decision.text, argument=argument), part.explanation
        if part.abstained:
            phrases = wording.abstention(request, [why.about], why.nearest)
        else:
            phrases = wording.sentence(request, why.about, why.accepted, why.supporting, [])
        own["phrases"] = _as_json(phrases)
        for reason in own.get("reasons", ()):
            first = [one for one in why.evidence if one.landmark in reason["landmarks"][:1]]
            reason["phrases"] = _as_json(wording.sentence(request, reason["label"], True, first, []))


def _as_json(phrases: Phrases) -> list[str | Json]:
    return [one if isinstance(one, str) else one.model_dump() for one in phrases]
