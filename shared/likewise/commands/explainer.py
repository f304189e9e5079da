"""From the votes on a command's candidates to its frames, each with arguments that do not overlap."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from likewise.commands.candidates import clause_of
from likewise.commands.objections import Objections
from likewise.commands.payloads import CandidateVotes
from likewise.core.messages import PREDICATE, Argument, Doubt, Frame, Phrases, Role
from likewise.data.example import unpair
from likewise.explanation.abstention import OBJECTED, rescaled
from likewise.explanation.explainer import UNITED, Explainer
from likewise.explanation.rendering import render
from likewise.explanation.wording import joined_up
from likewise.model.folder import Model
from likewise.model.labels import asked_of, is_none
from likewise.model.parts import Scored, Verdict
from likewise.sparse.explainer import SparseExplainer
from likewise.sparse.payloads import Vote

NAMED = 3  # doubts in a sentence


class Candidate(NamedTuple):
    job: Scored[Vote]
    argument: Argument
    label: str
    confidence: float
    objections: Sequence[Doubt] = ()


class _CandidateExplainer(SparseExplainer):
    def support(self, job: Scored[Vote]) -> float:
        """The confidence alone tells right from wrong better here, and it falls with the coverage too."""
        return float(job.scores.probabilities.max())

    def ranked(self, job: Scored[Vote]) -> tuple[list[int], int]:
        """Only among the labels that it may get: a word's are the frames."""
        allowed, (best, applying) = self._model.allowed(job.request.argument), super().ranked(job)
        return [i for i in best if allowed[i]], applying


