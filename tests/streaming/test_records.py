"""Records and topics that are out of the ordinary, met by a parser service on topics of its own."""

import asyncio
import json
import signal
import subprocess

import confluent_kafka
import msgpack
import pytest
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic, RecordsToDelete

from likewise.cli.stack import servers
from likewise.core import conda
from likewise.core.settings import Settings
from likewise.pipeline.jobs import Received
from likewise.pipeline.table import EXPLAINER
from likewise.streaming.service.records import Answer
from likewise.streaming.service.sender import Sender
from tests.streaming.stack import PORTS, administering, eventually, metric, service, wait_for
from tests.support import ROOT, spawn

pytestmark = pytest.mark.broker
CODECS = ["gzip", "snappy", "lz4", "zstd"]


async def create(stack, **topics):
    async with administering(stack) as admin:
        new = [
            NewTopic(name.replace("_", "."), 1, 1, topic_configs=config) for name, config in topics.items()
        ]
        await admin.create_topics(new)


async def publish(stack, topic, values):
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        await asyncio.gather(*[await producer.send(topic, value.encode()) for value in values])


async def outcomes(stack, prefix, count):
    """What the parser passed on and what it rejected, by the request's offset, once there are `count`."""

    async def all_there():
        try:
            records = await stack.records(f"{prefix}.parsed", f"{prefix}.rejected")
        except Exception:  # the service has not created them yet
            return None
        read = (json.loads(r.value) if "rejected" in r.topic else msgpack.unpackb(r.value) for r in records)
        found = {one["source"]["offset"]: one for one in read}
        return len(found) >= count and dict(sorted(found.items()))

    return await eventually(all_there)


async def test_a_record_that_raises_or_kills_is_rejected_alone(stack, tmp_path):
    await create(stack, bad_sentences={}, bad_parsed={}, bad_rejected={})
    texts = [f"Is this number {n}?" for n in range(30)]
    texts[12], texts[20] = "raise on my secret", '{"id": "x", "text": "fatal"}'
    await publish(stack, "bad.sentences", texts)
    deaths, done = 0, asyncio.create_task(outcomes(stack, "bad", 30))
    with (tmp_path / "log").open("w") as log:
        env = stack.environment(topic_prefix="bad", batch_size=8, session_seconds=2)
        while not done.done():
            with service("tests.streaming.faulty_parser", env, stderr=log) as process:
                while process.poll() is None and not done.done():
                    await asyncio.sleep(0.1)
                deaths += process.poll() is not None
    rejected = {offset: (one["id"], one["code"]) for offset, one in done.result().items() if "code" in one}
    assert rejected == {12: ("bad.sentences:0:12", "internal_error"), 20: ("x", "crashed")}
    # It also kills the batch that it is first met in, as often as the commits happen to fall before that.
    assert deaths > 3
    assert "3 times" in done.result()[20]["message"]
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    assert any("raised ValueError" in line["message"] for line in lines)
    assert "my secret" not in str(lines)


async def test_deaths_while_warming_up_are_not_charged_to_a_record(stack):
    await create(stack, cold_sentences={}, cold_parsed={}, cold_rejected={})
    await publish(stack, "cold.sentences", ["Is this innocent?"])
    env = stack.environment(topic_prefix="cold")
    with service("tests.streaming.faulty_parser", env | {"DIE_WARMING_UP": "1"}) as process:
        assert await asyncio.to_thread(process.wait, 60) == -signal.SIGKILL
    async with administering(stack) as admin:  # it never joined, so it counted no try
        assert "cold.parser" not in dict(await admin.list_consumer_groups())


