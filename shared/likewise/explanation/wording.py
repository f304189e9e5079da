"""Cited landmarks put into a sentence."""

import string
from collections.abc import Mapping, Sequence
from typing import Literal, Protocol, TypeAlias

from likewise.messages import Argument, Citation, Request

WordingName: TypeAlias = Literal["plain", "paper"]

FIELDS = ("input", "context", "label", "landmark")
_PLAIN = {
    "accept": "I think {input} is {label}{context}",
    "reject": "I think {input} is not {label}{context}",
    "similar": " since it is similar to {landmark}",
    "also_similar": " and it is also similar to {landmark}",
    "different": " since it differs from {landmark}, which is {label}",
    "also_different": ", and it also differs from {landmark}",
    "not_contrast": ", and it is not {label} since it differs from {landmark}",
    "but_contrast": ", and it is similar to {landmark}, which is {label}",
    "since_contrast": ", since it is similar to {landmark}, which is {label}",
    "resembles": ", although it resembles {landmark}, which is {label}",
    "also_resembles": ", and also {landmark}",
    "only_role": " since no other role was seen with that frame",
    "unseen_role": " since that role was never seen with that frame",
    "abstain": "I am not sure about {input}{context}. My best guess is {label}",
    "nearest": ", and the nearest examples are {landmark} ({label})",
    "also_nearest": ", {landmark} ({label})",
    "unknown": " but I don't know why",
    "end": ".",
}
WORDINGS: dict[WordingName, dict[str, str]] = {
    "plain": _PLAIN,
    "paper": _PLAIN
    | {
        "similar": " since similar to {landmark}",
        "different": " since different from {landmark} which is {label}",
        "also_different": " and it is also different from {landmark}",
        "not_contrast": " and it is not {label} since different from {landmark}",
        "but_contrast": " and it is similar to {landmark} which is {label}",
    },
}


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
    ) -> str:
        """With `conceded`, the landmarks that are not of the predicted class spoke against the decision."""
        if accepted:
            first, second = "similar", "resembles" if conceded else "not_contrast"
        else:
            first, second = ("resembles", "since_contrast") if conceded else ("different", "but_contrast")
        citing = [*_in_a_row(first, supporting), *((second, cited) for cited in opposing)]
        has_reason = any(not name.endswith("resembles") for name, _ in citing)
        claim = ["accept" if accepted else "reject", *([] if has_reason else ["unknown"])]
        return self._join(request, about, [*((name, None) for name in claim), *citing])

    def by_frame(self, request: Request, about: str, accepted: bool) -> str:
        names = ("accept", "only_role") if accepted else ("reject", "unseen_role")
        return self._join(request, about, [(name, None) for name in names])

    def abstention(self, request: Request, label: str, nearest: Sequence[Citation]) -> str:
        return self._join(request, label, [("abstain", None), *_in_a_row("nearest", nearest)])

    def _join(self, request: Request, about: str, phrases: Sequence[tuple[str, Citation | None]]) -> str:
        quoted, context = _quote(request)
        return "".join(
            self._templates[name].format(
                input=quoted,
                context=context,
                label=self._name(cited.label, cited) if cited else self._name(about, request),
                landmark="".join(_quote(cited)) if cited else "",
            )
            for name, cited in (*phrases, ("end", None))
        )

    def _name(self, label: str, of: Quotable) -> str:
        if label in self._names or of.argument is None:
            return self._names.get(label, label)
        frame, _, role = label.rpartition(".")
        parts = (role, frame or of.argument.frame)
        return " of ".join(self._names.get(part, part.replace("_", " ").upper()) for part in parts)


def check_template(name: str, template: str) -> None:
    if name not in _PLAIN:
        raise ValueError(f"there is no template {name!r}; there are {', '.join(_PLAIN)}")
    for _, field, spec, conversion in string.Formatter().parse(template):
        if field is not None and (field not in FIELDS or spec or conversion):
            allowed = ", ".join(f"{{{name}}}" for name in FIELDS)
            raise ValueError(f"the template {name!r} has {{{field}}}, but may only hold {allowed}")


def _in_a_row(name: str, citations: Sequence[Citation]) -> list[tuple[str, Citation]]:
    return [(f"also_{name}" if i else name, cited) for i, cited in enumerate(citations)]


def _quote(quoted: Quotable) -> tuple[str, str]:
    """What was classified and, for an argument, its sentence with the predicate in capitals."""
    text, argument = quoted.text, quoted.argument
    if argument is None:
        return _in_quotes(text), ""
    start, end = argument.predicate
    sentence = text[:start] + text[start:end].upper() + text[end:]
    return _in_quotes(text[slice(*argument.span)]), f" in {_in_quotes(sentence)}"


def _in_quotes(text: str) -> str:
    return f'"{" ".join(text.split())}"'
