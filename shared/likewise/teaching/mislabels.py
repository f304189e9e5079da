"""The landmarks that their own neighbours outvote."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from likewise.core.arrays import Floats, unit
from likewise.core.settings import Settings
from likewise.model.folder import Model
from likewise.sparse.lexicon import count_features, tf_idf
from likewise.sparse.payloads import ACTIVE
from likewise.teaching.leave_one_out import LeaveOneOut

BY_HEART = 16  # epochs, after which word vectors fit even the wrong labels. Few examples get so many
MOST_FITTED, RIDGE, MARGIN = 2_000, 0.5, 0.2


class Suspect(NamedTuple):
    landmark: int
    voted: str  # the label that its neighbours give it
    nearest: int  # the landmark among them that is most like it
    doubt: float


def suspects(model: Model, settings: Settings, among: Sequence[int] | None = None) -> list[Suspect]:
    """The likeliest mislabels first."""
    votes, records, found = LeaveOneOut(model, settings), model.landmarks, []
    sizes = Counter(label for one in records for label in one.labels)
    among = [i for i in (range(len(records)) if among is None else among) if records[i].kind == "example"]
    for i, (scores, peers) in zip(among, votes.vote_on(np.array(among, int)), strict=True):
        voted, own = votes.label_of(scores), records[i]
        # A label's only landmark is bound to be outvoted, which says nothing.
        if voted != own.label and all(sizes[label] > 1 for label in own.labels):
            voters = peers.landmarks.tolist()
            nearest = next((j for j in voters if records[j].label == voted), voters[0])
            found.append(Suspect(i, voted, nearest, round(_doubt(votes, i, scores), 4)))
    if model.manifest.training.epochs > BY_HEART and len(records) <= MOST_FITTED and model.task == "label":
        others = set(among).difference(one.landmark for one in found)
        found += (
            one
            for one in _untrained_view(model)
            if one.landmark in others and sizes[records[one.landmark].label] > 1
        )
    return sorted(found, key=lambda one: -one.doubt)


def _untrained_view(model: Model) -> Iterator[Suspect]:
    """By ridge regression on words and topics, which no label has shaped, with each landmark left out."""
    instances, classes, labels = (
        model.read_instances(),
        model.landmark_classes,
        model.label_matrix.astype(float),
    )
    counts = [count_features(one.parse) for one in instances]
    keys, seen = np.unique(np.concatenate([[0], *(one.keys for one in counts)]), return_counts=True)
    idf = 1 + np.log((1 + len(counts)) / (1 + seen))
    shared, words = seen > 1, np.zeros((len(counts), (seen > 1).sum()), np.float32)
    for row, (places, values) in zip(words, (tf_idf(one, keys, idf) for one in counts), strict=True):
        row[(shared.cumsum() - 1)[places[shared[places]]]] = values[shared[places]]
    topics = unit(np.concatenate([one.vectors["sentence"] for one in instances]).astype(np.float32))
    kernel = (words @ words.T / 4 + topics @ topics.T).astype(np.float64)
    np.fill_diagonal(kernel, 1.5)  # with the words that no other text has
    inverse = np.linalg.inv(kernel + 1 + RIDGE * np.eye(len(kernel)))
    scores = labels - inverse @ labels / inverse.diagonal()[:, None]
    for i, (own, voted) in enumerate(zip(classes, scores.argmax(axis=1), strict=True)):
        if (doubt := scores[i, voted] - scores[i, own] - MARGIN) > 0:
            nearest = np.where(classes == voted, kernel[i], -np.inf).argmax()
            yield Suspect(i, model.labels[voted], int(nearest), round(float(doubt), 4))


def _doubt(votes: LeaveOneOut, i: int, scores: Floats) -> float:
    """How much nearer its neighbours are than its own label's nearest landmarks.

    The vote alone would not do: it is unanimous against a wrong label, but also against many a hard example.
    With several labels it is the greatest gap between a label's score and whether the landmark has it.
    """
    if votes.model.task == "labels":
        return float(np.abs(scores - votes.model.label_matrix[i]).max())
    classes = votes.model.landmark_classes
    nearness = np.delete(votes.keys @ votes.keys[i], i)
    own = np.sort(nearness[np.delete(classes, i) == classes[i]])[-ACTIVE:]
    return float(np.sort(nearness)[-len(own) :].mean() - own.mean())
