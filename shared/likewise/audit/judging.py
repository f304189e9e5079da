"""Which of two versions is better, from people's labels for a random sample of their disagreements."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field

from likewise.audit.search import REJECTED, UNSURE

SURE = 0.95


class Judged(NamedTuple):
    live: str  # the labels, or that it abstained or rejected the text
    shadow: str
    live_is_right: bool
    shadow_is_right: bool


class Judgement(BaseModel):
    """A right label is better than an abstention or a rejection, and those are better than a wrong label."""

    texts: int = Field(0, description="Those that were drawn and labelled. Equal texts count once")
    live_better: int = 0
    shadow_better: int = 0
    live_wrong: int = Field(0, description="Those to which the live version gave a wrong label")
    shadow_wrong: int = 0
    sureness: float = Field(0, description="That the lead is not chance")
    better: Literal["live", "shadow"] | None = Field(None, description="From a sureness of 0.95")

    @classmethod
    def of(cls, sample: Sequence[Judged]) -> Self:
        points = [
            (_points(one.live, one.live_is_right), _points(one.shadow, one.shadow_is_right)) for one in sample
        ]
        live, shadow = sum(a > b for a, b in points), sum(a < b for a, b in points)
        sure = sureness(live, shadow)
        return cls(
            texts=len(sample),
            live_better=live,
            shadow_better=shadow,
            live_wrong=sum(a < 0 for a, _ in points),
            shadow_wrong=sum(b < 0 for _, b in points),
            sureness=sure,
            better=None if sure < SURE else "live" if live > shadow else "shadow",
        )


def _points(gave: str, is_right: bool) -> int:
    return 0 if gave == UNSURE or gave.startswith(REJECTED) else 1 if is_right else -1


def sureness(wins: int, losses: int) -> float:
    """A sign test that stays valid although reviewers look after each text, and stop when it suits them.

    It is 1 less the odds of a fair coin against one of any bias. By Ville's inequality, a fair coin ever
    reaches 0.95 with a chance of 5% at most.
    """
    count = wins + losses
    return max(0.0, 1 - (count + 1) * math.comb(count, wins) / (1 << count))
