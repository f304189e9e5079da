"""The sparse network's vote on each of a command's candidates."""

import itertools
from collections.abc import Sequence

from likewise.commands.payloads import Candidates, CandidateVotes
from likewise.core.messages import Argument
from likewise.model.folder import Model
from likewise.model.parts import Network
from likewise.sparse.network import SparseNetwork


class CommandNetwork(Network[Candidates, CandidateVotes]):
    def __init__(self, model: Model, threads: int) -> None:
        self._network = SparseNetwork(model)

    def __call__(
        self, values: Sequence[Candidates], arguments: Sequence[Argument | None]
    ) -> list[CandidateVotes]:
        neighbours = [own for one in values for own in one.neighbours]
        votes = iter(self._network(neighbours, [own for one in values for own in one.arguments]))
        return [
            CandidateVotes(one.arguments, tuple(itertools.islice(votes, len(one.arguments))))
            for one in values
        ]
