"""From a command to its candidates, each with its neighbours among the landmarks."""

from collections.abc import Sequence

from likewise.commands import candidates
from likewise.commands.payloads import Candidates
from likewise.commands.vectors import CandidateVectors
from likewise.core.errors import Refusal
from likewise.core.messages import Argument
from likewise.model.files import WORD_VECTORS
from likewise.model.folder import Model
from likewise.model.labels import asked_of, is_none
from likewise.model.parts import Query
from likewise.sparse.comparer import SparseSearch
from likewise.sparse.kernel import SparseKernel
from likewise.sparse.network import ENCODED
from likewise.sparse.payloads import Neighbours
from likewise.text.instance import Instance
from likewise.text.language import Language
from likewise.text.parse import Parse

MOST_COMMANDS = 10  # in one text


class CommandComparer(SparseSearch[Candidates]):
    """The vote comes later, so a word's phrases are compared for each frame that it could win."""

    def __init__(self, model: Model, language: Language, kernel: SparseKernel) -> None:
        super().__init__(model, language, kernel)
        self.vectors, self._classes = CandidateVectors(model.read(WORD_VECTORS)), model.landmark_classes

    def __call__(self, queries: Sequence[Query]) -> list[tuple[Candidates, bool]]:
        pairs = zip(queries, self.encode([one.parse for one in queries]), strict=True)
        return [(self._command(sentence, one.request.about), sentence.cut) for one, sentence in pairs]

    def encode(self, parses: Sequence[Parse]) -> list[Instance]:
        return self._language.encode(parses, ENCODED)

    def _command(self, sentence: Instance, about: str | None) -> Candidates:
        parse = sentence.parse
        words = self._compare(sentence, candidates.predicates(parse), about)
        kept = [(word, found) for word, found in words if self._contenders(found)]
        if len(kept) > MOST_COMMANDS:
            raise Refusal("too_many_commands", f"The text seems to hold more than {MOST_COMMANDS} commands.")
        for word, found in list(kept):
            for frame in self._contenders(found):
                phrases = self._compare(sentence, candidates.arguments(parse, frame, word.predicate), about)
                kept += (pair for pair in phrases if self._contenders(pair[1]))
        kept = kept or [words[candidates.roots(parse, range(len(parse.words)))[0]]]  # to say why it has none
        return Candidates(tuple(one for one, _ in kept), tuple(found for _, found in kept))

    def _compare(
        self, sentence: Instance, asked: list[Argument], about: str | None = None
    ) -> list[tuple[Argument, Neighbours]]:
        if not (asked and (allowed := self._model.allowed(asked[0])).any()):
            return []
        own = asked_of(asked[0], about)
        wanted, count = self._model.labels.index(own) if own else None, len(asked)
        found = self.kernel.neighbours(self.vectors(sentence, asked), [allowed] * count, [wanted] * count)
        return list(zip(asked, found, strict=True))

    def _contenders(self, found: Neighbours) -> list[str]:
        """The labels of its active landmarks, other than none."""
        labels = {self._model.labels[i] for i in self._classes[found.landmarks[: len(found.gram)]]}
        return sorted(label for label in labels if not is_none(label))
