"""The topics, and their creation."""

from typing import NamedTuple, Self

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import TopicAlreadyExistsError, for_code

from likewise.errors import LikewiseError
from likewise.messages import StageName
from likewise.settings import Settings


class Topics(NamedTuple):
    sentences: str
    parsed: str
    compared: str
    classified: str
    explanations: str
    rejected: str

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(*(f"{settings.topic_prefix}.{name}" for name in cls._fields))

    def around(self, stage: StageName) -> tuple[str, str]:
        """The topic that a stage reads, and the one that it writes."""
        position = ("parser", "kernel", "inference", "explainer").index(stage)
        return self[position], self[position + 1]


async def create_topics(settings: Settings) -> None:
    """Create the topics that are missing, with the broker's default replication."""
    admin = AIOKafkaAdminClient(bootstrap_servers=settings.kafka_bootstrap, request_timeout_ms=15_000)
    try:
        await admin.start()
        missing = set(Topics.of(settings)) - set(await admin.list_topics())
        if not missing:
            return
        topics = [NewTopic(name, settings.partitions, 1) for name in sorted(missing)]
        for topic in topics:
            topic.replication_factor = -1  # aiokafka's constructor refuses it, though Kafka knows it
        for name, code, message in (await admin.create_topics(topics)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                raise LikewiseError(f"Kafka would not create the topic {name}: {message} Create it yourself.")
    finally:
        await admin.close()
