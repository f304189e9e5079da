"""Look-ups in an audit trail of a million decisions: the starter model's on 500 questions, over and over.

They are a second apart. The model has a new version every 10,000, and one decision in 50 is corrected.
"""

import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

import likewise
from benchmarks.common import data, header, row
from likewise.audit.overview import Period
from likewise.audit.search import Filter
from likewise.audit.trail import Arrival, Trail
from likewise.core.messages import Decision, Feedback, Source
from likewise.core.orders import Erasure
from likewise.data.labelled import read_examples
from likewise.privacy.ledger import Forgotten, Ledger, entry

START = datetime(2026, 1, 1, tzinfo=UTC)


def correction(decision: Decision) -> Feedback:
    copied = {name: getattr(decision, name) for name in ("id", "source", "model", "text", "argument")}
    own = {"decision_id": decision.id, "decided_label": decision.label, "given_at": decision.decided_at}
    return Feedback(**copied, **own, label="ABBR", rating=None, private=False)


def fill(trail: Trail, count: int) -> None:
    decisions = likewise.load().explain(
        [example.text for example in read_examples(data("trec/TREC_10.label"))]
    )
    for first in range(0, count, len(decisions)):
        arrivals = []
        for n, decision in enumerate(decisions, start=first):
            source, when = (
                Source(topic="t", partition=0, offset=n, timestamp=None),
                START + timedelta(seconds=n),
            )
            own = {"id": f"t-{n}", "meta": {"ticket": n}, "source": source, "decided_at": when}
            own["model"] = decision.model.model_copy(update={"id": f"{n // 10_000:016x}"})
            one = decision.model_copy(update=own)
            arrivals.append(Arrival(one, one.model_dump_json(), b"customer %d" % (n // 10), 0))
            if n % 50 == first // 500 % 50:
                arrivals.append(Arrival(given := correction(one), given.model_dump_json(), None, 0))
        trail.write(arrivals, {})


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return 1e3 * (time.perf_counter() - start)


def main(count: int = 1_000_000) -> None:
    def hour(n: int) -> dict[str, datetime]:
        return {"since": START + timedelta(seconds=n), "until": START + timedelta(seconds=n + 3_600)}

    searches = {
        "id": lambda n: Filter(id=f"t-{n}"),
        "Kafka key": lambda n: Filter(key=f"customer {n // 10}"),
        "`meta` value": lambda n: Filter(meta=[f"ticket={n}"]),
        "words": lambda _: Filter(text="far Denver"),
        "words of a cited example": lambda _: Filter(quote="far from"),
        "label, within an hour": lambda n: Filter(label="LOC", **hour(n)),
        "cited landmark": lambda n: Filter(landmark=str(n % 650)),
        "abstentions that wait for review": lambda _: Filter(abstained=True, reviewed=False, follow_up=False),
        "corrected decisions": lambda _: Filter(corrected=True),
        "a confidence that none has": lambda _: Filter(max_confidence=0.01),
    }
    with tempfile.TemporaryDirectory() as folder:
        trail, start, rng = Trail(Path(folder, "audit")), time.monotonic(), random.Random(0)
        fill(trail, count)
        size = Path(folder, "audit").stat().st_size
        print(f"{count:,} stored in {time.monotonic() - start:.0f} s: {size / 1e9:.1f} GB")
        header("Milliseconds, of 21", "Up to 50 results, median", "slowest", "Their count, median")
        for name, make in searches.items():
            wanted = [make(rng.randrange(count)) for _ in range(21)]
            found = [milliseconds(trail.search, one, 50) for one in wanted]
            counted = [milliseconds(trail.count, one) for one in wanted]
            row(
                name,
                *(f"{x:.1f}" for x in (statistics.median(found), max(found), statistics.median(counted))),
            )
        times = [
            milliseconds(trail.overview, Period(until=START + timedelta(seconds=count))) for _ in range(21)
        ]
        print(f"The overview of all: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        forgotten = Forgotten([Ledger().adding(Erasure(entries={entry("key", "customer 7"): time.time()}))])
        erasing = milliseconds(Trail(Path(folder, "audit"), forgotten=lambda: forgotten).erase)
        print(f"Erasing one customer: {erasing / 1e3:.0f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
