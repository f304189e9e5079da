"""A model's traffic that nobody has labelled, and that may be shown."""

from datetime import datetime
from typing import NamedTuple

from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.core.messages import Source

PAGE = 500


class Arrival(NamedTuple):
    source: str
    text: str


def unreviewed(
    trail: Trail,
    model: str,
    most: int,
    since: datetime | None = None,
    until: datetime | None = None,
    abstained: bool | None = None,
) -> list[Arrival]:
    """The latest, in the order of their arrival. Private and forgotten texts are not among them."""
    wanted = Filter(
        for_model=model,
        since=since,
        until=until,
        abstained=abstained,
        rejected=False,
        follow_up=False,
        reviewed=False,
    )
    found, before = list[Arrival](), trail.last() + 1
    while len(found) < most and (page := trail.search(wanted, PAGE, before=before)):
        found += (Arrival(Source(**one["source"]).id, one["text"]) for one in page if not one["private"])
        before = page[-1]["seq"]
    return found[:most][::-1]
