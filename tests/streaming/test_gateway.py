"""The gateway's API, on the real stack."""

import asyncio
import base64
import csv
import http.client
import io
import json
import signal
import socket
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlencode

import pytest
from aiokafka import AIOKafkaProducer

import likewise
from likewise.core.settings import Settings
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from likewise.privacy.marks import Mark
from likewise.streaming.kafka.topics import create_topics
from tests.streaming.stack import PORTS, add_partition, administering, get, service, wait_for
from tests.support import ROOT, assert_same_decision, questions

pytestmark = pytest.mark.broker
TOKEN = "a-token-that-is-long-enough"
KEEP = Reading(several_labels="keep")


@pytest.fixture(autouse=True)
def healthy(stack):
    stack.wait_until_ready()


def call(port, path, body=None, headers=None, **query):
    status, answer = get(port, f"{path}?{urlencode(query)}", body, headers)
    assert status in (200, 201), answer
    return json.loads(answer)


def ids(port, **query):
    return [result["id"] for result in call(port, "/v1/decisions", **query)["results"]]


@contextmanager
def gateway(stack, folder, **settings):
    port = next(PORTS)
    env = stack.environment(gateway_port=port, audit_db=folder / "audit.sqlite3", **settings)
    with service("likewise_gateway", env) as process:
        wait_for(lambda: get(port, "/ready")[0] == 200)
        yield port, process


def corrections(port, **query):
    status, answer = get(port, f"/v1/feedback/export?{urlencode(query)}")
    assert status == 200, answer
    return [json.loads(line) for line in answer.splitlines()]


def sample(kind, **changes):
    return json.loads((ROOT / f"tests/fixtures/format-1/{kind}.json").read_bytes()) | changes


async def write(stack, topic, messages, partition=None):
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for message in messages:
            await producer.send_and_wait(topic, json.dumps(message).encode(), partition=partition)


def rejections(numbers):
    source = sample("rejection")["source"]
    return [sample("rejection", id=str(n), source=source | {"offset": n}) for n in numbers]


async def delete(stack, topic):
    async with administering(stack) as admin:
        await admin.delete_topics([topic])
        while topic in await admin.list_topics():
            await asyncio.sleep(0.1)


def events(port, count, headers=None, **query):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", f"/v1/stream?{urlencode(query)}", headers=headers or {})
        found = []
        for line in connection.getresponse():
            if line.startswith(b"data: ") and len(found := [*found, json.loads(line[6:])]) == count:
                break
        return found


def test_requests_are_answered_found_streamed_and_exported(stack):
    port, tag = stack.port, {"batch": "g1"}
    requests = [
        {"id": "g/1", "text": "Where is Timbuktu?", "meta": tag | {"ticket": {"number": 4711}}},
        {"id": "=g2", "text": "=HYPERLINK(1) Who wrote Emma?", "meta": tag, "trees": True},
        {"id": "g3", "text": "", "meta": tag},
    ]
    where, who, empty = call(port, "/v1/explain", requests, key="customer 7")
    assert (where["label"], where["tree"], empty["code"]) == ("LOC", None, "empty_text")
    assert [node["relation"] for node in who["explanation"]["evidence"][-1]["tree"]].count("root") >= 1
    assert call(port, "/v1/decisions/g/1").items() >= (where | {"key": "customer 7"}).items()

    source = "{topic}:{partition}:{offset}".format(**where["source"])
    call(port, "/v1/explain", {"id": source, "text": "Whose source is my id?"})
    assert call(port, f"/v1/decisions/{source}")["id"] == "g/1"

    cited = where["explanation"]["evidence"][-1]["landmark"]
    for query in (
        {"meta": "4711"},
        {"meta": "ticket.number=4711"},
        {"text": 'timbuktu "where'},
        {"key": "customer 7", "label": "LOC", "model": "questions", "landmark": cited},
        {"meta": "g1", "label": "LOC", "since": where["decided_at"], "min_confidence": 0.5},
    ):
        assert ids(port, **query) == ["g/1"]
    assert ids(port, meta="g1", rejected=True) == ["g3"]
    assert not ids(port, meta="4711", until=where["decided_at"]) + ids(port, meta="4711", max_confidence=0.1)
    first = call(port, "/v1/decisions", meta="g1", limit=2)
    assert len({*(r["id"] for r in first["results"]), *ids(port, meta="g1", before=first["next"])}) == 3

    one, two = events(port, 2, meta="g1", abstained=False, after=0)
    assert events(port, 1, {"Last-Event-ID": str(one["seq"])}, meta="g1", abstained=False) == [two]
    rows = csv.DictReader(io.StringIO(get(port, "/v1/export?format=csv&meta=g1&label=HUM")[1]))
    assert [(row["id"], row["text"][:3]) for row in rows] == [("'=g2", "'=H")]
    assert len(get(port, "/v1/export?meta=g1")[1].splitlines()) == 3
    assert {"/v1/explain", "/v1/stream", "/v1/feedback"} <= call(port, "/openapi.json")["paths"].keys()


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("/v1/explain", "{", {}, 422),
        ("/v1/explain", {"text": 5}, {}, 422),
        ("/v1/explain", "x" * 1_100_000, {}, 413),
        ("/v1/explain", [{"text": "a"}] * 1_001, {}, 413),
        ("/v1/explain", {"text": "a"}, {"Origin": "http://example.org"}, 403),
        ("/v1/decisions", None, {"Sec-Fetch-Site": "same-site"}, 403),
        ("/v1/decisions", None, {"Host": "rebound.example.org"}, 403),
        ("/", None, {"Sec-Fetch-Site": "cross-site"}, 200),
        ("/v1/decisions?lable=LOC", None, {}, 422),
        ("/v1/decisions/nothing", None, {}, 404),
        ("/v1/feedback", {"id": "nothing", "label": "LOC"}, {}, 404),
        ("/v1/feedback", {"id": "nothing"}, {}, 422),
    ],
    ids=lambda value: str(value)[:20],
)
def test_guards(stack, path, body, headers, status):
    assert get(stack.port, path, body, headers)[0] == status


