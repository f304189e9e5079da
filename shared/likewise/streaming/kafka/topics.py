"""The topics and consumer groups, and the topics' creation."""

import asyncio
import re
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Self

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from likewise.core.errors import LikewiseError
from likewise.core.settings import NAME, Settings
from likewise.pipeline.table import WorkerSpec
from likewise.streaming.kafka.connection import connection
from likewise.streaming.kafka.routes import Routes


@dataclass(frozen=True)
class Topics:
    sentences: str
    parsed: str
    compared: str
    classified: str
    explanations: str
    rejected: str
    feedback: str
    marks: str
    resent: str
    teaching: str
    changes: str
    shadow: str
    input: str | None  # somebody else's topic, which is only read

    @classmethod
    def of(cls, settings: Settings) -> Self:
        names = {role: f"{settings.topic_prefix}.{role}" for role in cls.__annotations__ if role != "input"}
        for pair in filter(str.strip, settings.topics.split(",")):
            role, _, name = map(str.strip, pair.partition("="))
            if role not in names or not re.match(NAME, name):
                raise LikewiseError(
                    f"LIKEWISE_TOPICS holds {pair!r}. Write ROLE=NAME, where NAME is a valid topic name "
                    f"and ROLE is one of: {', '.join(names)}."
                )
            names[role] = name
        used = [name for role, name in names.items() if _is_used(role, settings)]
        if len({*used, settings.input_topic}) <= len(used):
            raise LikewiseError("LIKEWISE_TOPICS and LIKEWISE_INPUT_TOPIC must not name a topic twice.")
        return cls(**names, input=settings.input_topic)

    def read_by(self, stage: WorkerSpec) -> list[str]:
        return [getattr(self, stage.reads), *([self.input] if stage.is_first and self.input else [])]

    def written_by(self, stage: WorkerSpec) -> str:
        return str(getattr(self, stage.writes))


def routes_of(settings: Settings) -> Routes:
    return Routes(settings.routes, list(filter(None, vars(Topics.of(settings)).values())))


def group_of(service: str, settings: Settings) -> str:
    return f"{settings.group_prefix or settings.topic_prefix}.{service}"


async def create_topics(settings: Settings, needed: Collection[str] = (), with_input: bool = False) -> None:
    """Create Likewise's missing topics, if allowed. It is an error only if one that is `needed` stays so."""
    routes_of(settings)  # so that a wrong route is refused before any service starts
    wanted = {
        name
        for role, name in vars(Topics.of(settings)).items()
        if name and (role != "input" or with_input) and _is_used(role, settings)
    } | {*needed}
    async with _administering(settings) as admin:
        created, causes = await _create(admin, settings, wanted)
        for name in sorted(causes.keys() & needed):
            raise LikewiseError(
                f"The topic {name} {causes[name]} Create it, or see the ACLs in docs/reference/kafka.md."
            )
        async with asyncio.timeout(15):  # the brokers hear of a new topic a moment after the controller
            while created and not created <= set(await admin.list_topics()):
                await asyncio.sleep(0.1)


async def create_missing(settings: Settings, names: Collection[str]) -> dict[str, str]:
    """Create those of these topics that are missing, if allowed. Return why each that stays missing does."""
    async with _administering(settings) as admin:
        return (await _create(admin, settings, names))[1]


async def _create(
    admin: AIOKafkaAdminClient, settings: Settings, names: Collection[str]
) -> tuple[set[str], dict[str, str]]:
    """The topics that are new, and for each that stays missing the words that follow its name."""
    missing = sorted(set(names) - set(await admin.list_topics()))
    causes = dict.fromkeys(missing, "does not exist, or this user may not see it.")
    if missing and settings.create_topics:
        answer = await admin.create_topics([_new(name, settings) for name in missing])
        for name, code, message in answer.topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                causes[name] += f" Kafka would not create it: {str(message).rstrip('.')}."
            else:
                del causes[name]
    return set(missing) - causes.keys(), causes


@asynccontextmanager
async def _administering(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection(settings), request_timeout_ms=15_000)
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()


def _is_used(role: str, settings: Settings) -> bool:
    return {"teaching": settings.teaching, "changes": settings.teaching, "shadow": settings.shadow}.get(
        role, True
    )


def _new(name: str, settings: Settings) -> NewTopic:
    hours = settings.retention_hours
    configs = {"retention.ms": str(int(hours * 3.6e6))} if hours else {}
    if name == Topics.of(settings).marks:
        topic = NewTopic(name, 1, 1, topic_configs={"cleanup.policy": "compact"})  # they must never expire
    else:
        topic = NewTopic(name, settings.partitions, 1, topic_configs=configs)
    topic.replication_factor = settings.replication or -1  # the broker's default; the constructor refuses it
    return topic
