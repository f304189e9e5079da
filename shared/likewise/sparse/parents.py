"""The group of a label, by the same vote: a group's share is that of the landmarks under it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from likewise.core.messages import Pairs
from likewise.model.calibration import Signs
from likewise.model.labels import label_matrix
from likewise.sparse.payloads import Vote


class Group(NamedTuple):
    name: str
    of_label: float  # its part of the label's vote: 1, unless that name stands under other groups too
    signs: Signs | None  # that the text is of another label in it. None if it has no other


class Parents:
    def __init__(self, landmarks: Sequence[Pairs]) -> None:
        """From each landmark's labels with their parents."""
        self._landmarks = landmarks
        self._sizes = Counter(parent for _, parent in {pair for own in landmarks for pair in own})
        self._names = sorted(self._sizes)
        self._matrix = label_matrix([[parent for _, parent in own] for own in landmarks], self._names)

    def of(self, vote: Vote, label: str) -> Group | None:
        """Of the label's groups, that in which its voters weigh most."""
        shares = dict[str, float]()
        for landmark, share in zip(vote.neighbours.landmarks.tolist(), vote.shares, strict=True):
            if parent := dict(self._landmarks[landmark]).get(label):
                shares[parent] = shares.get(parent, 0) + share
        if not shares:
            return None
        best, total = max(shares, key=shares.__getitem__), sum(shares.values())
        signs = vote.signs(self._matrix, self._names.index(best)) if self._sizes[best] > 1 else None
        return Group(best, shares[best] / total if total else 1, signs)
