"""How far each stage is behind."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple, get_args

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, for_code

from likewise.errors import LikewiseError
from likewise.messages import StageName
from likewise.settings import Settings
from likewise.streaming.commits import heed_offset_errors
from likewise.streaming.connection import check_access, connection, denial
from likewise.streaming.topics import Topics, group_of


class Span(NamedTuple):
    """A group's place in a partition."""

    start: int
    committed: int | None
    end: int  # an open transaction's records do not count yet

    @property
    def lag(self) -> int:
        return max(0, self.end - max(self.start, self.committed or 0))

    @property
    def expired(self) -> int:
        return 0 if self.committed is None else max(0, self.start - self.committed)


class Offsets:
    def __init__(self, admin: AIOKafkaAdminClient, reader: AIOKafkaConsumer) -> None:
        self._admin, self._reader = admin, reader

    async def spans(self, group: str, topics: Sequence[str]) -> dict[TopicPartition, Span]:
        partitions = []
        for topic in await self._admin.describe_topics(list(topics)):
            if topic["error_code"]:
                raise for_code(topic["error_code"])(topic["topic"])
            partitions += [TopicPartition(topic["topic"], one["partition"]) for one in topic["partitions"]]
        commits = await self._admin.list_consumer_group_offsets(group)
        starts, ends = (
            await self._reader.beginning_offsets(partitions),
            await self._reader.end_offsets(partitions),
        )
        committed = {tp: commit.offset for tp, commit in commits.items() if commit.offset >= 0}
        return {tp: Span(starts[tp], committed.get(tp), ends[tp]) for tp in partitions}

    async def workers(self, group: str) -> int:
        (answer,) = await self._admin.describe_consumer_groups([group])
        return len(answer.to_object()["groups"][0]["members"])


@asynccontextmanager
async def open_offsets(settings: Settings) -> AsyncIterator[Offsets]:
    options = connection(settings) | {"request_timeout_ms": 10_000}
    admin, reader = (
        AIOKafkaAdminClient(**options),
        AIOKafkaConsumer(**options, isolation_level="read_committed"),
    )
    heed_offset_errors(admin)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(admin.close)
        stack.push_async_callback(reader.stop)
        await admin.start()
        await reader.start()
        yield Offsets(admin, reader)


async def lag_by_stage(settings: Settings) -> dict[str, dict[str, int]]:
    stages = {}
    try:
        await check_access(settings)
        async with open_offsets(settings) as offsets:
            for stage in get_args(StageName):
                group = group_of(stage, settings)
                spans = (await offsets.spans(group, Topics.of(settings).read_by(stage))).values()
                stages[stage] = {
                    "workers": await offsets.workers(group),
                    "partitions": len(spans),
                    "lag": sum(span.lag for span in spans),
                    "expired": sum(span.expired for span in spans),
                }
    except KafkaError as error:
        hint = LikewiseError(f"Kafka answers {error}. Have the services been started?")
        raise denial(error) or hint from None
    return stages
