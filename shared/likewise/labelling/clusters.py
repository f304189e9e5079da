"""Groups of texts that are nearer to each other than to anything that a model knows."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from likewise.core.arrays import Floats, Ints, unit
from likewise.labelling.graph import nearest
from likewise.labelling.guesses import Known
from likewise.sparse.centres import Centres

SHRINKAGE = 0.85
MOST_CLUSTERED = 5_000  # texts. The others then join the groups, so that the cost stays linear
SMALLEST = 5  # texts
TEXTS_A_UNIT = 1_600  # for each so many, a group must gain 1 more, or chance would make groups
NAMED = 0.4  # the cosine of a group with a label's name, from which it may be that label
OUTLYING = 0.1  # the share of a group's members that are further from its centre than one who joins may be


class Cluster(NamedTuple):
    members: Ints  # the most typical first
    nearest: int  # the class whose centre is closest


def new_clusters(vectors: Floats, known: Known) -> list[Cluster]:
    """The likeliest new label first. A group's gain is the sum over its texts of how much nearer it is."""
    classes = np.unique(known.classes)
    space = Centres.of(known.vectors, known.classes[:, None] == classes, SHRINKAGE)
    points = space.whitened(vectors)
    to_labels = nearest(points, space.centres, 1)[1][:, 0]
    far = np.argsort(to_labels)[: max(MOST_CLUSTERED, len(points) // 2)]
    sample = np.random.default_rng(0).permutation(far)[:MOST_CLUSTERED]
    to_examples = nearest(points[sample], space.whitened(known.vectors), 1)[1][:, 0]
    groups = [
        sample[own]
        for own in _best_cut(points[sample], to_labels[sample])
        if _nearness(points[sample[own]].sum(axis=0), len(own)) > to_examples[own].sum()  # else it is covered
    ]
    if not (groups := _not_named(groups, vectors, known)):
        return []
    centres = unit(np.stack([points[own].sum(axis=0) for own in groups]))
    best, cosines = (one[:, 0] for one in nearest(points, centres, 1))
    may_join = (cosines > to_labels) & np.isin(np.arange(len(points)), sample, invert=True)
    clusters = []
    for k, (own, centre) in enumerate(zip(groups, centres, strict=True)):
        joining = may_join & (best == k) & (cosines >= np.quantile(points[own] @ centre, OUTLYING))
        members = np.append(own, np.flatnonzero(joining))
        typical = np.argsort(-points[members] @ centre, kind="stable")
        clusters.append(Cluster(members[typical], int(classes[(space.centres @ centre).argmax()])))
    return clusters


def _not_named(groups: list[Ints], vectors: Floats, known: Known) -> list[Ints]:
    """A label with only a name covers no text by nearness, so the group most like it counts as its own."""
    bare = np.setdiff1d(known.classes, known.classes[known.is_example])
    if not (groups and len(bare)):
        return groups
    names = unit((bare[:, None] == known.classes) @ known.vectors)
    cosines = names @ unit(np.stack([vectors[own].sum(axis=0) for own in groups])).T
    named = cosines.argmax(axis=1)[cosines.max(axis=1) >= NAMED]
    return [own for k, own in enumerate(groups) if k not in named]


def _nearness(total: Floats, size: int) -> float:
    """From the sum of some unit vectors, about the sum of each one's cosine with the others' centre."""
    square = float(total @ total)
    return (square - size) / math.sqrt(max(square - 2 * square / size + 1, 1e-9))


def _best_cut(points: Floats, to_labels: Floats) -> list[list[int]]:
    """Of the tree that average linkage gives, the disjoint groups with the greatest gain in all."""
    if len(points) < SMALLEST:
        return []
    tree = linkage(squareform((1 - points @ points.T).clip(min=0), checks=False), "average")
    children, price = tree[:, :2].astype(int).tolist(), max(1, len(points) / TEXTS_A_UNIT)
    sums, bases, values = list(points), to_labels.tolist(), [0.0] * len(points)
    cuts: list[list[tuple[float, int]]] = [[]] * len(points)
    for (left, right), size in zip(children, tree[:, 3].astype(int).tolist(), strict=True):
        sums.append(sums[left] + sums[right])
        bases.append(bases[left] + bases[right])
        gain, apart = _nearness(sums[-1], size) - bases[-1] - price, values[left] + values[right]
        is_group = size >= SMALLEST and gain > apart
        cuts.append([(gain, len(values))] if is_group else cuts[left] + cuts[right])
        values.append(gain if is_group else apart)

    def leaves(root: int) -> Iterator[int]:
        waiting = [root]
        while waiting:
            if (node := waiting.pop()) < len(points):
                yield node
            else:
                waiting += children[node - len(points)]

    return [list(leaves(node)) for _, node in sorted(cuts[-1], reverse=True)]
