"""The phrases that explanations are made of, which a model's configuration may replace."""

import string
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeAlias, get_args

from likewise.core.messages import Doubt

WordingName: TypeAlias = Literal["plain", "paper", "de", "zh"]
TRANSLATED = ("de", "zh")
TRANSLATIONS = Path(__file__).parent.parent / "wordings"
FIGURES = (
    "count",
    "number",
    "figure",
    "against",
    "decided",
    "id",
    "words",
    "fields",
)  # which only some phrases have
FIELDS = ("input", "context", "label", "landmark", *FIGURES)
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
    "nothing_fits": "Nothing here fits {input}",
    "like_none": ". It is like {landmark}",
    "also_like_none": ", and like {landmark}",
    "distant": ", though no example is very close",
    "agreed": ", and {count} examples in the evidence agree",
    "alone": ", which decides it alone",
    "outweighed": " since examples like {landmark} give it {figure} of the evidence, "
    "against {against} for {decided}",
    "also_outweighed": ", although it also resembles {landmark}",
    "less_alike": " since the nearest example of {label}, {landmark}, is only {figure} alike, "
    "against {against} for {decided}",
    "no_example": " since I have no example of that",
    "unknown": " but I don't know why",
    "end": ".",
    "tiny": "under 1%",
    # For a landmark that is no example.
    "name": "the label's name {landmark}",
    "description": "the label's description {landmark}",
    # In the place of those without "long_", where a passage is quoted.
    "long_accept": "{label}",
    "long_reject": "Not {label}",
    "long_similar": ", since {input} is similar to {landmark}",
    "long_also_similar": ", and {input} is similar to {landmark}",
    "long_abstain": "{label} is my best guess, but I am not sure",
    "long_nearest": ". The nearest examples are {landmark} ({label})",
    "telling": ". The words that count most are {words}",
    "source": " in example {id}",
    # For fields and parents.
    "same_fields": ", and it is about the same {fields}",
    "telling_fields": ". Its {fields} also counts for that",
    "surely_parent": " It is surely {label}, though I cannot tell which kind.",
    "probably_parent": " It is probably {label}, though I cannot tell which kind.",
    "unsure_parent": " I cannot tell whether it belongs under {label}.",
    # For several labels.
    "each": ". It is {label} since it is similar to {landmark}",
    "long_each": ". It is {label} since {input} is similar to {landmark}",
    "none": "I think no label applies to {input}",
    "long_none": "No label applies to {input}",
    "unlabelled": " since it is similar to {landmark}, which has none",
    "scattered": " since none has enough of the evidence, of which the most is {landmark} ({label})",
    "too_little": " since examples like {landmark} give it {figure} of the evidence, and it needs {against}",
    "no_share": " since even its nearest example, {landmark}, is not in the evidence",
    "no_label": "no label",
    # For commands.
    "no_command": "I find no command in {input}",
    "no_frame": "no command",
    "no_role": "no argument",
    # The sentences that follow an abstention, by the codes of its doubts.
    "unlike_examples": " The text is unlike my examples.",
    "split_vote": " My examples disagree about it.",
    "fits_no_label": " Such examples are marked as fitting no label.",
    "refusal": " The text seems to turn that down.",
    "several_requests": " The text seems to ask for more than one thing.",
    "below_precision": " That is likely, but not likely enough to act on.",
    "reported": " The text seems to report that, and not to order it.",
    "unknown_verb": " I have no example of that with this verb.",
    "repeated_role": " I find the same role twice.",
    "comma": ", ",
    "and": " and ",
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
        "outweighed": " since examples like {landmark} give it {figure} of the evidence "
        "(against {against} for {decided})",
        "less_alike": " since the nearest example of {label}, {landmark}, is only {figure} alike "
        "(against {against} for {decided})",
    },
}
# A model with its own words for a phrase, perhaps in another language, keeps to them: where it lacks one of
# these, the phrase beside it stands in, or nothing.
STAND_INS: dict[str, tuple[str, str | None]] = {
    "agreed": ("similar", None),
    "alone": ("similar", None),
    "distant": ("similar", None),
    "nothing_fits": ("abstain", "abstain"),
    "like_none": ("nearest", "nearest"),
    "also_like_none": ("also_nearest", "also_nearest"),
    **dict.fromkeys(get_args(Doubt), ("abstain", None)),
    "outweighed": ("resembles", "resembles"),
    "also_outweighed": ("also_resembles", "also_resembles"),
    "no_example": ("unknown", "unknown"),
    "less_alike": ("different", "different"),
    "source": ("similar", None),
    "telling": ("similar", None),
    **dict.fromkeys(("same_fields", "telling_fields"), ("similar", None)),
    **dict.fromkeys(("surely_parent", "probably_parent", "unsure_parent"), ("abstain", None)),
    **{name: (name.removeprefix("long_"),) * 2 for name in _PLAIN if name.startswith("long_")},
}


def phrases(wording: WordingName, own: Mapping[str, str]) -> dict[str, str]:
    standing_in = {name: own[by] if by else "" for name, (kin, by) in STAND_INS.items() if kin in own}
    given = WORDINGS.get(wording) or tomllib.loads((TRANSLATIONS / f"{wording}.toml").read_text("utf-8"))
    return given | standing_in | dict(own)


def check_template(name: str, template: str) -> None:
    if name not in _PLAIN:
        raise ValueError(f"there is no template {name!r}; there are {', '.join(_PLAIN)}")
    for _, field, spec, conversion in string.Formatter().parse(template):
        if field is not None and (field not in FIELDS or spec or conversion):
            allowed = ", ".join(f"{{{name}}}" for name in FIELDS)
            raise ValueError(f"the template {name!r} has {{{field}}}, but may only hold {allowed}")