class CommandExplainer(Explainer[CandidateVotes]):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._parts = _CandidateExplainer(model)
        self.quotes, self._objections = self._parts.quotes, Objections(model)

    def __call__(self, jobs: Sequence[Scored[CandidateVotes]]) -> list[Verdict]:
        return list(map(self._command, jobs))

    def _command(self, job: Scored[CandidateVotes]) -> Verdict:
        candidates = [self._candidate(job, *pair) for pair in zip(*job.scores, strict=True)]
        words = [one for one in candidates if one.argument.frame == PREDICATE]
        if not (found := [one for one in words if not is_none(one.label)]):
            lead = min(words, key=lambda one: one.confidence)
            whole = self._whole(lead, 0, ["fits_no_label"], self._wording.no_command())
            return self._answering(job.request.about, whole, words, [])
        phrases = [_phrases_of(word, found, candidates) for word in found]
        found = list(map(self._with_objections, found, phrases))
        # Phrases that were nearly arguments count too, or a robot would go ahead without its goal.
        left_out = [one for one in words if is_none(one.label)]
        by_doubt = [sorted(own, key=lambda one: one.confidence) for own in (found + left_out, *phrases)]
        unsure = [one for own in by_doubt for one in apart(filter(self._doubts, own))]
        doubts = list(dict.fromkeys(code for one in unsure for code in self._doubts(one)))
        named = (self._wording.abstention(one.job.request, [one.label], []) for one in unsure[:NAMED])
        sentences = [part for sentence in named for part in (" ", *sentence)][1:]
        support = round(min(own[0].confidence for own in by_doubt if own), 6)
        objected = [one.confidence for one in found if one.objections]  # each speaks against the whole
        lead = found[0]._replace(confidence=min([found[0].confidence, *objected]))
        whole = self._whole(lead, support, doubts, [*sentences, *self._wording.doubts(doubts)])
        return self._answering(job.request.about, whole, found, [*itertools.chain(*phrases)])._replace(
            frames=list(map(self._frame, [_without_role(one, job) for one in found], phrases)),
            unsure=[one.argument for one in unsure],
        )

    def _whole(self, lead: Candidate, support: float, doubts: Sequence[Doubt], phrases: Phrases) -> Verdict:
        """The `lead` stands for the command: its first frame, or the word that is least surely none."""
        (verdict,) = self._parts([lead.job])
        why, confidence = verdict.explanation, round(lead.confidence, 6)
        if doubts:
            why = why.model_copy(
                update={"phrases": phrases, "text": render(phrases, lead.job.request.text, ())}
            )
        scores = rescaled(verdict.scores, confidence)
        return Verdict(lead.label, verdict.labels, confidence, support, bool(doubts), doubts, scores, why)

    def _answering(
        self, about: str | None, whole: Verdict, words: Sequence[Candidate], phrases: Sequence[Candidate]
    ) -> Verdict:
        """Explain a label that is asked about by the phrase, or else the word, that comes nearest to it."""
        if not about:
            return whole

        def nearness(one: Candidate) -> float:
            return float(one.job.scores.probabilities[self._model.labels.index(one.job.request.about or "")])

        nearest = max([one for one in phrases if one.job.request.about] or words, key=nearness)
        why = self._reasoned(nearest)["explanation"]
        if not whole.abstained:
            return whole._replace(explanation=why)
        said = joined_up([*whole.explanation.phrases, " ", *why.phrases])
        text = render(said, nearest.job.request.text, why.citations)
        return whole._replace(explanation=why.model_copy(update={"phrases": said, "text": text}))

    def _with_objections(self, word: Candidate, phrases: Sequence[Candidate]) -> Candidate:
        roles = [one.label for one in _arguments(phrases)]
        found = self._objections(word.job.parse, word.argument.span, word.label, word.job.scores, roles)
        if not found or self._model.config.abstain == 0:
            return word
        return word._replace(confidence=min(word.confidence, OBJECTED), objections=found)

    def _candidate(self, command: Scored[CandidateVotes], argument: Argument, vote: Vote) -> Candidate:
        about = asked_of(argument, command.request.about)
        request = command.request.model_copy(update={"argument": argument, "about": about})
        job = Scored(request, replace(command.parse, argument=argument), vote)
        return Candidate(
            job, argument, self._model.labels[vote.probabilities.argmax()], self._parts.support(job)
        )

    def _doubts(self, one: Candidate) -> Sequence[Doubt]:
        if one.objections or one.confidence >= self._model.manifest.threshold:
            return one.objections
        share = self._parts.signs(one.job, self._model.labels.index(one.label))["share"]
        return ["unlike_examples" if share >= UNITED else "split_vote"]

    def _frame(self, word: Candidate, phrases: Sequence[Candidate]) -> Frame:
        roles = [
            Role(role=unpair(one.label)[1], span=one.argument.span, **self._reasoned(one))
            for one in _arguments(phrases)
        ]
        return Frame(frame=word.label, predicate=word.argument.span, arguments=roles, **self._reasoned(word))

    def _reasoned(self, one: Candidate) -> dict[str, Any]:
        doubts, shares = self._doubts(one), self._parts.signed_shares(one.job)
        why = self._parts.explain(one.job, shares, one.label, [one.label], one.confidence, doubts)
        return {"confidence": round(one.confidence, 6), "abstained": bool(doubts), "explanation": why}


def _without_role(word: Candidate, command: Scored[CandidateVotes]) -> Candidate:
    """A question about a role leaves the frames' own reasons as they are."""
    if word.job.request.about == command.request.about:
        return word
    return word._replace(job=word.job._replace(request=word.job.request.model_copy(update={"about": None})))


def _arguments(phrases: Iterable[Candidate]) -> list[Candidate]:
    return apart(sorted((one for one in phrases if not is_none(one.label)), key=lambda one: -one.confidence))


def _phrases_of(
    word: Candidate, found: Sequence[Candidate], candidates: Sequence[Candidate]
) -> list[Candidate]:
    """Those of its frame that lie within its clause."""
    predicate = word.argument.span
    start, end = clause_of(word.job.parse, predicate, (one.argument.span for one in found))
    own = (
        one for one in candidates if (one.argument.frame, one.argument.predicate) == (word.label, predicate)
    )
    return [one for one in own if start <= one.argument.span[0] and one.argument.span[1] <= end]


def apart(phrases: Iterable[Candidate]) -> list[Candidate]:
    """Of phrases that overlap, the first stays. In the order of the text."""
    kept: list[Candidate] = []
    for one in phrases:
        start, end = one.argument.span
        if all(end <= other.argument.span[0] or other.argument.span[1] <= start for other in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: one.argument.span)
