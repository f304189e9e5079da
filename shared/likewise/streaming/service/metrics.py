"""A service's Prometheus metrics. No label takes its value from a request."""

from collections.abc import Sequence
from datetime import UTC, datetime

from prometheus_client import Counter, Gauge, Histogram

from likewise.audit.facts import FOLLOW_UP, is_follow_up
from likewise.core.messages import Decision, Rejection, StageName
from likewise.pipeline.jobs import Classified, Parsed

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)

RECORDS = Counter("likewise_records", "Records answered", ["stage"])
REJECTIONS = Counter("likewise_rejections", "Records rejected", ["stage", "code"])
BATCH_SIZE = Histogram(
    "likewise_batch_size", "Records in a batch", ["stage"], buckets=[2**n for n in range(9)]
)
BATCH_SECONDS = Histogram(
    "likewise_batch_seconds", "Time to process a batch and deliver its results", ["stage"], buckets=SECONDS
)
LAG = Gauge("likewise_lag_records", "Consumer lag in this worker's partitions", ["stage"])
MISSING_TOPICS = Gauge("likewise_missing_topics", "Input topics that do not exist", ["stage"])
READY = Gauge("likewise_ready", "1 while /ready answers 200", ["stage"])
EXPIRED = Counter("likewise_expired_records", "Offsets that Kafka deleted before they were read", ["stage"])
LAST_EXPIRY = Gauge(
    "likewise_last_expiry_timestamp_seconds", "When expired records were last found", ["stage"]
)
CACHE = Counter(
    "likewise_cache_lookups", "Lookups of compiled landmarks in Redis: hit, miss or error", ["result"]
)
REPEATS = Counter("likewise_repeats", "Texts whose kernel values came from Redis")

DECISIONS = Counter("likewise_decisions", "Decisions", ["model", "label"])
ABSTENTIONS = Counter("likewise_abstentions", "Decisions that abstained", ["model"])
REFUSED_COPIES = Counter("likewise_refused_copies", "Decisions that a route's topic did not take", ["topic"])
LATENCY = Histogram(
    "likewise_latency_seconds", "Time from a request's timestamp to its decision", buckets=SECONDS
)
NEAREST = Histogram(
    "likewise_nearest_similarity",
    "The kernel value of a text's nearest landmark",
    ["model"],
    buckets=[n / 10 for n in range(1, 11)],
)


def observe(
    stage: StageName,
    jobs: Sequence[object],
    outcomes: Sequence[Parsed | Decision | Rejection],
    seconds: float,
) -> None:
    """Count a batch, without its follow-ups."""
    counted = [pair for pair in zip(jobs, outcomes, strict=True) if not _is_follow_up(pair[1])]
    if not counted:
        return
    RECORDS.labels(stage).inc(len(counted))
    BATCH_SIZE.labels(stage).observe(len(counted))
    BATCH_SECONDS.labels(stage).observe(seconds)
    for job, outcome in counted:
        if isinstance(outcome, Rejection):
            REJECTIONS.labels(stage, outcome.code).inc()
        elif isinstance(outcome, Decision) and isinstance(job, Classified):
            DECISIONS.labels(outcome.model.name, outcome.label).inc()
            ABSTENTIONS.labels(outcome.model.name).inc(outcome.abstained)
            NEAREST.labels(outcome.model.name).observe(job.scores.nearest)
            if outcome.source and outcome.source.timestamp:
                LATENCY.observe(max(0, (datetime.now(UTC) - outcome.source.timestamp).total_seconds()))


def _is_follow_up(outcome: Parsed | Decision | Rejection) -> bool:
    return FOLLOW_UP in (outcome.request.meta or ()) if isinstance(outcome, Parsed) else is_follow_up(outcome)
