"""The gateway's API, on the real stack."""

import asyncio
import base64
import csv
import http.client
import io
import json
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlencode

import pytest
from aiokafka import AIOKafkaProducer

from likewise.settings import Settings
from likewise.streaming.topics import create_topics
from tests.streaming.stack import PORTS, administering, get, service, wait_for
from tests.support import ROOT, questions

pytestmark = pytest.mark.broker
TOKEN = "a-token-that-is-long-enough"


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
    assert [node["relation"] for node in who["explanation"]["supporting"][0]["tree"]].count("root") >= 1
    assert call(port, "/v1/decisions/g/1").items() >= (where | {"key": "customer 7"}).items()

    source = "{topic}:{partition}:{offset}".format(**where["source"])
    call(port, "/v1/explain", {"id": source, "text": "Whose source is my id?"})
    assert call(port, f"/v1/decisions/{source}")["id"] == "g/1"

    cited = where["explanation"]["supporting"][0]["landmark"]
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
        ("/v1/explain", "x" * 600_000, {}, 413),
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
    rejection = json.loads((ROOT / "tests/fixtures/format-1/rejection.json").read_bytes())
    for offsets in (range(3), range(3, 9)):
        await create_topics(settings)
        async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
            for offset in offsets:
                rejection["source"]["offset"] = offset
                await producer.send_and_wait("anew.rejected", json.dumps(rejection).encode())
        with gateway(stack, tmp_path, topic_prefix="anew") as (port, _):
            wait_for(lambda count=offsets.stop: len(ids(port)) == count)
        async with administering(stack) as admin:
            await admin.delete_topics(["anew.rejected"])
            while "anew.rejected" in await admin.list_topics():
                await asyncio.sleep(0.1)
