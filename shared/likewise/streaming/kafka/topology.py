"""The topics as they are now: their partitions, and the id that tells a recreated topic from the old one."""

from collections.abc import Sequence
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.metadata import MetadataRequest_v4
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    TaggedFields,
)

from likewise.streaming.kafka.patches import ask_broker

_TEXT, _NODES, _TAGS = CompactString("utf-8"), CompactArray(Int32), ("tags", TaggedFields)
_ID = ("id_high", Int64), ("id_low", Int64)
_BROKERS = CompactArray(("node", Int32), ("host", _TEXT), ("port", Int32), ("rack", _TEXT), _TAGS)
_PARTITIONS = CompactArray(
    *(("error_code", Int16), ("partition", Int32), ("leader", Int32), ("epoch", Int32)),
    *(("replicas", _NODES), ("isr", _NODES), ("offline", _NODES), _TAGS),
)
_TOPICS = CompactArray(
    *(("error_code", Int16), ("topic", _TEXT), *_ID, ("internal", Boolean)),
    *(("partitions", _PARTITIONS), ("operations", Int32), _TAGS),
)


class Topic(NamedTuple):
    id: str | None  # as cluster/topic; None from a broker older than Kafka 2.8
    partitions: list[TopicPartition]


class _Response10(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 3, 10
    SCHEMA = Schema(
        *(("throttle", Int32), ("brokers", _BROKERS), ("cluster_id", _TEXT), ("controller", Int32)),
        *(("topics", _TOPICS), ("operations", Int32), _TAGS),
    )


class _Request10(RequestStruct):  # type: ignore[misc]
    """The first version of Metadata that has topic ids. aiokafka stops at version 5."""

    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 3, 10, True, _Response10
    SCHEMA = Schema(
        ("topics", CompactArray(*_ID, ("topic", _TEXT), _TAGS)),
        *(("create", Boolean), ("cluster_operations", Boolean), ("topic_operations", Boolean), _TAGS),
    )


class _Request(Request[MetadataRequest_v4 | _Request10]):  # type: ignore[misc]
    API_KEY = 3

    def __init__(self, names: Sequence[str]) -> None:
        self._names = list(names)

    def build(self, version: type[RequestStruct]) -> RequestStruct:
        if version is _Request10:
            return version([(0, 0, name, {}) for name in self._names], False, False, False, {})
        return version(self._names, False)


async def read_topology(reader: AIOKafkaConsumer, names: Sequence[str]) -> dict[str, Topic]:
    """Those of the topics that exist, asked of the broker through an aiokafka consumer's connections."""
    answer = await ask_broker(reader, _Request(names))
    topics = {}
    for topic in answer.to_object()["topics"]:
        name, error = topic["topic"], errors.for_code(topic["error_code"])
        if error is errors.NoError:
            id = (
                f"{answer.cluster_id}/{topic['id_high']:x}{topic['id_low']:+x}"
                if topic.get("id_low")
                else None
            )
            topics[name] = Topic(
                id, sorted(TopicPartition(name, p["partition"]) for p in topic["partitions"])
            )
        elif error is not errors.UnknownTopicOrPartitionError:
            raise error(name)
    return topics
