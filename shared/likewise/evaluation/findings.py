"""What an evaluation shows, in plain words, and what to do about it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from likewise.core.messages import NONE

WIDE = 0.15  # a range of accuracy that is too wide to tell anything
TOLD, NOTABLE = 3, 0.1  # confusions: how many, and the least share of a label's examples
MANY_ABSTENTIONS, OVERCONFIDENT = 0.15, 0.1
FRACTIONS = {(1, 1): "all", (1, 2): "half", (1, 3): "a third", (1, 4): "a quarter"}


class Finding(NamedTuple):
    fact: str
    remedy: str = ""
    examples: Sequence[str] = ()


@dataclass
class Cases:
    """A few texts of each kind, for a finding to show."""

    by_label: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    confused: dict[tuple[str, str], list[str]] = field(default_factory=lambda: defaultdict(list))
    unsure: list[str] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)  # their places and causes


def findings(
    figures: Mapping[str, Any],
    confusions: Counter[tuple[str, str]],
    overconfidence: float,
    doubtful: int,
    cases: Cases,
    name: Callable[[str], str] = str,
) -> Iterator[Finding]:
    """`overconfidence` is the mean confidence less the accuracy, and `doubtful` counts likely mislabels."""
    count = figures["examples"]
    right = round(figures["accuracy"] * count)
    low, high = wilson(right, count)
    if figures["unknown_labels"]:  # first, since it caps every other figure
        yield _lacking(figures, cases, name)
    score = f"{right:,} of {count:,} {'have all their labels' if figures['several_labels'] else 'are'} right"
    likely = f"on such texts the accuracy is probably between {low:.0%} and {high:.0%}"
    if high - low > WIDE:
        yield Finding(
            f"{score}, which is too few to be sure: {likely}.", "Evaluate on a few hundred examples."
        )
    else:
        yield Finding(f"{score}, so {likely}.")
    if figures["rejected"]:
        fact = f"Texts that were rejected, and count as mistakes: {figures['rejected']:,}."
        yield Finding(fact, "Mend their rows, or leave them out.", cases.rejected)
    yield from _confusions(figures, confusions, cases, name)
    if doubtful:
        fact = f"Training examples that led to mistakes and look mislabelled: {doubtful:,}."
        yield Finding(fact, "Check them below, and correct them with likewise teach.")
    if figures["abstained"] > MANY_ABSTENTIONS + (figures["strays"] + figures["unknown"]) / count:
        fact = f"The model is not sure of {figures['abstained']:.0%} of the texts."
        yield Finding(fact, "Add examples that are like them.", cases.unsure)
    if overconfidence > OVERCONFIDENT and high - low <= WIDE:
        fact = f"Its confidence is on average {100 * overconfidence:.0f} points too high."
        yield Finding(fact, "Fit it to a random sample of real traffic with likewise calibrate.")


def _lacking(figures: Mapping[str, Any], cases: Cases, name: Callable[[str], str]) -> Finding:
    sizes = Counter({label: figures["classes"][label]["examples"] for label in figures["unknown_labels"]})
    listed = ", ".join(f"{name(label)} ({size:,})" for label, size in sizes.most_common())
    unknown, count = figures["unknown"], figures["examples"]
    return Finding(
        f"{unknown:,} of the {count:,} texts ({unknown / count:.0%}) have a label that the model lacks, "
        f"and so count as mistakes: {listed}.",
        "Add examples, or mend the spelling. If a label means that nothing fits, name it with --none-label.",
        cases.by_label[sizes.most_common(1)[0][0]],
    )


def _confusions(
    figures: Mapping[str, Any], confusions: Counter[tuple[str, str]], cases: Cases, name: Callable[[str], str]
) -> Iterator[Finding]:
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
        fate = "was missed" if taken == NONE else f"went to {name(taken)}"
        yield Finding(
            f"{share} of {name(truth)} {fate} ({count:,} of {size:,}).",
            f"Add {name(truth)} examples like those.",
            cases.confused[truth, taken],
        )


def wilson(right: int, count: int, z: float = 1.96) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    centre = (right + z * z / 2) / (count + z * z)
    radius = z * math.sqrt(right * (count - right) / count + z * z / 4) / (count + z * z)
    return max(0, centre - radius), min(1, centre + radius)
