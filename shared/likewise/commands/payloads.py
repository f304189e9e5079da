"""What the stages of a model of commands pass to each other."""

from typing import NamedTuple

from likewise.core.messages import Argument
from likewise.sparse.payloads import Neighbours, Vote


class Candidates(NamedTuple):
    """The words and phrases that may be a frame or an argument."""

    arguments: tuple[Argument, ...]
    neighbours: tuple[Neighbours, ...]


class CandidateVotes(NamedTuple):
    arguments: tuple[Argument, ...]
    votes: tuple[Vote, ...]

    @property
    def nearest(self) -> float:
        """The similarity of the nearest landmark."""
        return self.votes[0].nearest