def test_another_address_needs_a_token(stack):
    with service(
        "likewise_gateway", stack.environment(gateway_host="0.0.0.0"), stderr=subprocess.PIPE
    ) as process:
        assert b"needs LIKEWISE_GATEWAY_TOKEN" in process.communicate(timeout=60)[1]
    assert process.returncode == 2


async def test_a_second_gateway_rebuilds_the_trail_survives_a_kill_and_answers_its_own_callers(
    stack, tmp_path
):
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    basic = {"Authorization": f"Basic {base64.b64encode(f'me:{TOKEN}'.encode()).decode()}"}

    def ask(port, name, count=100):
        requests = [
            {"id": f"{name}{n}", "text": text, "meta": {"run": "two"}}
            for n, (text, _) in enumerate(questions(count))
        ]
        assert [one["id"] for one in call(port, "/v1/explain", requests, bearer)] == [
            r["id"] for r in requests
        ]

    def exported(port):
        return sorted(
            json.loads(line)["id"] for line in get(port, "/v1/export?meta=two", None, basic)[1].splitlines()
        )

    ask(stack.port, "before")
    with gateway(stack, tmp_path, gateway_token=TOKEN) as (port, process):
        wrong = {"Authorization": "Bearer wrong"}
        assert [get(port, path, None, wrong)[0] for path in ("/", "/openapi.json", "/v1/stream")] == [401] * 3
        await asyncio.gather(asyncio.to_thread(ask, port, "b"), asyncio.to_thread(ask, stack.port, "a"))
        during = asyncio.create_task(asyncio.to_thread(ask, stack.port, "during", 300))
        await asyncio.to_thread(wait_for, lambda: len(exported(port)) > 300)
        process.kill()
        await during
    duplicate = call(stack.port, "/v1/decisions/a0")
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        for value in (json.dumps(duplicate).encode(), b"junk"):
            await producer.send_and_wait("likewise.explanations", value)
    with gateway(stack, tmp_path) as (port, _):
        ask(port, "after", 20)
        wait_for(lambda: len(exported(port)) >= 620)
        assert exported(port) == exported(stack.port) == sorted(set(exported(port)))


async def test_a_timeout_and_overload_are_said(stack, tmp_path):
    await create_topics(Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="unserved"))
    with gateway(stack, tmp_path, topic_prefix="unserved") as (port, _):
        calls = (
            asyncio.to_thread(get, port, "/v1/explain?timeout=5", [{"text": "a"}] * 900) for _ in range(3)
        )
        answers = sorted(await asyncio.gather(*calls))
    assert [status for status, _ in answers] == [429, 504, 504]
    assert len(json.loads(answers[-1][1])["sources"]) == 900


