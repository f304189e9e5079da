"""The page on a company's Kafka, command by command, and what it promises of that stack."""

import asyncio
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiokafka import AIOKafkaProducer
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from playwright.sync_api import expect

import likewise
from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.model.folder import DENSE_STARTER, STARTER, Model
from likewise.model.store import Store
from likewise_parser.registry import Registry
from tests.streaming.load import load
from tests.streaming.registry import apicurio
from tests.streaming.stack import PORTS, Stack, eventually, get, metric, wait_for
from tests.streaming.test_console import browser, page  # noqa: F401
from tests.streaming.test_gateway import call
from tests.support import ROOT, spawn

pytestmark = [pytest.mark.broker, pytest.mark.xdist_group("company")]
COLLECTOR, TOPIC = next(PORTS), "support.tickets"

PROTO_FILES = (
    """name: "who.proto" package: "crm" syntax: "proto3"
    message_type { name: "Who" field { name: "name" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING } }""",
    """name: "desk.proto" package: "desk" syntax: "proto3"
    dependency: "who.proto" dependency: "google/protobuf/timestamp.proto"
    message_type { name: "Other" }
    message_type { name: "Event" nested_type { name: "Ticket"
        field { name: "ticket_id" number: 1 label: LABEL_OPTIONAL type: TYPE_INT64 }
        field { name: "subject" number: 2 label: LABEL_OPTIONAL type: TYPE_STRING }
        field { name: "who" number: 3 label: LABEL_OPTIONAL type: TYPE_MESSAGE type_name: ".crm.Who" }
        field { name: "at" number: 4 label: LABEL_OPTIONAL type: TYPE_MESSAGE
                type_name: ".google.protobuf.Timestamp" } } }""",
)


@pytest.fixture(scope="module")
def company(broker, tmp_path_factory):
    folder, printed = tmp_path_factory.mktemp("company"), []
    (folder / "examples").symlink_to(ROOT / "examples")
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    blocks = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/guide/kafka.md").read_text(encoding="utf-8"), re.DOTALL
    )
    with ExitStack() as running:
        registry, url = running.enter_context(apicurio())
        for command in "".join(blocks).replace("http://127.0.0.1:8081", url).splitlines():
            if command.startswith("export"):
                env |= dict(pair.split("=", 1) for pair in shlex.split(command)[1:])
            elif command.startswith("likewise up"):  # on ports of its own, and with tracing
                (stack := Stack(folder / "state", folder / "store")).settings = env | {
                    "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{COLLECTOR}",
                    "OTEL_TRACES_SAMPLER": "parentbased_always_off",
                    "OTEL_BSP_SCHEDULE_DELAY": "200",
                }
                running.enter_context(stack)
                env |= {
                    "LIKEWISE_KAFKA_BOOTSTRAP": stack.bootstrap,
                    "LIKEWISE_AUDIT_DB": str(folder / "state/audit.sqlite3"),
                }
            else:
                options = {"cwd": folder, "env": os.environ | env, "text": True}
                printed.append(subprocess.check_output(command, shell=True, **options))
                if "send_avro" in command:
                    sent = 16 * sum(text == "" for text in printed)
                    wait_for(lambda sent=sent: call(stack.port, "/v1/count")["count"] == sent)
                    wait_for(lambda sent=sent: call(stack.port, "/v1/shadow")["judged"] == sent - 16)
        yield SimpleNamespace(
            stack=stack, store=Store(folder / "store"), registry=registry, url=url, printed=printed
        )


@pytest.fixture
def stack(company):
    company.stack.wait_until_ready()
    return company.stack


async def routed(stack):
    """By topic, the sources of the decisions."""
    topics = ["finance.inbox", *(f"teams.{name}" for name in ("review", "account", "delivery", "returns"))]
    return {
        (record.topic, json.dumps(json.loads(record.value)["source"]))
        for record in await stack.records(*topics)
    }


def route_of(decision):
    own = {"billing": "finance.inbox"}.get(decision["label"], f"teams.{decision['label']}")
    return "teams.review" if decision["abstained"] else own, json.dumps(decision["source"])


async def results(stack, *values, **options):
    async with AIOKafkaProducer(bootstrap_servers=stack.bootstrap) as producer:
        sent = [await producer.send_and_wait(TOPIC, value, **options) for value in values]
    paths = [f"/v1/decisions/{TOPIC}:{one.partition}:{one.offset}" for one in sent]
    await asyncio.to_thread(wait_for, lambda: all(get(stack.port, path)[0] == 200 for path in paths))
    return [call(stack.port, path) for path in paths]


