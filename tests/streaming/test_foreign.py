"""Another system's topic on a whole stack: nothing but the named fields is kept, also through resends."""

import asyncio
import json

import pytest
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic, RecordsToDelete

from likewise import Client, Rejection
from likewise.model.folder import STARTER
from likewise.streaming.kafka.headers import FIRST_SOURCE, resent_from
from likewise.streaming.kafka.originals import source_of
from tests.streaming.stack import SERVICES, Stack, administering, eventually, get, service, wait_for
from tests.streaming.test_gateway import call
from tests.streaming.test_records import create, outcomes
from tests.support import NOT_OBJECTS, legible, spawn

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("own stacks")]
TOPIC = "tickets"


@pytest.fixture(scope="module")
def stack(broker, tmp_path_factory):
    settings = {"input_topic": TOPIC, "text_fields": "subject", "id_field": "number", "partitions": 1}
    settings |= {"routes": "*=teams.all", "log_level": "DEBUG"}
    with Stack(tmp_path_factory.mktemp("foreign"), STARTER, **settings) as running:
        yield running


def ticket(number, subject):
    return json.dumps({"number": number, "subject": subject, "iban": "SECRET"}).encode()


async def publish(stack, topic, *values, **options):
    """The records, as Kafka holds them."""
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for value in values:
            await producer.send_and_wait(topic, value, **options)
    return (await stack.records(topic))[-len(values) :]


async def result_of(stack, source):
    """As the audit trail holds it."""
    await asyncio.to_thread(wait_for, lambda: get(stack.port, f"/v1/decisions/{source}")[0] == 200)
    return call(stack.port, f"/v1/decisions/{source}")


async def resend(stack, *options, prefix="likewise"):
    """The records that the command publishes."""
    before = len(await stack.records(f"{prefix}.sentences"))
    done = spawn("rejected", "--resend", *options, env=stack.environment(topic_prefix=prefix))
    assert done.returncode == 0, done.stderr
    return (await stack.records(f"{prefix}.sentences"))[before:]


async def expire(stack, record):
    async with administering(stack) as admin:
        await admin.delete_records({TopicPartition(record.topic, 0): RecordsToDelete(record.offset + 1)})


async def assert_no_secret(stack, *prefixes):
    async with administering(stack) as admin:
        topics = [name for name in await admin.list_topics() if name.startswith(prefixes)]
    records = await stack.records(*topics)
    assert all(any(one.topic.startswith(prefix) for one in records) for prefix in prefixes)
    for record in records:
        headers = [name.encode() + (value or b"") for name, value in record.headers]
        held = b" ".join([record.key or b"", record.value, *headers])
        assert b"SECRET" not in held
        assert b'"base64"' not in held  # a payload that this search could not read


async def test_an_unnamed_field_reaches_no_topic_log_or_trail(stack):
    cases = [
        (ticket(1, "Where is Zanzibar?"), None),
        (ticket(2, "?!"), "no_words"),
        (ticket(3, "word " * 5_000), "text_too_long"),
        (ticket(4, None), "invalid_request"),
        *NOT_OBJECTS,
    ]
    originals = await publish(stack, TOPIC, *(value for value, _ in cases), key=b"customer-1")
    first = [await result_of(stack, source_of(one).id) for one in originals]
    assert [one.get("code") for one in first] == [code for _, code in cases]
    assert json.loads(first[1]["payload"]) == {"text": "?!", "id": "2"}
    for _ in range(2):
        sent = await resend(stack, "--hours", 1)
        again = [await result_of(stack, source_of(one).id) for one in sent]
        assert [one["code"] for one in again] == [code for _, code in cases[1:]]
        assert list(map(resent_from, sent)) == list(map(source_of, originals[1:]))

    await assert_no_secret(stack, "likewise.", "teams.")
    trail = b"".join(map(legible, stack.state.glob("audit*")))
    assert (b"zanzibar" in trail, b"secret" in trail) == (True, False)
    assert call(stack.port, "/v1/count", text="SECRET")["count"] == 0
    assert not [name for name in SERVICES if "SECRET" in stack.log(name)]


