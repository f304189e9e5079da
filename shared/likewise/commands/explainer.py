"""From the votes on a command's candidates to its frames, each with arguments that do not overlap."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from likewise.commands.candidates import clause_of
from likewise.core.messages import PREDICATE, Argument, Frame, Phrases, Role
from likewise.data.example import unpair
from likewise.explanation.explainer import Scored
from likewise.model.labels import is_none
from likewise.sparse.explainer import SparseExplainer

NAMED = 3  # doubts in a sentence


class Verdict(NamedTuple):
    position: int  # among the command's parts
    job: Scored
    argument: Argument
    label: str
    confidence: float


class Command(NamedTuple):
    lead: int  # the part that stands for the whole: the first frame, or the word that is least surely none
    frames: list[Frame]
    support: float
    unsure: list[Argument]
    doubts: Phrases  # as sentences, if it abstains


class CommandExplainer(SparseExplainer):
    def command(self, parts: Sequence[Scored]) -> Command:
        verdicts = list(map(self._verdict, range(len(parts)), parts))
        words = [one for one in verdicts if one.argument.frame == PREDICATE]
        if not (found := [one for one in words if not is_none(one.label)]):
            lead = min(words, key=lambda one: one.confidence)
            return Command(lead.position, [], 0, [], self._wording.no_command())
        phrases = [_phrases_of(word, found, verdicts) for word in found]
        # Phrases that were nearly arguments count too, or a robot would go ahead without its goal.
        by_doubt = [sorted(own, key=lambda one: one.confidence) for own in (words, *phrases)]
        unsure = [one for own in by_doubt for one in apart(filter(self._is_unsure, own))]
        doubts = (self._wording.abstention(one.job.request, [one.label], []) for one in unsure[:NAMED])
        return Command(
            found[0].position,
            list(map(self._frame, found, phrases)),
            round(min(own[0].confidence for own in by_doubt if own), 6),
            [one.argument for one in unsure],
            [part for sentence in doubts for part in (" ", *sentence)][1:],
        )

    def support(self, job: Scored) -> float:
        """The confidence alone tells right from wrong better here, and it falls with the coverage too."""
        return float(job.probabilities.max())

    def _verdict(self, position: int, job: Scored) -> Verdict:
        assert job.request.argument
        label = self._model.labels[job.probabilities.argmax()]
        return Verdict(position, job, job.request.argument, label, self.support(job))

    def _is_unsure(self, one: Verdict) -> bool:
        return one.confidence < self._model.manifest.threshold

    def _frame(self, word: Verdict, phrases: Sequence[Verdict]) -> Frame:
        taken = sorted((one for one in phrases if not is_none(one.label)), key=lambda one: -one.confidence)
        roles = [
            Role(role=unpair(one.label)[1], span=one.argument.span, **self._reasoned(one))
            for one in apart(taken)
        ]
        return Frame(frame=word.label, predicate=word.argument.span, arguments=roles, **self._reasoned(word))

    def _reasoned(self, one: Verdict) -> dict[str, Any]:
        abstained = self._is_unsure(one)
        why = self.explain(one.job, self._signed_shares(one.job), one.label, [one.label], abstained)
        return {"confidence": round(one.confidence, 6), "abstained": abstained, "explanation": why}


def _phrases_of(word: Verdict, found: Sequence[Verdict], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Those of its frame that lie within its clause."""
    predicate = word.argument.span
    start, end = clause_of(word.job.parse, predicate, (one.argument.span for one in found))
    own = (one for one in verdicts if (one.argument.frame, one.argument.predicate) == (word.label, predicate))
    return [one for one in own if start <= one.argument.span[0] and one.argument.span[1] <= end]


def apart(phrases: Iterable[Verdict]) -> list[Verdict]:
    """Of phrases that overlap, the first stays. In the order of the text."""
    kept: list[Verdict] = []
    for one in phrases:
        start, end = one.argument.span
        if all(end <= other.argument.span[0] or other.argument.span[1] <= start for other in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: one.argument.span)