def serialised(serialiser, value, subject):
    return serialiser(value, SerializationContext(subject, MessageField.VALUE))


def avro(company, *more, **fields):
    schema = json.loads((ROOT / "examples/ticket.avsc").read_text())
    schema["fields"] += [{"name": name, "type": "int", "default": 0} for name in more]
    return serialised(
        AvroSerializer(SchemaRegistryClient({"url": company.url}), json.dumps(schema)), fields, TOPIC
    )


async def test_the_pages_commands_do_what_it_says(company, stack):
    assert re.search(r"The two agree on \d+ of 16 texts", company.printed[-2])
    assert (company.store.entry("tickets").shadow, company.store.current("tickets").network == "sparse") == (
        None,
        False,
    )
    company.store.rollback("tickets")
    decisions = [json.loads(record.value) for record in await stack.records("likewise.explanations")]
    assert (len({one["model"]["id"] for one in decisions}), decisions[0]["id"][:2]) == (1, "T-")
    assert await routed(stack) == set(map(route_of, decisions))
    (first, *_) = await stack.records("finance.inbox")
    assert (
        dict(first.headers).items() >= {"likewise-label": b"billing", "likewise-abstained": b"false"}.items()
    )


async def test_every_format_is_read_and_a_fault_is_named(company, stack):
    client, pool = SchemaRegistryClient({"url": company.url}), descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for file in PROTO_FILES:
        pool.Add(text_format.Parse(file, descriptor_pb2.FileDescriptorProto()))
    ticket = message_factory.GetMessageClass(pool.FindMessageTypeByName("desk.Event.Ticket"))
    schema = json.dumps(
        {"$schema": "http://json-schema.org/draft-07/schema#", "title": "T", "type": "object"}
    )
    evolved = avro(company, "priority", ticket_id="a", subject="Lost", body="Where is my parcel?")
    found = await results(
        stack,
        evolved,
        serialised(
            ProtobufSerializer(ticket, client), ticket(ticket_id=7, subject="Grüße", who={"name": "A"}), "p"
        ),
        serialised(JSONSerializer(schema, client), {"ticket_id": "j", "body": "Refund me"}, "j"),
        evolved[:-9],
        b"\0\0\0\x27\x0fabc",
        b"\0\xff\xff\xff\xffabc",
    )
    assert [(one["id"], one["text"]) for one in found[:3]] == [
        ("a", "Lost\nWhere is my parcel?"),
        ("7", "Grüße"),
        ("j", "Refund me"),
    ]
    assert [one["code"] for one in found[3:]] == ["damaged_record", "unknown_schema", "unknown_schema"]
    assert [one["payload"] for one in found[3:]] == [None] * 3
    assert (str(evolved[4]) in found[3]["message"], "9999" in found[4]["message"]) == (True, True)
    with pytest.raises(LikewiseError, match="Check LIKEWISE_SCHEMA_REGISTRY_URL"):
        Registry(Settings(schema_registry_url=company.url.replace("v7", "wrong"))).read(evolved)


async def test_a_registry_that_is_away_is_waited_for(company, stack):
    value = avro(company, "priority", "age", ticket_id="late", subject="Where is my parcel?")
    company.registry.send_signal(signal.SIGSTOP)
    try:
        waiting = asyncio.create_task(results(stack, value))
        await asyncio.to_thread(wait_for, lambda: "Waiting for the Schema Registry" in stack.log("parser"))
    finally:
        company.registry.send_signal(signal.SIGCONT)
    assert [one["id"] for one in await waiting] == ["late"]


async def test_each_stage_adds_a_span_without_the_text(company, stack):
    bodies, trace, parent = [], "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"

    async def collect(request):
        bodies.append(await request.read())
        return web.Response()

    async def spans():
        exports = (
            one for body in bodies for one in ExportTraceServiceRequest.FromString(body).resource_spans
        )
        found = {span.name: span for one in exports for scope in one.scope_spans for span in scope.spans}
        return len(found) == 4 and found

    (app := web.Application()).router.add_post("/v1/traces", collect)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", COLLECTOR).start()
    value = avro(company, ticket_id="Quillid", subject="Where is Quillfeather?")
    await results(
        stack, value, key=b"Quillkey", headers=[("traceparent", f"00-{trace}-{parent}-01".encode())]
    )
    found = await eventually(spans)
    await runner.cleanup()
    for stage in ("parser", "kernel", "inference", "explainer"):
        span = found[f"likewise {stage}"]
        assert (span.trace_id.hex(), span.parent_span_id.hex()) == (trace, parent)
        parent = span.span_id.hex()
    assert b"Quill" not in b"".join(bodies)


