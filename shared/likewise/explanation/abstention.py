"""How well a decision is founded, and the threshold below which a model abstains."""

import numpy as np

from likewise.core.arrays import Bools, Floats

NEIGHBOURS = 3
OBJECTED = 0.3  # the most confidence in a label that the wording of its text speaks against
BY_CONFIDENCE = {"unlike_examples", "split_vote", "below_precision"}  # the doubts that a threshold can lift


def support(confidence: float, c: Floats, same_class: Bools) -> float:
    """The confidence, times the mean kernel value of the three nearest landmarks of the predicted class.

    Confidence alone can be high far from all examples, and nearness alone between two classes.
    A class with nothing to quote has no landmarks, and any then stand in.
    """
    nearest = np.sort(c[same_class] if same_class.any() else c)[-NEIGHBOURS:]
    return confidence * max(0.0, float(nearest.mean()))


def rescaled(scores: dict[str, float], confidence: float) -> dict[str, float]:
    """The labels' probabilities, with the `confidence` as the first. The rest to 1 is that none fits."""
    (label, first), *others = scores.items()
    factor = min(confidence / first, (1 - confidence) / max(1 - first, 1e-6))
    return {label: confidence} | {name: round(factor * score, 6) for name, score in others}


def clearness(scores: Floats, needed: float) -> Floats:
    """From several labels' scores [..., labels]: ½ if one is just what is `needed`, 1 if none is near."""
    margins = np.where(scores >= needed, (scores - needed) / (1 - needed), (needed - scores) / needed)
    clear: Floats = (1 + margins.min(axis=-1).clip(max=1)) / 2
    return clear


def threshold(supports: list[float], share: float) -> float:
    """The value that about `share` of new in-scope texts fall below, from held-out ones' `supports`.

    A new text is equally likely to fall into each of the n + 1 gaps between them, the first starting at 0.
    """
    return float(np.interp(share * (len(supports) + 1), range(len(supports) + 1), [0, *sorted(supports)]))
