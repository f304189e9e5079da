"""Which of two versions is better, from people's labels for a random sample of their disagreements."""

import math
from typing import Literal

from pydantic import BaseModel, Field, computed_field

SURE = 0.95


class Judgement(BaseModel):
    """A right label is better than an abstention or a rejection, and those are better than a wrong label."""

    texts: int = Field(0, description="Those that were drawn and labelled. Equal texts count once")
    live_better: int = 0
    shadow_better: int = 0
    live_wrong: int = Field(0, description="Those to which the live version gave a wrong label")
    shadow_wrong: int = 0

    @computed_field(description="That the lead is not chance")  # type: ignore[prop-decorator]
    @property
    def sureness(self) -> float:
        return sureness(self.live_better, self.shadow_better)

    @computed_field(description="From a sureness of 0.95")  # type: ignore[prop-decorator]
    @property
    def better(self) -> Literal["live", "shadow"] | None:
        return None if self.sureness < SURE else "live" if self.live_better > self.shadow_better else "shadow"


def sureness(wins: int, losses: int) -> float:
    """A sign test that stays valid although reviewers look after each text, and stop when it suits them.

    It is 1 less the odds of a fair coin against one of any bias. By Ville's inequality, a fair coin ever
    reaches 0.95 with a chance of 5% at most.
    """
    count = wins + losses
    return max(0.0, 1 - (count + 1) * math.comb(count, wins) / (1 << count))
