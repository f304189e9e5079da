"""Faust, set up to lose nothing. All use of its private parts stands in this file."""

import asyncio
from collections import defaultdict
from pathlib import Path
from typing import Any, cast

import faust
import faust.auth
from aiokafka import TopicPartition, errors
from faust.transport.consumer import RecordMap
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from faust.types.auth import CredentialsT

from likewise.settings import Settings
from likewise.streaming.commits import heed_offset_errors
from likewise.streaming.connection import security
from likewise.streaming.ledger import Ledger
from likewise.streaming.lenient import read_header_names_leniently

REBALANCED = (errors.CommitFailedError, errors.IllegalStateError, errors.RebalanceInProgressError)


class _Thread(driver.AIOKafkaConsumerThread):
    """Where the aiokafka consumer lives."""

    def _create_worker_consumer(self, transport: Any) -> Any:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Faust would classify aborted transactions
        heed_offset_errors(consumer)
        return consumer

    async def fetch(self, partitions: Any, timeout: float) -> tuple[RecordMap, dict[TP, int]]:
        """Records, and the positions just after them, which also pass markers and aborted records."""
        consumer = self._ensure_consumer()
        records = await self._fetch_records(consumer, partitions, timeout, consumer._max_poll_records)
        subscription = consumer._subscription.subscription
        assignment = subscription and subscription.assignment
        states = {tp: assignment.state_value(tp) for tp in assignment.tps} if assignment else {}
        return records, {tp: state.position for tp, state in states.items() if state.has_valid_position}

    async def read_commits(self) -> dict[TP, tuple[int, str]]:
        consumer = self._ensure_consumer()
        commits = await consumer._coordinator.fetch_committed_offsets(list(consumer.assignment()))
        return {tp: (offset, note or "") for tp, (offset, note) in commits.items() if offset >= 0}

    async def write_commits(self, commits: dict[TP, tuple[int, str]]) -> bool:
        try:
            await self._ensure_consumer().commit(
                {TopicPartition(*tp): state for tp, state in commits.items()}
            )
        except REBALANCED:
            return False
        return True


class Consumer(driver.Consumer):
    """Commits by the ledgers.

    Faust's own rule wants consecutive offsets, so it falls behind on a compacted or transactional topic.
    And it takes records that it dropped itself, as in a rebalance, for a gap that may be skipped.
    """

    _thread: _Thread

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ledgers: dict[TP, Ledger] = defaultdict(Ledger)
        self._committing = asyncio.Lock()
        self._resumed = False

    def ack(self, message: Message) -> bool:
        """Faust also acknowledges what it skips in a rebalance, so only the worker writes in the ledgers."""
        message.acked = True
        return True

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        async with self._committing:
            due = {tp: state for tp in self.assignment() if (state := self.ledgers[tp].due)}
            if not (
                due and self._resumed and await self._thread.call_thread(self._thread.write_commits, due)
            ):
                return False
            for tp, state in due.items():
                self.ledgers[tp].committed = state
            return True

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._resumed = False  # until the commits are read again, the ledgers may be behind them
        await super().on_partitions_revoked(revoked)

    async def perform_seek(self) -> None:
        await super().perform_seek()
        commits = await self._thread.call_thread(self._thread.read_commits)
        for tp in self.assignment():
            self.ledgers[tp].resume(commits.get(tp), careful=self.app.conf.stream_buffer_maxsize // 2)
        self._resumed = True

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> RecordMap:
        records, positions = await self._thread.call_thread(self._thread.fetch, active_partitions, timeout)
        for tp in {*records, *positions}:
            offsets = [record.offset for record in records.get(tp, ())]
            self.ledgers[tp].fetched(offsets, positions[tp] if tp in positions else offsets[-1] + 1)
        return cast(RecordMap, records)

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """The ledgers know the gaps."""

    async def verify_all_partitions_active(self) -> None:
        """Faust takes a quiet topic for a fault. The worker has a watchdog of its own."""

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)


def _credentials(settings: Settings) -> CredentialsT | None:
    options = security(settings)
    context = options.get("ssl_context")
    if tokens := options.get("sasl_oauth_token_provider"):
        return faust.auth.OAuthCredentials(oauth_cb=tokens, ssl_context=context)
    if mechanism := options.get("sasl_mechanism"):
        user, password = options["sasl_plain_username"], options["sasl_plain_password"]
        return faust.SASLCredentials(
            username=user, password=password, ssl_context=context, mechanism=mechanism
        )
    return faust.SSLCredentials(context) if context else None


def faust_app(group: str, settings: Settings, scratch: Path, start_from: str = "earliest") -> faust.App:
    """Raw bytes; no tables, web server, leader topic or topics of Faust's own."""
    read_header_names_leniently()
    app = faust.App(
        group,
        broker=[f"kafka://{server}" for server in settings.kafka_bootstrap.split(",")],
        broker_credentials=_credentials(settings),
        datadir=scratch,
        key_serializer="raw",
        value_serializer="raw",
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        consumer_auto_offset_reset=start_from,
        broker_commit_interval=0.5,
        # How long a killed worker's partitions stay unread.
        broker_session_timeout=settings.session_seconds,
        broker_heartbeat_interval=min(1, settings.session_seconds / 4),
        # The agent never waits for more than this, so a backlog stays in Kafka.
        broker_max_poll_records=2 * settings.batch_size,
        stream_buffer_maxsize=2 * settings.batch_size,
        stream_recovery_delay=0,
        stream_wait_empty=False,
    )
    app.transport.Consumer = Consumer  # type: ignore[misc]
    return app
