"""Faust, set up to lose nothing. All use of its private parts stands in this file."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import faust
from faust.transport.consumer import RecordMap
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message

from likewise.settings import Settings
from likewise.streaming.lenient import read_header_names_leniently


class CommittedReader(driver.AIOKafkaConsumerThread):
    logger = driver.logger

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Faust would classify aborted transactions
        return consumer


class Consumer(driver.Consumer):
    """Commits up to the first record that was fetched and not acknowledged.

    Faust's own rule wants consecutive offsets, so it falls behind on a compacted or transactional topic.
    And it takes records that it dropped itself, as in a rebalance, for a gap that may be skipped.
    """

    logger = driver.logger

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._unanswered: dict[TP, set[int]] = defaultdict(set)

    def oldest_uncommitted(self) -> set[tuple[TP, int | None]]:
        """The committed offset of each partition that has work beyond it. One that stays here is stuck."""
        return {(tp, self._committed_offset.get(tp)) for tp in self.assignment() if self._pending(tp)}

    def ack(self, message: Message) -> bool:
        self._unanswered[message.tp].discard(message.offset)
        return super().ack(message)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> RecordMap:
        records = await super()._getmany(active_partitions, timeout)
        for tp, fetched in records.items():
            self._unanswered[tp].update(record.offset for record in fetched)
        return records

    def _new_offset(self, tp: TP) -> int | None:
        if not (acked := self._acked[tp]):
            return None
        acked[:] = [max(acked)]
        self._acked_index[tp].clear()
        return min([acked[0] + 1, *self._pending(tp)])

    def _pending(self, tp: TP) -> set[int]:
        # While the partition was elsewhere, another worker may have answered what this one had fetched.
        committed = self._committed_offset.get(tp) or 0
        self._unanswered[tp] = {offset for offset in self._unanswered[tp] if offset >= committed}
        return self._unanswered[tp]

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Gaps need no record here."""

    def _new_consumer_thread(self) -> CommittedReader:
        return CommittedReader(self, loop=self.loop, beacon=self.beacon)


def faust_app(group: str, settings: Settings, scratch: Path) -> faust.App:
    """Raw bytes; no tables, web server, leader topic or topics of Faust's own."""
    read_header_names_leniently()
    app = faust.App(
        group,
        broker=[f"kafka://{server}" for server in settings.kafka_bootstrap.split(",")],
        datadir=scratch,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        consumer_auto_offset_reset="earliest",
        broker_commit_interval=0.5,
        # How long a killed worker's partitions stay unread.
        broker_session_timeout=10,
        broker_heartbeat_interval=1,
        # The agent never waits for more than this, so a backlog stays in Kafka.
        broker_max_poll_records=2 * settings.batch_size,
        stream_buffer_maxsize=2 * settings.batch_size,
        stream_recovery_delay=0,
        stream_wait_empty=False,
    )
    app.transport.Consumer = Consumer  # type: ignore[misc]
    return app