async def test_topics_that_refuse_a_result_and_records_that_expired(stack):
    small = {"max.message.bytes": "3000"}
    await create(
        stack, small_sentences={}, small_parsed=small | {"cleanup.policy": "compact"}, small_rejected=small
    )
    port, env = next(PORTS), stack.environment(topic_prefix="small", batch_size=4)
    texts = ["Why?"] * 9 + ["word " * 200, "Who?", "word " * 900] + ["How?"] * 9
    await publish(stack, "small.sentences", texts)
    with service("likewise_parser", env) as process:
        found = await outcomes(stack, "small", len(texts))
        process.terminate()
        assert await asyncio.to_thread(process.wait, 60) == 0
    rejected = {
        offset: (one["code"], one["payload_truncated"]) for offset, one in found.items() if "code" in one
    }
    assert rejected == {9: ("result_too_large", False), 11: ("result_too_large", True)}

    await publish(stack, "small.sentences", ["Lost?"] * 7 + ["Kept?"])
    async with administering(stack) as admin:
        await admin.delete_records({TopicPartition("small.sentences", 0): RecordsToDelete(len(texts) + 7)})
    parser = json.loads(spawn("status", "--json", env=env).stdout)["parser"]
    assert parser == {"workers": 0, "partitions": 1, "lag": 1, "expired": 7}
    with service("likewise_parser", env | {"LIKEWISE_HEALTH_PORT": str(port)}):
        wait_for(lambda: metric(port, "likewise_expired_records_total") == 7)


async def test_no_batch_overtakes_one_that_its_topic_refused(stack, starter):
    await create(stack, narrow_explanations={"max.message.bytes": "30000"}, narrow_rejected={})
    decision = starter.explain("Where is Oslo?")
    sender = Sender(EXPLAINER, Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="narrow"))
    ids = [str(n) for n in range(75_000 // len(decision.model_dump_json()))]  # a full batch, and a short one
    await sender.start()
    await sender.deliver(
        [
            Answer("explainer", Received(n, b"", None), decision.model_copy(update={"id": n}), b"key", [])
            for n in ids
        ]
    )
    await sender._writer.stop()
    assert [json.loads(record.value)["id"] for record in await stack.records("narrow.explanations")] == ids


async def test_a_companys_own_topic_from_other_clients(stack):
    await create(stack, tickets={"cleanup.policy": "compact"})

    def ticket(name, body="Where is my parcel?"):
        return json.dumps({"key": name, "model": "X-200", "fields": {"subject": "Hello", "body": body * 3}})

    expected = []
    for codec in CODECS:
        options = {"bootstrap.servers": stack.bootstrap, "compression.type": codec, "transactional.id": codec}
        producer = confluent_kafka.Producer(options)
        producer.init_transactions(60)
        for name, end in (("aborted", producer.abort_transaction), (codec, producer.commit_transaction)):
            producer.begin_transaction()
            producer.produce("tickets", ticket(name), name)
            producer.flush()
            end(60)
        kcat = [conda.program("kcat", "kafkacat"), "-P", "-b", stack.bootstrap, "-t", "tickets", "-z", codec]
        subprocess.run([*kcat, "-k", "k"], input=ticket(f"kcat-{codec}"), text=True, check=True)
        expected += [codec, f"kcat-{codec}"]
    java = [conda.program("java", "openjdk 21.*"), "-cp", f"{servers.kafka_jars()}/*"]
    long = ticket("java", "Is this far too long? " * 2_000)
    source = ROOT / "tests/streaming/Publish.java"
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    subprocess.run(
        [*java, quiet, source, stack.bootstrap, "tickets", *CODECS], input=long, text=True, check=True
    )

    settings = {"input_topic": "tickets", "text_fields": "fields.subject, fields.body", "id_field": "key"}
    env = stack.environment(topic_prefix="own", group_prefix="team", long_text="truncate", **settings)
    with service("likewise_parser", env):
        found = list((await outcomes(stack, "own", 12)).values())
        wait_for(lambda: json.loads(spawn("status", "--json", env=env).stdout)["parser"]["lag"] == 0)
    assert [(one["id"], one["truncated"]) for one in found] == [(id, False) for id in expected] + [
        ("java", True)
    ] * 4
    assert json.loads(found[0]["request"])["text"] == "Hello\n" + "Where is my parcel?" * 3
    assert await stack.committed("team.parser", "tickets", 0) == 28  # 16 records and 12 markers
