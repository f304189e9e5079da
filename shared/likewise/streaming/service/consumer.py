"""Faust, set up to lose nothing."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

import faust
import faust.auth
from aiokafka import AIOKafkaConsumer, errors
from faust.types import TP
from faust.types.auth import CredentialsT
from faust.types.transports import TPorTopicSet

from likewise.core.settings import Settings
from likewise.streaming.kafka import patches
from likewise.streaming.kafka.connection import IDLE_SECONDS, security
from likewise.streaming.kafka.topology import Topic, read_topology
from likewise.streaming.service.checkpoint import Checkpoint, Deliver, TransactionalCheckpoint, as_offsets
from likewise.streaming.service.inbox import Inbox
from likewise.streaming.service.outbox import Outbox
from likewise.streaming.service.partition_offsets import Commit

log = logging.getLogger("likewise.service")  # Faust writes under this module's name

LOOK_SECONDS = 0.5  # between two looks for a recreated topic
ANSWER_SECONDS = 5
STABLE_SECONDS = 0.1  # between two looks for the end of a transaction
OPEN_SECONDS = 60  # by then Kafka should have aborted it
COMMIT_SECONDS = 0.3  # Azure Event Hubs allows four commits a second for a partition
METADATA_SECONDS = 4  # until the group notices new partitions
REBALANCED = (errors.CommitFailedError, errors.IllegalStateError, errors.RebalanceInProgressError)


class Consumer(patches.PatchedConsumer):
    """Fetches into the inbox what there is room for, and leaves committing to the checkpoint.

    Faust's own rule wants consecutive offsets, so it falls behind on a compacted or transactional topic.
    And it takes records that it dropped itself, as in a rebalance, for a gap that may be skipped.
    """

    def set_up(self, deliver: Deliver, outbox: Outbox | None, batch_size: int) -> None:
        """In place of a constructor, which Faust calls with arguments of its own."""
        self.checkpoint = (
            TransactionalCheckpoint(deliver, outbox) if outbox else Checkpoint(deliver, self._write_commits)
        )
        self.inbox = Inbox()
        self.topics: dict[str, Topic] = {}  # as they were when reading last resumed
        self.skipped: dict[tuple[str | None, TP], int] = {}  # where to begin without a commit, by topic id
        self._batch_size, self._looked = batch_size, 0.0
        self._tenure: object = None  # stands for one assignment; None in a rebalance
        self._moving = asyncio.Lock()  # held by a fetch or a seek

    async def commit(self, topics: TPorTopicSet | None = None, start_new_transaction: bool = True) -> bool:
        """Faust calls it every COMMIT_SECONDS."""
        return await self.checkpoint.commit()

    async def verify_all_partitions_active(self) -> None:
        """Faust takes a quiet topic for a fault. The worker has a watchdog of its own."""

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._tenure = None
        await self.checkpoint.hand_over()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._tenure = object()
        if not assigned:  # so Faust will not seek
            self.checkpoint.restart({}, self._batch_size)
            self.inbox.clear()
            self.topics = await self._read_topics() or self.topics
        await super().on_partitions_assigned(assigned, generation_id)

    async def perform_seek(self) -> None:
        async with self._moving:
            await self._resume()

    async def take_records(self, partitions: set[TP], timeout: float) -> None:
        if self.checkpoint.must_rewind:
            async with self._moving:
                if self.checkpoint.must_rewind:
                    await self._resume()
        # Only where little waits, so that a backlog stays in Kafka and leaves room for other partitions.
        offsets = self.checkpoint.partitions
        wanted = {
            tp
            for tp in partitions & offsets.keys()
            if len(offsets[tp].unanswered) <= self._batch_size and not self.inbox.is_full(tp)
        }
        if wanted != partitions:
            timeout = 0.02  # there may soon be room
        if not (wanted and self.checkpoint.active):
            await asyncio.sleep(0.02)
            return
        async with self._moving:
            records, positions = await self.fetch(wanted, timeout)
            if await self._topic_was_recreated():
                await self._resume()
                return
            if not self.checkpoint.active:
                return
        for tp, partition in self.checkpoint.partitions.items():
            self.inbox.put(tp, records.get(tp, ()))
            fetched = [record.offset for record in records.get(tp, ())]
            if fetched or tp in positions:
                partition.fetched(fetched, positions[tp] if tp in positions else fetched[-1] + 1)

    async def _resume(self) -> None:
        """Faust would not go back in a partition that has no commit, nor doubt a deleted topic's commit."""
        tenure = self._tenure
        await self.checkpoint.suspend()
        while (topics := await self._read_topics()) is None:
            await asyncio.sleep(LOOK_SECONDS)
        commits = {tp: Commit.read(*stored) for tp, stored in (await self._read_commits(tenure)).items()}
        if tenure is None or tenure is not self._tenure:  # Faust seeks again after the rebalance
            return
        self.topics, self._looked = topics, 0.0  # they may have changed while the commits were read
        self.inbox.clear()
        starts = {tp: self._start(tp, commits.get(tp)) for tp in self.assignment()}
        self.checkpoint.restart(starts, self._batch_size)
        await self.rewind({tp: one.position for tp, one in self.checkpoint.partitions.items()})
        self.checkpoint.active = tenure is self._tenure

    async def _read_commits(self, tenure: object) -> dict[TP, tuple[int, str]]:
        """With transactions, it waits for any that the partitions' last owner has left open."""
        if not isinstance(self.checkpoint, TransactionalCheckpoint):
            return await self.read_commits()
        overdue = time.monotonic() + OPEN_SECONDS
        while tenure is not None and tenure is self._tenure:
            if stable := await self.read_stable_commits():
                self.checkpoint.member, commits = stable
                return commits
            if time.monotonic() > overdue:
                log.error(
                    "A transaction does not end. See 'A hanging transaction' in docs/reference/kafka.md."
                )
                overdue += OPEN_SECONDS
            await asyncio.sleep(STABLE_SECONDS)
        return {}

    def _start(self, tp: TP, commit: Commit | None) -> tuple[str | None, Commit | None]:
        """The id of a partition's topic, and where to read from; None for its beginning."""
        topic_id = self.topics[tp.topic].id if tp.topic in self.topics else commit and commit.topic_id
        if commit:
            return topic_id, commit if commit.holds_in(topic_id) else None
        return topic_id, Commit(self.skipped[topic_id, tp]) if (topic_id, tp) in self.skipped else None

    async def _topic_was_recreated(self) -> bool:
        """If it is noticed late, nothing is lost: commits name the topic that they were made for."""
        if not self.checkpoint.active or time.monotonic() < self._looked + LOOK_SECONDS:
            return False
        self._looked = time.monotonic()  # before asking, since a stalled process gets an old answer
        topics = await self._read_topics() or {}
        for tp, partition in self.checkpoint.partitions.items():
            if tp.topic in topics and topics[tp.topic].id != partition.topic_id:
                log.warning("%s was recreated, and is read from its beginning", tp.topic)
                return True
        return False

    async def _read_topics(self) -> dict[str, Topic] | None:
        """None if Kafka does not answer."""

        async def work(reader: AIOKafkaConsumer) -> dict[str, Topic] | None:
            with suppress(errors.KafkaError, OSError):
                return await asyncio.wait_for(read_topology(reader, reader.subscription()), ANSWER_SECONDS)
            return None

        return await self.in_thread(work)

    async def _write_commits(self, commits: Mapping[TP, Commit]) -> bool:
        async def work(reader: AIOKafkaConsumer) -> bool:
            try:  # aiokafka would try for ever to commit to a deleted topic
                await asyncio.wait_for(reader.commit(as_offsets(commits)), ANSWER_SECONDS)
            except (*REBALANCED, TimeoutError):
                return False
            return True

        return await self.in_thread(work)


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


def faust_app(
    group: str,
    topics: Sequence[str],
    settings: Settings,
    scratch: Path,
    deliver: Deliver,
    outbox: Outbox | None = None,
) -> tuple[faust.App, Consumer]:
    """Raw bytes; no tables, web server, leader topic or topics of Faust's own."""
    patches.replace_bad_bytes_in_header_names()
    patches.never_create_topics_by_asking()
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
        consumer_auto_offset_reset="earliest",
        consumer_metadata_max_age_ms=1_000 * METADATA_SECONDS,
        consumer_connections_max_idle_ms=1_000 * IDLE_SECONDS,
        broker_commit_interval=COMMIT_SECONDS,
        # How long a killed worker's partitions stay unread.
        broker_session_timeout=settings.session_seconds,
        broker_heartbeat_interval=min(1, settings.session_seconds / 4),
        broker_max_poll_records=2 * settings.batch_size,
        stream_recovery_delay=0,
        stream_wait_empty=False,
    )
    app.topics.add(app.topic(*topics))
    app.transport.Consumer = Consumer  # type: ignore[misc]
    consumer = cast(Consumer, app.consumer)
    consumer.set_up(deliver, outbox, settings.batch_size)
    return app, consumer
