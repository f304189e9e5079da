import base64
import json

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.producer import message_accumulator
from aiokafka.producer import producer as producer_module
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

import likewise
from likewise import Client, Decision, Rejection
from likewise.core.messages import MAX_REQUEST_BYTES
from tests.streaming.stack import eventually, metric, wait_for
from tests.support import AWKWARD, argument, assert_same_decision, spawn

pytestmark = pytest.mark.broker
VERDICT = [("likewise-label", b"LOC"), ("likewise-model", b"questions"), ("likewise-abstained", b"false")]


async def publish(stack, value, topic="likewise.sentences", **options):
    """Publish with a plain Kafka client, and return the record that answers."""
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        sent = await producer.send_and_wait(topic, value, **options)

    # Found without decoding, since other tests leave stray records in these topics.
    source = f'"source":{{"topic":"{topic}","partition":{sent.partition},"offset":{sent.offset},'.encode()

    async def answer():
        records = await stack.records("likewise.explanations", "likewise.rejected")
        return next((record for record in records if source in (record.value or b"")), None)

    return await eventually(answer)


async def test_key_headers_and_meta_travel_to_the_end(stack):
    headers = [("trace", b"\xff1"), ("trace", b"2"), ("none", None)]
    request = {"text": "Where is Oslo?", "id": "t-17", "meta": {"ticket": 4711}, "style": "basic"}
    record = await publish(
        stack,
        json.dumps(request).encode(),
        key=b"\x00k",
        headers=[*headers, ("likewise-label", b"x")],
        timestamp_ms=1_500,
    )
    decision = json.loads(record.value)
    confidence = "likewise-confidence", f"{decision['confidence']:.6f}".encode()
    assert (record.topic, record.key, list(record.headers)) == (
        "likewise.explanations",
        b"\x00k",
        [*headers, *VERDICT, confidence],
    )
    assert (decision["id"], decision["meta"], decision["label"]) == ("t-17", {"ticket": 4711}, "LOC")
    assert decision["explanation"]["style"] == "basic"
    assert decision["source"]["timestamp"] == "1970-01-01T00:00:01.500000Z"


async def test_a_header_name_that_is_not_utf8_does_not_stall(stack, monkeypatch):
    class Latin1(str):
        def encode(self, _):
            return b"cl\xe9"

    # aiokafka's compiled writer would not call `encode`.
    monkeypatch.setattr(message_accumulator, "DefaultRecordBatchBuilder", _DefaultRecordBatchBuilderPy)
    monkeypatch.setattr(producer_module, "DefaultRecordBatchBuilder", _DefaultRecordBatchBuilderPy)
    record = await publish(stack, b"Where is Oslo?", headers=[(Latin1("cle"), b"v")])
    assert (record.topic, list(record.headers[:-1])) == (
        "likewise.explanations",
        [("cl\ufffd", b"v"), *VERDICT],
    )


async def test_a_tombstone_is_rejected(stack):
    record = await publish(stack, None, key=b"gone")
    rejection = Rejection.model_validate_json(record.value)
    assert (record.topic, record.key) == ("likewise.rejected", b"gone")
    assert (rejection.code, rejection.payload) == ("tombstone", None)


async def test_the_largest_records_are_rejected_not_lost(stack):
    huge = Rejection.model_validate_json((await publish(stack, b"\x01" * 1_000_000)).value)
    assert (huge.code, huge.payload_truncated, huge.payload) == ("request_too_large", True, "\x01" * 65_536)
    plain = Rejection.model_validate_json((await publish(stack, b"x" * 1_000_000)).value)
    assert len(plain.payload) == MAX_REQUEST_BYTES
    record = await publish(stack, b"Why?", key=b"k" * 1_000_000)
    assert (json.loads(record.value)["code"], record.key) == ("request_too_large", None)


@pytest.mark.parametrize(("topic", "stage"), [("parsed", "kernel"), ("classified", "explainer")])
async def test_a_stray_record_on_a_private_topic_is_rejected(stack, topic, stage):
    rejection = Rejection.model_validate_json((await publish(stack, b"\xc1junk", f"likewise.{topic}")).value)
    assert (rejection.stage, rejection.code) == (stage, "invalid_message")
    assert base64.b64decode(rejection.payload) == b"\xc1junk"


async def test_a_students_vectors_travel_with_even_the_longest_text(stack, student_model):
    texts = ["Where is Oslo?", "word " * 1_000]
    async with Client(stack.bootstrap) as client:
        results = await client.explain(texts, model="student")
    for streamed, local in zip(results, likewise.load(student_model).explain(texts), strict=True):
        assert_same_decision(streamed, local)


