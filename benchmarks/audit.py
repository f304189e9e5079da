"""Look-ups in an audit trail of a million decisions: the starter model's on 500 questions, over and over."""

import random
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import likewise
from common import data, header, row
from likewise.audit.search import Filter
from likewise.audit.trail import Arrival, Trail
from likewise.core.messages import Source
from likewise.data.labelled import read_examples

START = datetime(2026, 1, 1, tzinfo=UTC)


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
            one = decision.model_copy(
                update={"id": f"t-{n}", "meta": {"ticket": n}, "source": source, "decided_at": when}
            )
            arrivals.append(Arrival(one, one.model_dump_json(), b"customer %d" % (n // 10), 0))
        trail.write(arrivals, {})


def main(count: int = 1_000_000) -> None:
    def hour(n: int) -> dict[str, datetime]:
        return {"since": START + timedelta(seconds=n), "until": START + timedelta(seconds=n + 3_600)}

    searches = {
        "id": lambda n: Filter(id=f"t-{n}"),
        "Kafka key": lambda n: Filter(key=f"customer {n // 10}"),
        "`meta` value": lambda n: Filter(meta=[f"ticket={n}"]),
        "words": lambda _: Filter(text="far Denver"),
        "label, within an hour": lambda n: Filter(label="LOC", **hour(n)),
        "cited landmark": lambda n: Filter(landmark=str(n % 650)),
        "uncorrected abstentions": lambda _: Filter(abstained=True, corrected=False),
        "a confidence that none has": lambda _: Filter(max_confidence=0.01),
    }
    with tempfile.TemporaryDirectory() as folder:
        trail, start, rng = Trail(Path(folder, "audit")), time.monotonic(), random.Random(0)
        fill(trail, count)
        size = Path(folder, "audit").stat().st_size
        print(f"{count:,} stored in {time.monotonic() - start:.0f} s: {size / 1e9:.1f} GB")
        header("Up to 50 results by", "Median of 21, ms", "Slowest, ms")
        for name, make in searches.items():
            times = []
            for _ in range(21):
                wanted, start = make(rng.randrange(count)), time.perf_counter()
                trail.search(wanted, 50)
                times.append(1e3 * (time.perf_counter() - start))
            row(name, f"{statistics.median(times):.1f}", f"{max(times):.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