async def test_a_recreated_topic_is_read_from_its_beginning(stack, tmp_path):
    settings = Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="anew", partitions=1)
    for offsets in (range(3), range(3, 9)):
        await create_topics(settings)
        await write(stack, "anew.rejected", rejections(offsets))
        with gateway(stack, tmp_path, topic_prefix="anew") as (port, _):
            wait_for(lambda count=offsets.stop: len(ids(port)) == count)
        await delete(stack, "anew.rejected")


async def test_a_running_gateway_follows_a_recreated_topic_and_added_partitions(stack, tmp_path):
    settings = Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="moving", partitions=1)
    await create_topics(settings)
    with gateway(stack, tmp_path, topic_prefix="moving", create_topics=False) as (port, process):
        # The new topic is longer than the old, as long, and shorter, by the time that the gateway sees it.
        for numbers in (range(3), range(3, 9), range(9, 15), range(15, 17)):
            process.send_signal(signal.SIGSTOP)
            if numbers.start:
                await delete(stack, "moving.rejected")
                await create_topics(settings)
            await write(stack, "moving.rejected", rejections(numbers))
            process.send_signal(signal.SIGCONT)
            wait_for(lambda last=numbers[-1]: str(last) in ids(port))
            assert sorted(map(int, ids(port))) == list(range(numbers.stop))

        await delete(stack, "moving.rejected")
        wait_for(lambda: get(port, "/ready")[0] == 503)
        await create_topics(settings)
        wait_for(lambda: get(port, "/ready")[0] == 200)
        await add_partition(stack, "moving.rejected")
        await write(stack, "moving.rejected", rejections(range(17, 20)), partition=1)
        wait_for(lambda: len(ids(port)) == 20)


async def test_marks_are_exported_alone_for_every_model_and_as_hashes_past_the_retention(stack, tmp_path):
    await create_topics(Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="marks"))
    decision, old = sample("decision"), "Call Zzyzx on 555 010 4477"
    hashed = {"private": True, "private_hash": str(Mark.of(old))}
    await write(
        stack, "marks.feedback", [sample("feedback", text=old, private=True, given_at="2001-01-01T00:00Z")]
    )
    with gateway(stack, tmp_path, topic_prefix="marks", audit_days=3_650) as (port, _):
        assert corrections(port) == corrections(port, model="tickets") == [hashed]
        await write(stack, "marks.explanations", [decision])
        wait_for(lambda: ids(port))
        call(port, "/v1/feedback", {"id": "t-17", "private": True})
        marked = {"id": "t-17", "text": decision["text"], "label": None, "private": True}
        assert corrections(port, model="tickets") == [marked, hashed]
        call(port, "/v1/feedback", {"id": "t-17", "label": "late"})
        assert corrections(port) == [marked | {"label": "late"}, hashed]
        others = corrections(port, model="questions")
        assert {row["private_hash"] for row in others} == {str(Mark.of(t)) for t in (old, decision["text"])}
        assert get(port, "/v1/feedback/export?model=tikets")[0] == 422
        assert next(csv.DictReader(io.StringIO(get(port, "/v1/export?format=csv")[1])))["private"] == "True"

        with closing(sqlite3.connect(tmp_path / "audit.sqlite3")) as database:
            database.execute("BEGIN IMMEDIATE")  # Kafka takes the feedback, but the trail cannot
            assert get(port, "/v1/feedback", {"id": "t-17", "label": "lost"})[0] == 504
            assert get(port, "/v1/feedback/export")[0] == 503
        assert corrections(port)[0]["label"] == "lost"


