"""Copying decisions to their routes' topics. A topic that fails costs only its own copies."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from aiokafka.errors import KafkaError, KafkaTimeoutError, TopicAuthorizationFailedError

from likewise.audit.facts import is_follow_up
from likewise.core.errors import Refusal
from likewise.core.messages import NONE, ROUTE_REFUSED, Decision
from likewise.core.settings import Settings
from likewise.model.folder import Model
from likewise.streaming.kafka.connection import Unreachable, check_access, wait_for_kafka
from likewise.streaming.kafka.headers import FIRST_SOURCE, routed_in, with_routed
from likewise.streaming.kafka.routes import Routes
from likewise.streaming.kafka.topics import create_missing
from likewise.streaming.service.outbox import Outbox
from likewise.streaming.service.records import Answer
from likewise.streaming.service.writer import INVALID, TOO_LARGE, Unsent, Writer

log = logging.getLogger("likewise.explainer")

PATIENCE_SECONDS = 20  # for a topic that is silent while Kafka answers: time to elect a new leader
LOOK_SECONDS = 1  # between two looks at such a topic. It is all the patience with one that was silent before
PAUSE_FACTOR = 10  # a topic that failed is left alone for so many times as long as it held the others up
LONGEST_PAUSE_SECONDS = 20
SILENT = "does not confirm writes. Check that its partitions have leaders and enough replicas."


class _Failure(NamedTuple):
    cause: str
    until: float  # its copies are rejected without a try


class Router:
    def __init__(self, routes: Routes, writer: Writer | Outbox, settings: Settings) -> None:
        self._routes, self._writer, self._settings = routes, writer, settings
        self._patience = min(PATIENCE_SECONDS, settings.stall_seconds / 4)
        self._existing, self._failures = set[str](), dict[str, _Failure]()
        self.refused: dict[str, int] = {}  # by topic, the copies of the last batch that it did not take

    async def start(self) -> None:
        await self._writer.start()

    async def create(self, models: Iterable[Model]) -> None:
        """Create the topics of all fixed routes and of these models' labels, so that teams can subscribe."""
        own = (self._routes.of_labels(set(one.text_labels) - {NONE}, one.manifest.parents) for one in models)
        missing = await self._create(self._routes.fixed.union(*own))
        for topic, cause in missing.items():
            log.error("The route's topic %s %s", topic, cause)

    async def copy(self, answers: Sequence[Answer]) -> list[Answer]:
        """Copy the decisions to their routes, and return a rejection for each that some route lacks."""
        wanted, unsent = list(map(self._topics_of, answers)), defaultdict[str, Unsent](dict)
        for i, topics in enumerate(wanted):
            for topic in topics:
                unsent[topic][i] = answers[i]
        causes = await asyncio.gather(*(self._copy(topic, own) for topic, own in unsent.items()))
        self.refused = {topic: len(own) for topic, own in unsent.items() if own}
        refused = defaultdict[int, dict[str, str]](dict)
        for (topic, own), cause in zip(unsent.items(), causes, strict=True):
            if own:
                log.error("Copies are rejected as %s. The topic %s %s", ROUTE_REFUSED, topic, cause)
            for i in own:
                refused[i][topic] = cause
        return [_rejection(answers[i], wanted[i], refused[i]) for i in sorted(refused)]

    def _topics_of(self, answer: Answer) -> set[str]:
        if not isinstance(answer.outcome, Decision) or is_follow_up(answer.outcome):
            return set()
        return self._routes.of(answer.outcome) - routed_in(answer.headers)

    async def _copy(self, topic: str, unsent: Unsent) -> str:
        """Strike off the copies that the topic takes, and return why it does not take the others."""
        failure, start = self._failures.get(topic), time.monotonic()
        # Whoever sends a request again has just mended the topic.
        is_resent = any(FIRST_SOURCE in dict(one.headers) for one in unsent.values())
        if failure and start < failure.until and not is_resent:
            return failure.cause
        patience = LOOK_SECONDS if failure and failure.cause == SILENT else self._patience
        if cause := await self._try(topic, unsent, patience):
            now = time.monotonic()
            pause = min(PAUSE_FACTOR * (now - start), LONGEST_PAUSE_SECONDS)
            self._failures[topic] = _Failure(cause, now + pause)
            self._existing.discard(topic)
            return cause
        self._failures.pop(topic, None)
        return "refuses the decision, as too large or invalid."

    async def _try(self, topic: str, unsent: Unsent, patience: float) -> str | None:
        """Write the copies, and return the fault of the whole topic, if it has one."""
        if topic not in self._existing and (missing := await self._create([topic])):
            return missing[topic]
        writing, deadline = asyncio.create_task(self._write(topic, unsent)), time.monotonic() + patience
        try:
            while not (await asyncio.wait([writing], timeout=LOOK_SECONDS))[0]:
                if await self._outwait_outage():
                    deadline = time.monotonic() + self._patience
                elif time.monotonic() > deadline and not writing.done():
                    return SILENT
                elif missing := await self._create([topic]):  # it may have been deleted
                    return missing[topic]
            writing.result()
        except TopicAuthorizationFailedError:
            return "denies access. See the ACLs in docs/reference/kafka.md."
        except KafkaError as error:
            return f"refuses writes ({type(error).__name__})."
        finally:
            writing.cancel()
        return None

    async def _write(self, topic: str, unsent: Unsent) -> None:
        """Leave in `unsent` the copies that the topic refuses one by one."""
        with suppress(*TOO_LARGE, INVALID):
            await self._write_patiently(topic, unsent)
        for i, copy in list(unsent.items()):  # Kafka does not say which record it minds
            for form in filter(None, (copy, copy.keyed())):
                with suppress(*TOO_LARGE, INVALID):
                    await self._write_patiently(topic, {i: form})
                    del unsent[i]
                    break

    async def _write_patiently(self, topic: str, unsent: Unsent) -> None:
        while unsent:
            try:
                await self._writer.write(topic, unsent)
            except KafkaError as error:
                if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                    raise
                await asyncio.sleep(LOOK_SECONDS)

    async def _create(self, topics: Collection[str]) -> dict[str, str]:
        """Return why each topic that stays missing does. If Kafka cannot tell, a write will."""
        try:
            missing = await create_missing(self._settings, topics)
        except (KafkaError, OSError):
            return {}
        self._existing |= set(topics) - missing.keys()
        return missing

    async def _outwait_outage(self) -> bool:
        """Wait for Kafka, and return whether it was away. That is no route's fault."""
        try:
            await check_access(self._settings)
        except Unreachable:
            await wait_for_kafka(self._settings)
            return True
        return False


def _rejection(answer: Answer, wanted: set[str], causes: dict[str, str]) -> Answer:
    """It names the topics that have their copy, so that they get none when the request is sent again."""
    faults = " ".join(f"The topic {topic} {cause}" for topic, cause in sorted(causes.items()))
    refusal = Refusal(ROUTE_REFUSED, f"The decision is published, but not on all its routes. {faults}")
    routed = routed_in(answer.headers) | (wanted - causes.keys())
    return answer.rejected(refusal, with_routed(answer.headers, routed))
