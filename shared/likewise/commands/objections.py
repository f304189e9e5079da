"""What the wording of an English or German sentence has against carrying out a frame that was found in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from likewise.core.messages import PREDICATE, Doubt, Span
from likewise.explanation.refusals import REFUSING_TOO
from likewise.model.folder import Model
from likewise.sparse.payloads import Vote
from likewise.text.parse import Parse
from likewise.text.refusals import NEGATION, clauses, without_asides

INVITATION = re.compile(r"\b(?:why not|(?:why don|can|couldn|won).?t you|(?:don.?t|do not) forget)\b", re.I)
LACK = re.compile(r"\b(?:without|with no)\b", re.I)  # after the verb it describes a thing
REPORTING = re.compile(
    r"\b(?:said|says|told|tells|asked|asks|wrote|thinks|thought|claims|claimed|mentioned|heard|wonder\w*"
    r"|sagte?|gesagt|meinte?|erzählte?|bat)\b[^.!?]*$"
    r"|\b(?:did|have) (?:you|he|she|they)\b[^.!?]*$",
    re.I,
)
QUOTED = re.compile(r"[,\"\u201d] *(?:\w+ )?(?:said|says|sagte)\b", re.I)  # after the command
EXCEPTED = re.compile(r"\b(?:any|every)\w* (?:but|except)\b", re.I)
OTHERS = frozenset({"he", "she", "they", "someone", "somebody", "er", "jemand"})
SUBJECTS, STATING = ("nsubj", "nsubjpass", "sb"), ("VBD", "VBZ", "VBN", "VVPP")


class Objections:
    def __init__(self, model: Model) -> None:
        self._model, self._verbs = model, defaultdict[str, set[str]](set)  # by frame
        for one, parse in zip(model.landmarks, model.parses, strict=True):
            if one.argument and one.argument.frame == PREDICATE:
                self._verbs[one.label] |= _forms(parse, one.argument.span)

    def __call__(
        self, parse: Parse, predicate: Span, frame: str, vote: Vote, roles: Sequence[str]
    ) -> list[Doubt]:
        """A mood is no objection where the frame's evidence has it too, as in "the book is on the table"."""
        doubts = [mood for mood in _moods(parse, predicate) if self._share(mood, frame, vote) < REFUSING_TOO]
        if self._verbs[frame].isdisjoint(_forms(parse, predicate)):
            doubts.append("unknown_verb")
        if max(Counter(roles).values(), default=0) > 1:
            doubts.append("repeated_role")
        return doubts

    def _share(self, mood: Doubt, frame: str, vote: Vote) -> float:
        share = 0.0
        for i, own in zip(vote.neighbours.landmarks, vote.shares, strict=True):
            one = self._model.landmarks[i]
            if (
                one.label == frame
                and one.argument
                and mood in _moods(self._model.parses[i], one.argument.span)
            ):
                share += own
        return share


def _forms(parse: Parse, predicate: Span) -> set[str]:
    """As it is written too, since a parser often takes an imperative for a noun."""
    word = parse.words[parse.within(predicate)[0]]
    return {word.lemma, parse.text[word.start : word.end].lower()}


def _moods(parse: Parse, predicate: Span) -> list[Doubt]:
    text = without_asides(parse.text)
    start, end = next((span for span in clauses(text) if predicate[0] < span[1]), predicate)
    clause = INVITATION.sub("", text[start : predicate[1]]) + LACK.sub("", text[predicate[1] : end])
    moods: list[Doubt] = ["refusal"] if NEGATION.search(clause) or EXCEPTED.search(text, start) else []
    is_told = REPORTING.search(parse.text, 0, predicate[0]) or QUOTED.search(parse.text, predicate[1])
    if is_told or _is_stated(parse, parse.within(predicate)[0]):
        moods.append("reported")
    return moods


def _is_stated(parse: Parse, verb: int) -> bool:
    """Whether it says what is or was done. Any other subject may be the robot's name."""
    own = parse.words[verb]
    subjects = [one for one in parse.words if one.relation in SUBJECTS and one.head in (verb, own.head)]
    return any(one.lemma in OTHERS or own.tag in STATING for one in subjects)
