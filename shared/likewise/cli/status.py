"""`likewise status`."""

import json
import logging

from likewise.cli.options import Bootstrap, Json

log = logging.getLogger(__name__)


def status(as_json: Json = False, bootstrap: Bootstrap = None) -> None:
    """Show each stage's workers, consumer lag and expired records, and warn if most requests are rejected."""
    import asyncio

    from likewise.core.settings import read_settings
    from likewise.streaming.kafka.offsets import RECENT_MINUTES, lag_by_stage, mostly_rejected

    settings = read_settings(kafka_bootstrap=bootstrap)
    stages = asyncio.run(lag_by_stage(settings))
    if counts := asyncio.run(mostly_rejected(settings)):
        log.warning(
            "In the last %d minutes, at least %d requests were rejected and %d decided. "
            "`likewise rejected` says why.",
            RECENT_MINUTES,
            *counts,
        )
    if as_json:
        print(json.dumps(stages))
        return
    print(f"{'stage':<10}" + "".join(f"{name:>12}" for name in next(iter(stages.values()))))
    for stage, figures in stages.items():
        print(f"{stage:<10}" + "".join(f"{number:>12,}" for number in figures.values()))
