"""The two requests by which a consumer group fences transactions (KIP-447). aiokafka has neither.

A transaction names its worker's place in the group, so Kafka refuses that of a worker that was replaced.
The successor reads the group's offsets only once no transaction is about to change them.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from aiokafka import TopicPartition, errors
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.transaction import (
    TxnOffsetCommitRequest,
    TxnOffsetCommitRequest_v0,
    TxnOffsetCommitResponse_v0,
)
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

UNSTABLE_OFFSET_COMMIT = 88
REPLACED = (errors.IllegalGenerationError, errors.UnknownMemberIdError, errors.RebalanceInProgressError)

_TEXT, _TAGS = CompactString("utf-8"), ("tags", TaggedFields)
_OFFSET = ("partition", Int32), ("offset", Int64), ("leader_epoch", Int32), ("metadata", _TEXT)


def _topics(*partition: tuple[str, object]) -> tuple[str, CompactArray]:
    return "topics", CompactArray(("topic", _TEXT), ("partitions", CompactArray(*partition, _TAGS)), _TAGS)


class Member(NamedTuple):
    """A worker's place in its group, from one rebalance to the next."""

    group: str
    generation: int
    id: str


class _CommitResponse3(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 28, 3
    SCHEMA = Schema(("throttle", Int32), _topics(("partition", Int32), ("error_code", Int16)), _TAGS)


class _Commit3(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 28, 3, True, _CommitResponse3
    SCHEMA = Schema(
        *(("transactional_id", _TEXT), ("group", _TEXT), ("producer", Int64), ("epoch", Int16)),
        *(("generation", Int32), ("member", _TEXT), ("instance", _TEXT), _topics(*_OFFSET), _TAGS),
    )


class FencedCommit(Request[_Commit3]):  # type: ignore[misc]
    """aiokafka's TxnOffsetCommit, with the member that commits."""

    API_KEY = 28

    def __init__(self, request: TxnOffsetCommitRequest, member: Member) -> None:
        self._plain, self._member = request.build(TxnOffsetCommitRequest_v0), member

    def build(self, version: type[RequestStruct]) -> RequestStruct:
        plain, member = self._plain, self._member
        topics: list[object] = [
            (topic, [(partition, offset, -1, metadata, {}) for partition, offset, metadata in offsets], {})
            for topic, offsets in plain.topics
        ]
        producer = plain.transactional_id, plain.group_id, plain.producer_id, plain.producer_epoch
        return version(*producer, member.generation, member.id, None, topics, {})

    @staticmethod
    def plain_response(response: Any) -> TxnOffsetCommitResponse_v0:
        """The answer as aiokafka expects it. It knows one way to be fenced, and takes others for bugs."""

        def known(code: int) -> int:
            return errors.InvalidProducerEpoch.errno if errors.for_code(code) in REPLACED else code

        topics = [(topic, [(p, known(code)) for p, code, _ in own]) for topic, own, _ in response.topics]
        return TxnOffsetCommitResponse_v0(response.throttle, topics)


class _FetchResponse7(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 9, 7
    SCHEMA = Schema(
        ("throttle", Int32), _topics(*_OFFSET, ("error_code", Int16)), ("error_code", Int16), _TAGS
    )


class _Fetch7(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, FLEXIBLE_VERSION, RESPONSE_TYPE = 9, 7, True, _FetchResponse7
    SCHEMA = Schema(
        ("group", _TEXT),
        ("topics", CompactArray(("topic", _TEXT), ("partitions", CompactArray(Int32)), _TAGS)),
        *(("require_stable", Boolean), _TAGS),
    )


class StableFetch(Request[_Fetch7]):  # type: ignore[misc]
    """An OffsetFetch that Kafka does not answer with an offset that an open transaction would change."""

    API_KEY = 9

    def __init__(self, group: str, partitions: Iterable[TopicPartition]) -> None:
        self._group, self._partitions = group, list(partitions)

    def build(self, version: type[RequestStruct]) -> RequestStruct:
        names = {tp.topic for tp in self._partitions}
        topics: list[object] = [
            (name, [tp.partition for tp in self._partitions if tp.topic == name], {}) for name in names
        ]
        return version(self._group, topics, True, {})

    @staticmethod
    def commits(response: Any) -> dict[TopicPartition, tuple[int, str | None]] | None:
        """Offsets with their metadata, or None while a transaction is open."""
        if response.error_code:
            raise errors.for_code(response.error_code)()
        found = {}
        for topic, partitions, _ in response.topics:
            for partition, offset, _, metadata, code, _ in partitions:
                if code == UNSTABLE_OFFSET_COMMIT:
                    return None
                if code:
                    raise errors.for_code(code)(topic)
                found[TopicPartition(topic, partition)] = offset, metadata
        return found
