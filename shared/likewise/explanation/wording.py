"""Cited landmarks put into the phrases of a sentence."""

import functools
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

from likewise.core.messages import (
    LONG,
    NONE,
    PREDICATE,
    Argument,
    Citation,
    Doubt,
    Parent,
    Phrases,
    Quotation,
    Request,
    Span,
)
from likewise.data.example import unpair
from likewise.explanation.percents import points_of, votes
from likewise.model.templates import WORDINGS
from likewise.text.cleaning.excerpt import has_words

Clause: TypeAlias = tuple[str, Citation | None]  # a template's name, and the landmark that it quotes
COUNTS = ("one", "both", "all three", "all four", "all five")
TELLING, LONGEST_WORDS = 3, 40  # phrases that a sentence quotes; and the characters of one
SURELY = 0.8  # a confidence
COUNTING = 0.02  # the least part of a similarity for which a sentence names a field that is not the same


class Quotable(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def argument(self) -> Argument | None: ...


class Wording:
    def __init__(self, templates: Mapping[str, str], names: Mapping[str, str]) -> None:
        self._templates, self._names = templates, names

    def sentence(
        self,
        request: Request,
        about: str,
        accepted: bool,
        supporting: Sequence[Citation],
        opposing: Sequence[Citation],
        conceded: bool = False,
    ) -> Phrases:
        """With `conceded`, the landmarks that are not of the predicted class spoke against the decision."""
        if accepted:
            first, second = "similar", "resembles" if conceded else "not_contrast"
        else:
            first, second = ("resembles", "since_contrast") if conceded else ("different", "but_contrast")
        citing = [*_in_a_row(first, supporting), *((second, cited) for cited in opposing)]
        has_reason = any(not name.endswith("resembles") for name, _ in citing)
        claim = ["accept" if accepted else "reject", *([] if has_reason else ["unknown"])]
        return self._join(request, about, [*((name, None) for name in claim), *citing])

    def by_frame(self, request: Request, about: str, accepted: bool) -> Phrases:
        names = ("accept", "only_role") if accepted else ("reject", "unseen_role")
        return self._join(request, about, [(name, None) for name in names])

    def abstention(self, request: Request, labels: Sequence[str], nearest: Sequence[Citation]) -> Phrases:
        return self._join(request, labels, [("abstain", None), *_in_a_row("nearest", nearest)])

    def nothing_fits(self, request: Request, voters: Sequence[Citation]) -> Phrases:
        return self._join(request, NONE, [("nothing_fits", None), *_in_a_row("like_none", voters)])

    def doubts(self, codes: Sequence[Doubt]) -> Phrases:
        """A sentence for each."""
        return [self._templates[code] for code in codes]

    def parent(self, parent: Parent) -> Phrases:
        """Where the group is sure and the label is not, or the other way round."""
        name = "unsure" if parent.abstained else "surely" if parent.confidence >= SURELY else "probably"
        return _filled(
            self._templates[f"{name}_parent"], {"label": [self._names.get(parent.label, parent.label)]}
        )

    def no_command(self) -> Phrases:
        template = self._templates["no_command"] + self._templates["end"]
        return joined_up(_filled(template, {"input": [Quotation(of="text")]}))

    def each_label(
        self, request: Request, reasons: Mapping[str, Citation], evidence: Sequence[Citation]
    ) -> Phrases:
        """A decision of several labels. Those with the same landmark as their reason share a sentence."""
        if not reasons:
            return self._join(
                request,
                (),
                [("none", None), ("scattered" if evidence[0].labels else "unlabelled", evidence[0])],
            )
        by_landmark: dict[int, Citation] = {}
        for cited in reasons.values():
            own = [label for label, other in reasons.items() if other.landmark == cited.landmark]
            by_landmark[cited.landmark] = cited.model_copy(update={"labels": own})
        name = "each" if len(by_landmark) > 1 else "similar"
        return self._join(
            request, list(reasons), [("accept", None), *((name, one) for one in by_landmark.values())]
        )

    def short_of(
        self,
        request: Request,
        about: str,
        supporting: Sequence[Citation],
        evidence: Sequence[Citation],
        needed: float,
    ) -> Phrases:
        """Why one of several labels does not apply."""
        points = [part for one, part in points_of(evidence) if about in one.labels]
        reason: Clause = (
            ("too_little" if points else "no_share", supporting[0]) if supporting else ("no_example", None)
        )
        own = min(sum(points), round(100 * needed) - 1)
        figures = {"figure": f"{own}%" if own else self._templates["tiny"], "against": f"{needed:.0%}"}
        return self._join(request, about, [("reject", None), reason], **figures)

    def voted_for(
        self,
        request: Request,
        supporting: Sequence[Citation],
        opposing: Sequence[Citation],
        evidence: Sequence[Citation],
        is_near: bool,
    ) -> Phrases:
        """A sparse model's decision. A rival is named only if it has a share, and agreement only if near."""
        label = supporting[0].label
        closing: list[Clause] = [("resembles", rival) for rival in opposing if rival.share]
        if all(one.label == label for one in evidence):
            closing = [("distant" if not is_near else "agreed" if len(evidence) > 1 else "alone", None)]
            closing *= all(one.kind == "example" for one in evidence)  # which is what those phrases call them
        clauses = [("accept", None), *_in_a_row("similar", supporting), *closing]
        if len(request.text) > LONG and self._words(supporting[0]):  # which one passage seldom holds
            clauses.append(("telling", supporting[0]))
        return self._join(request, label, clauses, count=COUNTS[len(evidence) - 1], number=str(len(evidence)))

    def voted_against(
        self,
        request: Request,
        about: str,
        decided: str,
        supporting: Sequence[Citation],
        opposing: Sequence[Citation],
        evidence: Sequence[Citation],
    ) -> Phrases:
        """Why a sparse model did not decide on `about`."""
        if not supporting:
            return self._join(request, about, [("reject", None), ("no_example", None)])
        reason, figures = self._shortfall(request, decided, supporting[0], evidence)
        citing = [(reason, supporting[0]), *(("also_outweighed", one) for one in supporting[1:])]
        contrast = [("but_contrast", one) for one in opposing]
        return self._join(request, about, [("reject", None), *citing, *contrast], **figures)

    def _shortfall(
        self, request: Request, decided: str, cited: Citation, evidence: Sequence[Citation]
    ) -> tuple[str, dict[str, str]]:
        """The phrase for how a landmark's label falls short of the `decided` one, and its figures."""
        best = max(one.similarity for one in evidence if one.label == decided)
        name, own, theirs = "less_alike", round(100 * max(cited.similarity, 0)), round(100 * best)
        if cited.share or own >= theirs:
            totals = {label: sum(points for _, points in parts) for label, parts in votes(evidence).items()}
            name, own, theirs = "outweighed", totals.get(cited.label, 0), totals[decided]
        figure, against = self._templates["tiny"] if cited.share and not own else f"{own}%", f"{theirs}%"
        return name, {"figure": figure, "against": against, "decided": self._name(decided, request)}

    def _join(
        self, request: Request, about: str | Sequence[str], clauses: Sequence[Clause], **figures: str
    ) -> Phrases:
        claimed = self._listed([about] if isinstance(about, str) else about, request)
        phrases: Phrases = []
        shared: dict[str, Phrases] = {field: [figure] for field, figure in figures.items()}
        by_passage = not request.argument and any(_is_cited_by_passage(request, one) for _, one in clauses)
        first = next((cited for _, cited in clauses if cited), None)
        shared |= {} if by_passage else _whole_text(request)
        for name, cited in [*clauses, ("end", None)]:
            fields: dict[str, Phrases] = {**shared, "label": [self._label(name, cited, claimed)]}
            if by_passage:
                fields |= self._passages(cited, first)
            elif cited:
                fields["landmark"] = [Quotation(of="landmark", landmark=cited.landmark)]
            if cited and cited.kind != "example":
                fields["landmark"] = _filled(self._templates[cited.kind], fields)
            template = self._templates[name]
            if name == "end" and first and clauses[0][0] == "accept":
                telling = [one.name for one in first.fields if not one.same and one.contribution >= COUNTING]
                phrases += self._of_fields("telling_fields", telling[:1], first)
            phrases += _filled(
                self._templates.get(f"long_{name}", template) if by_passage else template, fields
            )
            if cited and name in ("similar", "each"):
                phrases += self._of_fields(
                    "same_fields", [one.name for one in cited.fields if one.same], cited
                )
        return joined_up(phrases)

    def _of_fields(self, template: str, names: Sequence[str], cited: Citation) -> Phrases:
        """As a quotation, so that it can be taken out if the landmark is hidden."""
        if not names:
            return []
        words = [self._names.get(one, one.replace("_", " ")) for one in names]
        if self._templates[template] == WORDINGS["plain"][template]:  # English nouns have no capital
            words = [one.lower() if one[1:].islower() else one for one in words]
        clause = self._templates[template].format_map(defaultdict(str, fields=self._joined(words)))
        return [Quotation(of="fields", landmark=cited.landmark, clause=clause)]

    def _passages(self, cited: Citation | None, first: Citation | None) -> dict[str, Phrases]:
        own: Phrases = [Quotation(of="passage", landmark=one.landmark if (one := cited or first) else None)]
        if not cited:
            return {"input": own}
        id: Phrases = [Quotation(of="id", landmark=cited.landmark)]
        source = _filled(self._templates["source"], {"id": id}) if cited.id else []
        return {
            "input": own,
            "words": self._words(cited),
            "landmark": [Quotation(of="landmark_passage", landmark=cited.landmark), *source],
        }

    def _words(self, cited: Citation) -> Phrases:
        spans = [one.spans[0] for one in cited.words if len(one.text) <= LONGEST_WORDS][:TELLING]
        joints = [*[self._templates["comma"]] * (len(spans) - 2), self._templates["and"]][: len(spans) - 1]
        quoted = (Quotation(of="text", span=span) for span in spans)
        return [one for pair in zip(quoted, [*joints, ""], strict=False) for one in pair]

    def _label(self, phrase: str, cited: Citation | None, claimed: str) -> str:
        # "The nearest example of a role" means the role that was asked about, in the request's frame.
        return self._listed(cited.labels, cited) if cited and phrase != "less_alike" else claimed

    def _listed(self, labels: Sequence[str], of: Quotable) -> str:
        return self._joined([self._name(label, of) for label in labels] or [self._templates["no_label"]])

    def _joined(self, words: Sequence[str]) -> str:
        *others, last = words
        return self._templates["comma"].join(others) + self._templates["and"] + last if others else last

    def _name(self, label: str, of: Quotable) -> str:
        if label in self._names or of.argument is None:
            return self._names.get(label, label)
        frame, role = unpair(label)
        if role == NONE:
            return self._templates["no_role" if frame else "no_frame"]
        parts = (role,) if of.argument.frame == PREDICATE else (role, frame or of.argument.frame)
        return " of ".join(self._names.get(part, part.replace("_", " ").upper()) for part in parts)


def _in_a_row(name: str, citations: Sequence[Citation]) -> list[tuple[str, Citation]]:
    return [(f"also_{name}" if i else name, cited) for i, cited in enumerate(citations)]


def _whole_text(request: Request) -> dict[str, Phrases]:
    argument = request.argument
    return {
        "input": [Quotation(of="text", span=argument.span if argument else None)],
        "context": [" in ", Quotation(of="context", span=argument.predicate)] if argument else [],
    }


def _filled(template: str, fields: Mapping[str, Phrases]) -> Phrases:
    return [one for words, field in _parsed(template) for one in (words, *fields.get(field, ()))]


@functools.cache
def _parsed(template: str) -> list[tuple[str, str]]:
    return [(words, field or "") for words, field, _, _ in string.Formatter().parse(template)]


def joined_up(phrases: Phrases) -> Phrases:
    """Join the words that stand side by side."""
    joined: Phrases = []
    for one in filter(None, phrases):
        if isinstance(one, str) and joined and isinstance(joined[-1], str):
            joined[-1] += one
        else:
            joined.append(one)
    return joined


def _is_cited_by_passage(request: Request, cited: Citation | None) -> bool:
    """A short text is too, where it has more than the passage: a quoted reply, say, or HTML."""
    if len(request.text) > LONG or not cited:
        return len(request.text) > LONG
    sides = (request.text, cited.passage), (cited.text, cited.landmark_passage)
    return bool(cited.excerpt) or any(own and _has_more(text, own) for text, own in sides)


def _has_more(text: str, passage: Span) -> bool:
    return ("\n" in text or "<" in text) and has_words(text[: passage[0]] + text[passage[1] :])
