"""The texts that are most worth labelling: each stands for many others that nothing yet stands for.

This is greedy facility location. A text's worth is how much nearer it brings its neighbours to a labelled
text. With a model, a neighbour counts for more where its label is hard to guess.
"""

import heapq

import numpy as np

from likewise.core.arrays import Floats, unit
from likewise.labelling.graph import Graph, centred, nearest
from likewise.labelling.guesses import Guesser, Known

NEIGHBOURS = 100
REACH, ROUNDS = 0.7, 4  # of the smoothing, which makes a text more like its whole cluster
SURE = 0.02  # what a neighbour counts for if its label is beyond doubt
UNLIKE = 0.8  # of the usual cosine with the last neighbour. Less counts as none


def most_telling(vectors: Floats, count: int, known: Known | None = None) -> list[int]:
    """Positions among the texts' sentence vectors, the best first."""
    examples = known.vectors[known.is_example] if known else vectors[:0]
    points = centred(np.vstack([vectors, examples]))
    points, labelled = np.split(unit(Graph(points).spread(points, REACH, ROUNDS)), [len(vectors)])
    neighbours, cosines = nearest(points, points, NEIGHBOURS)
    covered, weights = np.full(len(points), UNLIKE * np.median(cosines[:, -1])), np.ones(len(points))
    if known and len(examples):
        covered = np.maximum(covered, nearest(points, labelled, 1)[1][:, 0])
        weights = 1 + SURE - Guesser(known, vectors)().max(axis=1)

    def worth(i: int) -> float:
        return float((cosines[i] - covered[neighbours[i]]).clip(min=0) @ weights[neighbours[i]])

    queue, chosen = sorted((-worth(i), i) for i in range(len(points))), list[int]()
    while queue and len(chosen) < count:
        _, i = heapq.heappop(queue)
        if queue and (now := -worth(i)) > queue[0][0]:  # a worth only falls, so the others' need no update
            heapq.heappush(queue, (now, i))
        else:
            chosen.append(i)
            covered = np.maximum(covered, points @ points[i])
    return chosen