def test_the_gateway_outlives_the_broker(stack, tmp_path):
    with gateway(stack, tmp_path) as (port, process):
        call(port, "/v1/explain", {"id": "outlived", "text": "Where is Oslo?"})
        call(port, "/v1/feedback", {"id": "outlived", "label": "LOC"})
        stack.process.send_signal(signal.SIGSTOP)  # or it would restart the broker at once
        try:
            stack.child("kafka.Kafka").kill()
            for _ in range(2):  # before the gateway has noticed, and after
                assert get(port, "/v1/explain", {"text": "Who is Emma?"})[0] == 503
                wait_for(lambda: get(port, "/ready")[0] == 503)
            assert get(port, "/v1/feedback", {"id": "outlived", "private": True})[0] == 503
            assert ids(port, id="outlived") == ["outlived"]
            assert "outlived" in [row.get("id") for row in corrections(port, model="questions")]
        finally:
            stack.process.send_signal(signal.SIGCONT)
        stack.wait_until_ready()
        wait_for(lambda: get(port, "/ready")[0] == 200)
        assert call(port, "/v1/explain", {"text": "Where is Oslo?"}, timeout=55)["label"] == "LOC"
        process.terminate()
        assert process.wait(30) == 0


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/explain", f"[{'0,' * 255_000}0]", 413, "A list may hold 1,000"),
        ("/v1/explain", '{"text": "a", "meta": {"k": [%s0]}}' % ("NaN,1e999," * 999), 422, "must be finite"),
        ("/v1/explain", '[{"meta": {"k": %s}}]' % ("[" * 300 + "[]," * 99 + "0" + "]" * 300), 422, "nested"),
        ("/v1/feedback", dict.fromkeys(range(20_000), 0), 422, "'0' is none of id, label"),
        (f"/v1/decisions?{'&'.join(map(str, range(5_000)))}", None, 422, "100 parameters"),
    ],
    ids=["list", "numbers", "depth", "fields", "parameters"],
)
def test_a_call_with_countless_faults_is_refused_for_one(stack, path, body, status, cause):
    found, answer = get(stack.port, path, body)
    assert (found, cause in answer) == (status, True), answer


def connect(port, beginning):
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    connection.sendall(beginning)
    return connection


def test_unfinished_requests_take_no_callers_place_and_are_closed(stack):
    head = b"POST /v1/explain HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    live = b"GET /live HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with ExitStack() as opened:
        beginnings = [b"", head, head + b"\r\n{", live + head] * 150
        connections = [opened.enter_context(connect(stack.port, one)) for one in beginnings]
        assert get(stack.port, "/live")[0] == 200
        assert call(stack.port, "/v1/explain", {"text": "Where is Oslo?"})["label"] == "LOC"
        answers = [b"".join(iter(lambda one=one: one.recv(999), b"")) for one in connections]
    assert all(b"408 Request Timeout" in one for n, one in enumerate(answers) if n % 4 < 3)


async def test_a_full_gateway_is_still_live_and_lets_its_callers_wait(stack, tmp_path):
    await create_topics(Settings(kafka_bootstrap=stack.bootstrap, topic_prefix="full"))
    request = (
        b'POST /v1/explain?timeout=15 HTTP/1.1\r\nHost: localhost\r\nContent-Length: 12\r\n\r\n{"text":"a"}'
    )
    with gateway(stack, tmp_path, topic_prefix="full") as (port, _), ExitStack() as opened:
        callers = [opened.enter_context(connect(port, request)) for _ in range(500)]
        wait_for(lambda: get(port, "/v1/models")[0] == 503)
        assert get(port, "/live")[0] == 200
        assert {caller.recv(12) for caller in callers} == {b"HTTP/1.1 504"}


def test_messages_and_languages_are_decided_as_in_one_process(stack, mail_model, german_model, chinese_model):
    long = "<p>" + " ".join(f"I paid 😀 on day {n}." for n in range(900))[:19_990] + "</p>"
    asked = {mail_model: long, german_model: "Regnet es morgen?", chinese_model: "后天会下雪吗"}
    answers = call(
        stack.port, "/v1/explain", [{"text": text, "model": one.name} for one, text in asked.items()]
    )
    for (folder, text), answer in zip(
        asked.items(), map(likewise.Decision.model_validate, answers), strict=True
    ):
        assert_same_decision(answer, expected := likewise.load(folder).explain(text))
        assert answer.judged == expected.judged
    assert ids(stack.port, text="下雪") == [answers[2]["id"]]


def test_several_labels_are_found_corrected_and_exported(stack):
    texts = {"both": "cancel my card", "neither": "update my loan"}
    call(
        stack.port, "/v1/explain", [{"id": id, "text": text, "model": "orders"} for id, text in texts.items()]
    )
    assert all("both" in ids(stack.port, model="orders", label=label) for label in ("cancel", "card"))
    call(stack.port, "/v1/feedback", {"id": "both", "labels": ["card", "lost"]})
    call(stack.port, "/v1/feedback", {"id": "neither", "labels": []})
    assert {"both", "neither"} <= set(ids(stack.port, model="orders", corrected="true"))
    examples = read_examples(
        [row for row in corrections(stack.port, model="orders") if row.get("id") in texts], KEEP
    )
    assert [example.labels for example in examples] == [("card", "lost"), ()]
    call(stack.port, "/v1/explain", {"id": "single", "text": "Why?"})
    assert get(stack.port, "/v1/feedback", {"id": "single", "labels": []})[0] == 422