async def test_an_expired_original_is_replaced_by_its_named_fields_or_reported(stack):
    originals = await publish(stack, TOPIC, ticket("blank", " "), b"7,Hi,SECRET")
    rejected = [await result_of(stack, source_of(one).id) for one in originals]
    await expire(stack, originals[-1])
    sent = await resend(stack, *(f"--id={one['id']}" for one in rejected))
    blank, gone = [await result_of(stack, source_of(one).id) for one in sent]
    assert (blank["id"], blank["code"], gone["code"]) == ("blank", "empty_text", "original_gone")
    assert list(map(resent_from, sent)) == list(map(source_of, originals))
    await assert_no_secret(stack, "likewise.", "teams.")


async def test_another_record_at_the_same_offset_is_not_taken_for_the_original(stack):
    await create(stack, renewed={})
    await publish(stack, "renewed", b"7,Hi,SECRET")
    env = stack.environment(topic_prefix="anew", input_topic="renewed", partitions=1)
    with service("likewise_parser", env):
        await outcomes(stack, "anew", 1)
        async with administering(stack) as admin:
            await admin.delete_topics(["renewed"])
            await admin.create_topics([NewTopic("renewed", 1, 1)])
        await publish(stack, "renewed", b'{"text": "Who am I?"}')
        await resend(stack, "--code", "invalid_json", prefix="anew")

        async def codes():
            return [json.loads(one.value)["code"] for one in await stack.records("anew.rejected")][1:]

        assert await eventually(codes) == ["original_gone"]


async def test_a_record_that_could_not_be_decoded_is_read_anew_under_mended_settings(stack):
    await create(stack, notes={})
    await publish(stack, "notes", b"Where is Oslo?", key=b"k", headers=[("h", b"v")])
    env = stack.environment(topic_prefix="mend", input_topic="notes", partitions=1)
    with service("likewise_parser", env) as process:
        assert (await outcomes(stack, "mend", 1))[0]["payload"] is None
        process.terminate()
        await asyncio.to_thread(process.wait, 60)
    await resend(stack, "--code", "invalid_json", prefix="mend")
    with service("likewise_parser", env | {"LIKEWISE_INPUT_FORMAT": "text"}):
        (parsed,) = await eventually(lambda: stack.records("mend.parsed"))
    assert b"Where is Oslo?" in parsed.value
    assert (parsed.key, dict(parsed.headers)["h"], resent_from(parsed).id) == (b"k", b"v", "notes:0:0")


async def test_a_stored_rejection_that_holds_a_whole_record_is_sent_again(stack):
    """Earlier releases wrote those. The copy is used only if the original has expired."""
    await create(stack, older={}, old_sentences={}, old_parsed={}, old_rejected={}, old_resent={})
    expired, kept = await publish(stack, "older", ticket(1, "Who is gone?"), ticket(2, "Who is kept?"))
    for one in (kept, expired):
        fields = {"id": "t", "stage": "kernel", "code": "crashed", "message": "", "source": source_of(one)}
        await publish(stack, "old.rejected", Rejection.of(one.value, **fields).model_dump_json().encode())
    await expire(stack, expired)
    sent = await resend(stack, "--code", "crashed", prefix="old")
    assert [one.value for one in sent] == [b"", expired.value]

    async def resent():
        found = [one for one in await stack.records("old.parsed") if FIRST_SOURCE in dict(one.headers)]
        return len(found) == 2 and found

    env = stack.environment(topic_prefix="old", input_topic="older", text_fields="subject")
    with service("likewise_parser", env):
        first, second = await eventually(resent)
    assert (b"Who is kept?" in first.value, b"Who is gone?" in second.value) == (True, True)
    await assert_no_secret(stack, "old.parsed")


async def test_the_client_is_understood_where_named_fields_apply_to_likewises_own_topic(stack):
    await create(stack, both_sentences={}, both_parsed={}, both_rejected={})
    async with Client(stack.bootstrap, topic_prefix="both") as client:
        await client.send(["Why?", {"subject": "Who?", "text": "SECRET"}])
    await publish(stack, "both.sentences", b"7,Hi,SECRET")
    with service("likewise_parser", stack.environment(topic_prefix="both", text_fields="subject")):
        own, foreign, line = (await outcomes(stack, "both", 3)).values()
    assert [json.loads(one["request"])["text"] for one in (own, foreign)] == ["Why?", "Who?"]
    assert line["code"] == "invalid_json"
    await assert_no_secret(stack, "both.parsed", "both.rejected")