async def test_a_refused_copy_is_sent_again_and_its_request_keeps_its_decision(company, stack):
    admin, before = AdminClient({"bootstrap.servers": stack.bootstrap}), await routed(stack)

    def limit(topic, size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", topic, incremental_configs=[entry])
        admin.incremental_alter_configs([resource])[resource].result(60)
        wait_for(
            lambda: admin.describe_configs([resource])[resource].result(60)[entry.name].value == str(size)
        )

    def rejected(*options):
        done = spawn("rejected", "--code", "route_refused", *options, "--bootstrap", stack.bootstrap)
        return done.stdout

    # A follow-up follows no route.
    request = {"text": "I was charged twice", "id": "twice"}
    topic, _ = route_of(call(stack.port, "/v1/explain", request | {"meta": {"asked_again": "t:0:0"}}))
    limit(topic, 100)
    port = stack.health_port("explainer")
    async with likewise.Client(stack.bootstrap) as client:
        decision = await client.explain(request)
        await asyncio.to_thread(wait_for, lambda: metric(port, "likewise_refused_copies_total", topic=topic))
        assert topic in rejected()
        limit(topic, 1_000_000)
        rejected("--resend")

    async def arrived():
        return await routed(stack) - before

    assert [own for own, _ in await eventually(arrived)] == [topic]
    assert call(stack.port, f"/v1/decisions/{decision.source.id}")["label"] == decision.label


async def test_routes_survive_kill_9_and_a_frozen_shadow_holds_up_nothing(company, stack):
    company.store.add(Model(STARTER), "tickets")
    company.store.shadow("tickets", None, 0.5)
    (shadow := stack.child("likewise_shadow")).suspend()
    texts = ["I was charged twice", "Where is my parcel?", "I cannot log in", "zxqv blorp"]
    async with load(stack, 50, texts) as traffic:
        for _ in range(2):
            stack.child("likewise_explainer").kill()
            await traffic.flowing()
    shadow.kill()

    async def all_routed():
        return await routed(stack) >= set(map(route_of, traffic.decisions))

    await eventually(all_routed)
    assert {one["model"]["id"] for one in traffic.decisions} == {company.store.current("tickets").ref.id}
    wait_for(lambda: call(stack.port, "/v1/shadow")["judged"] > 0.35 * len(traffic.decisions))
    assert call(stack.port, "/v1/shadow")["judged"] < 0.65 * len(traffic.decisions)


def test_the_console_compares_and_a_request_names_a_version(company, stack, page):  # noqa: F811
    company.store.add(dense := Model(DENSE_STARTER), "tickets")
    version = company.store.shadow("tickets", dense.ref.id, 1).version
    assert call(stack.port, "/v1/explain", {"text": "Where is Oslo?", "model": version})["label"] == "LOC"
    live = call(stack.port, "/v1/explain", {"text": "Where is my sofa?"})
    call(stack.port, "/v1/feedback", {"id": live["id"], "label": "LOC"})
    wait_for(lambda: call(stack.port, "/v1/shadow")["corrected"])
    call(stack.port, "/v1/explain", {"text": "Why is it late?" + " It is" * 2_000})
    wait_for(lambda: call(stack.port, "/v1/shadow")["rejected"])
    page.goto("/#/overview")
    page.get_by_role("link", name="Compare the two").click()
    expect(page.locator(".tiles b")).to_have_text(["0", "2", "1"])
    expect(page.locator("p.corrected a")).to_have_text(["1", "0", "1"])
    expect(page.locator("section", has_text="Why is it late?")).to_contain_text("rejected: text too long")
    expect(page.locator("section", has_text="Where is my sofa?")).to_contain_text("LOCATION")


def test_a_taught_label_gets_its_topic(company, stack):
    likewise.teach([("Do you sell gift cards?", "../Gifts & Co")], "tickets", store=company.store.folder)
    assert call(stack.port, "/v1/explain", {"text": "Do you sell gift cards?"})["label"] == "../Gifts & Co"
    admin = AdminClient({"bootstrap.servers": stack.bootstrap})
    wait_for(
        lambda: any(
            re.fullmatch(r"teams\.Gifts-Co-\w{8}", name) for name in admin.list_topics(timeout=30).topics
        )
    )