async def test_awkward_requests_are_answered_as_in_process(stack, starter):
    payloads = [payload for payload, _ in AWKWARD]
    async with Client(stack.bootstrap) as client:
        results = await client.explain(payloads)
    assert [getattr(result, "code", None) for result in results] == [code for _, code in AWKWARD]
    for streamed, local in zip(results, starter.explain(payloads), strict=True):
        if isinstance(local, Decision):
            assert_same_decision(streamed, local)
            assert streamed.meta == local.meta


async def test_a_role_model_is_served_beside_a_question_model(stack, role_model):
    command = argument("bring the towel to the bathroom", "Bringing", "bring", "to the bathroom")
    async with Client(stack.bootstrap) as client:
        role, question, bare = await client.explain(
            [command | {"model": "commands"}, "Who wrote Emma?", {"text": "bring it", "model": "commands"}]
        )
    assert (role.label, question.label, bare.code) == ("Goal", "HUM", "missing_argument")
    assert_same_decision(role, likewise.load(role_model).explain(command))


async def test_rejections_are_listed_and_sent_again_and_the_metrics_count(stack):
    env = {"LIKEWISE_KAFKA_BOOTSTRAP": stack.bootstrap}
    request = b'{"id": "again", "text": "Who is Zebulon?", "model": "absent"}'
    await publish(stack, request, key=b"k", headers=[("h", b"v")])
    assert "--code" in spawn("rejected", "--resend", env=env).stderr
    listed = spawn("rejected", "--id", "again", "--resend", env=env)
    assert (listed.stdout.count("unknown_model"), "Sent again: 1" in listed.stderr) == (1, True)

    async def twice():
        return len([r for r in await stack.records("likewise.rejected") if r.key == b"k" and r.headers]) == 2

    await eventually(twice)
    still_open, every = (
        spawn("rejected", "--id", "again", env=env),
        spawn("rejected", "--id", "again", "--all", env=env),
    )
    closed, new = sorted(every.stdout.splitlines(), key=lambda line: "Sent again as" not in line)
    assert still_open.stdout.splitlines() == [new]
    assert (closed.split()[1], closed.split()[-1]) == (listed.stdout.split()[1], f"{new.split()[1]}.")
    await publish(stack, b"Who is Zebulon?")
    parser, explainer = stack.health_port("parser"), stack.health_port("explainer")
    wait_for(lambda: metric(explainer, "likewise_decisions_total", model="questions", label="HUM"))
    assert metric(parser, "likewise_rejections_total", code="unknown_model") >= 2
    assert (
        0 < metric(explainer, "likewise_nearest_similarity_sum") < metric(explainer, "likewise_records_total")
    )
    assert not any("Zebulon" in stack.log(name) for name in ("parser", "kernel", "inference", "explainer"))


async def test_short_texts_overtake_a_backlog_of_long_ones_on_another_partition(stack):
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        long = [await producer.send("likewise.sentences", b"lengthy " * 600, b"hog") for _ in range(24)]
        other = ((await long[-1]).partition + 1) % 4
        for _ in range(12):
            await producer.send("likewise.sentences", b"Is this prompt?", partition=other)

    async def order():
        records = sorted(await stack.records("likewise.explanations"), key=lambda record: record.timestamp)
        kinds = [r.key == b"hog" for r in records if r.key == b"hog" or b"Is this prompt?" in r.value]
        return len(kinds) >= 36 and kinds

    assert all((await eventually(order))[-12:])


def test_send_and_watch(stack):
    env = {"LIKEWISE_KAFKA_BOOTSTRAP": stack.bootstrap}
    sent = spawn(
        "send", "--input", "-", "--wait", "--json", "--about", "NUM", stdin=b"Who is Bo?\n\n", env=env
    )
    decision, rejection = map(json.loads, sent.stdout.splitlines())
    assert (decision["explanation"]["about"], rejection["code"]) == ("NUM", "empty_text")
    watched = spawn("watch", "--from-beginning", "--count", 2, "--json", env=env)
    assert [json.loads(line)["schema"] for line in watched.stdout.splitlines()] == [1, 1]


async def test_watch_drops_duplicates(stack):
    record = await publish(stack, b"Is this said twice?")
    marker = json.loads(record.value) | {"id": "last"}
    marker["source"] |= {"offset": -1}
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for value in (record.value, json.dumps(marker).encode()):
            await producer.send_and_wait(record.topic, value, partition=record.partition)
    seen = []
    async with Client(stack.bootstrap) as client:
        async for result in (results := client.watch(from_beginning=True)):
            if result.id == "last":
                break
            seen.append(getattr(result, "text", None))
        await results.aclose()
    assert seen.count("Is this said twice?") == 1
