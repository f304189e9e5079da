"""Taking the quotations out of a finished explanation, and putting them back."""

import re
from collections.abc import Mapping
from typing import Any

from likewise.core.messages import Citation, Decision, Request
from likewise.explanation.passages import ELLIPSIS
from likewise.explanation.wording import LONGEST, WIDTHS, is_cited_by_passage, quote, quoted_passages

BLANK = "[forgotten]"
LISTS = ("evidence", "supporting", "opposing", "nearest")  # of citations, in an explanation
REFERENCE = re.compile(r"\[landmark (\d{1,9})\]")

Json = dict[str, Any]  # a published message, with any fields of a later release


def citations_in(decision: Json) -> list[Json]:
    return [cited for why in _explanations(decision) for name in LISTS for cited in why.get(name, ())]


def _explanations(decision: Json) -> list[Json]:
    parts = (part for frame in decision.get("frames", ()) for part in (frame, *frame["arguments"]))
    return [one["explanation"] for one in (decision, *parts)]


def withheld(decision: Decision) -> Decision:
    """With each landmark's number in place of its words."""
    fields = decision.model_dump()
    references = {one.landmark: f"[landmark {one.landmark}]" for one in decision.citations}
    _reword(fields, decision, None, references)
    for cited in citations_in(fields):
        _set_text(cited, "")
    return Decision.model_validate(fields)


def restore(fields: Json, texts: Mapping[int, str]) -> None:
    """Undo `withheld`, for the landmarks whose texts are given."""
    for cited in citations_in(fields):
        _set_text(cited, texts.get(cited["landmark"], ""))
    decision = Decision.model_validate(fields)
    known = {str(one.landmark): one for one in decision.citations if one.text}
    for part in _sentences(fields):
        part["text"] = _with_quotations(part["text"], decision, known)


def blank(fields: Json, own: bool, landmarks: set[int]) -> None:
    """Erase the decision's `own` text, and the words of these landmarks."""
    quoted = f'"{BLANK}"'
    _reword(
        fields, Decision.model_validate(fields), quoted if own else None, dict.fromkeys(landmarks, quoted)
    )
    if own:
        fields.update(text=BLANK, argument=None, tree=None, judged=None, frames=[], unsure=[])
    for cited in citations_in(fields):
        if own:
            cited.update(matches=[], passage=None)
        if cited["landmark"] in landmarks:
            if id := cited.get("id"):  # a passage is quoted with its row's id
                after = re.compile(rf'({re.escape(quoted)}[^"]*?)(?<!\w){re.escape(id)}(?!\w)')
                for part in _sentences(fields):
                    part["text"] = after.sub(rf"\1{BLANK}", part["text"])
            cited.update(text=BLANK, id=None, argument=None, matches=[], landmark_passage=None, tree=None)


def _sentences(fields: Json) -> list[Json]:
    return [*_explanations(fields), *fields["explanation"].get("reasons", ())]


def _set_text(cited: Json, text: str) -> None:
    cited["text"] = text
    for match in cited["matches"]:
        match["landmark_word"] = text[slice(*match["landmark_span"])]


def _reword(fields: Json, decision: Decision, own: str | None, theirs: Mapping[int, str]) -> None:
    """`own` replaces the quotations of the decision's text, and `theirs` those of some landmarks."""
    mine = {f'"{BLANK}"'}
    for argument in (decision.argument, *(own for own, _ in decision.parts), *decision.unsure):
        phrase, context = quote(Request(text=decision.text, argument=argument))
        mine |= {phrase, phrase + context, context.removeprefix(" in ") or phrase}
    others: dict[str, str | None] = {}
    for cited in (None, *decision.citations):
        pairs = [quoted_passages(decision, cited, width) for width in WIDTHS]
        mine.update(passage for passage, _ in pairs)
        for form in ("".join(quote(cited)), *(passage for _, passage in pairs)) if cited else ():
            others[form] = others.get(form) or theirs.get(cited.landmark if cited else -1)
    for part in _sentences(fields):
        part["text"] = _replaced(part["text"], mine, own, others)


def _replaced(sentence: str, mine: set[str], own: str | None, others: Mapping[str, str | None]) -> str:
    """The sentence ends at a quotation that is none of those known, since it could be anybody's."""
    forms, parts, end = sorted({*mine, *others}, key=len, reverse=True), list[str](), 0
    while (start := sentence.find('"', end)) >= 0:
        if not (form := next((one for one in forms if sentence.startswith(one, start)), None)):
            return "".join(parts) + sentence[end:start] + ELLIPSIS
        is_mine = form in mine and not (parts and form in others)  # of two that are equal, the first
        parts += sentence[end:start], (own if is_mine else others[form]) or form
        end = start + len(form)
    return "".join(parts) + sentence[end:]


def _with_quotations(sentence: str, decision: Decision, known: Mapping[str, Citation]) -> str:
    """By the rules that the sentence was first worded by."""
    named = {number: known[number] for number in REFERENCE.findall(sentence) if number in known}

    def with_forms(forms: Mapping[str, str]) -> str:
        return REFERENCE.sub(lambda found: forms.get(found[1], found[0]), sentence)

    if (
        decision.argument
        or decision.frames
        or not any(is_cited_by_passage(decision, cited) for cited in named.values())
    ):
        return with_forms({number: "".join(quote(cited)) for number, cited in named.items()})
    for width in WIDTHS:
        text = with_forms({n: quoted_passages(decision, cited, width)[1] for n, cited in named.items()})
        if len(text) <= LONGEST:
            break
    return text
