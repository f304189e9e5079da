"""What an evaluation shows, in plain words, and what to do about it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

WIDE = 0.15  # a range of accuracy that is too wide to tell anything
TOLD, NOTABLE = 3, 0.1  # confusions: how many, and the least share of a label's examples
MANY_ABSTENTIONS, OVERCONFIDENT = 0.15, 0.1
FRACTIONS = {(1, 1): "all", (1, 2): "half", (1, 3): "a third", (1, 4): "a quarter"}


class Finding(NamedTuple):
    fact: str
    remedy: str = ""


def findings(
    figures: Mapping[str, Any], confusions: Counter[tuple[str, str]], overconfidence: float, doubtful: int
) -> Iterator[Finding]:
    """`overconfidence` is the mean confidence less the accuracy, and `doubtful` counts likely mislabels."""
    count, unknown = figures["examples"], figures["unknown_labels"]
    right = round(figures["accuracy"] * count)
    low, high = wilson(right, count)
    score = f"{right:,} of {count:,} {'have all their labels' if figures['several_labels'] else 'are'} right"
    likely = f"on such texts the accuracy is probably between {low:.0%} and {high:.0%}"
    if high - low > WIDE:
        yield Finding(
            f"{score}, which is too few to be sure: {likely}.", "Evaluate on a few hundred examples."
        )
    else:
        yield Finding(f"{score}, so {likely}.")
    if unknown:
        yield Finding(
            f"The model lacks these labels: {', '.join(unknown)}.", "Add examples, or mend their spelling."
        )
    if figures["rejected"]:
        yield Finding(
            f"Texts that were rejected: {figures['rejected']:,}.", "The command's warning says why."
        )
    yield from _confusions(figures, confusions)
    if doubtful:
        fact = f"Training examples that led to mistakes and look mislabelled: {doubtful:,}."
        yield Finding(fact, "Check them below, and correct them with likewise teach.")
    if figures["abstained"] > MANY_ABSTENTIONS + figures["strays"] / count:
        fact = f"The model is not sure of {figures['abstained']:.0%} of the texts."
        yield Finding(fact, "Add examples that are like them.")
    if overconfidence > OVERCONFIDENT and high - low <= WIDE:
        fact = f"Its confidence is on average {100 * overconfidence:.0f} points too high."
        yield Finding(fact, "Fit it to a random sample of real traffic with likewise calibrate.")


def _confusions(figures: Mapping[str, Any], confusions: Counter[tuple[str, str]]) -> Iterator[Finding]:
    sizes = {label: row["examples"] for label, row in figures["classes"].items()}
    notable = [
        (truth, taken, count)
        for (truth, taken), count in confusions.most_common()
        if truth != taken and truth not in figures["unknown_labels"]
        if count >= max(2, NOTABLE * (sizes.get(truth) or math.inf))  # one mistake shows no pattern
    ]
    for truth, taken, count in notable[:TOLD]:
        size, divisor = sizes[truth], math.gcd(count, sizes[truth])
        share = FRACTIONS.get((count // divisor, size // divisor), f"{count / size:.0%}").capitalize()
        fate = "was missed" if taken == "(none)" else f"went to {taken}"
        yield Finding(
            f"{share} of {truth} {fate} ({count:,} of {size:,}).", f"Add {truth} examples like those."
        )


def wilson(right: int, count: int, z: float = 1.96) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    centre = (right + z * z / 2) / (count + z * z)
    radius = z * math.sqrt(right * (count - right) / count + z * z / 4) / (count + z * z)
    return max(0, centre - radius), min(1, centre + radius)
