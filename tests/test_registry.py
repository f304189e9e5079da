"""The registry's client against a small server, for credentials and faults that Apicurio cannot show."""

import base64
import io
import json

import fastavro
import pytest
from google.protobuf import descriptor_pb2, text_format

from likewise import LikewiseError
from likewise.core.errors import Refusal
from likewise.core.messages import Source
from likewise.core.settings import Settings
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Received
from likewise.pipeline.stage import Outage
from likewise_parser.registry import Registry
from tests.registry import FRAME, NOT_FOUND, STRING, small_registry


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("likewise_parser.registry.PAUSE_SECONDS", 0)
    with small_registry() as own:
        yield own


def registry(server, **settings):
    return Registry(
        Settings(**{f"schema_registry_{k}": v for k, v in ({"url": server.url} | settings).items()})
    )


@pytest.mark.parametrize(
    ("settings", "header"),
    [({"username": "a", "password": "b"}, "Basic YTpi"), ({"token": "t\n"}, "Bearer t")],
)
def test_credentials_are_sent_and_a_schema_is_fetched_once(server, settings, header):
    own = registry(server, **settings)
    assert [own.read(FRAME + body) for body in (b"\4hi", b"\2a")] == ["hi", "a"]
    assert [one["Authorization"] for one in server.asked] == [header]


@pytest.mark.parametrize(
    "answer", [(401, "{}"), (404, "{}"), (404, "Not found"), (200, "<html>"), (200, "{}")]
)
def test_a_wrong_set_up_rejects_no_record(server, answer):
    server.answer = answer
    with pytest.raises(LikewiseError, match="LIKEWISE_SCHEMA_REGISTRY"):
        registry(server).read(FRAME)


def test_tls_to_a_plain_port_and_half_a_login_are_named(server):
    for settings in (
        {"url": server.url.replace("http", "https")},
        {"username": "a"},
        {"url": "u:secret@host"},
    ):
        with pytest.raises(LikewiseError, match="LIKEWISE_SCHEMA_REGISTRY") as raised:
            registry(server, **settings).read(FRAME)
        assert "secret" not in str(raised.value)


def test_a_field_that_is_not_needed_cannot_fail_a_record(server):
    def schema(time):
        return {
            "type": "record",
            "name": "T",
            "fields": [{"name": "at", "type": time}, {"name": "text", "type": "string"}],
        }

    fastavro.schemaless_writer(body := io.BytesIO(), schema("long"), {"at": 2**63 - 1, "text": "hi"})
    server.answer = (
        200,
        json.dumps({"schema": json.dumps(schema({"type": "long", "logicalType": "timestamp-millis"}))}),
    )
    assert registry(server).read(FRAME + body.getvalue())["text"] == "hi"


def test_a_protobuf_schema_may_come_as_source(server):
    source = """syntax = "proto3"; package desk;
        import "google/protobuf/any.proto"; import "google/protobuf/wrappers.proto";
        message Ticket { google.protobuf.StringValue text = 1; google.protobuf.Any extra = 2; }"""
    server.answer = 200, json.dumps({"schemaType": "PROTOBUF", "schema": source})
    fields = registry(server).read(FRAME + b"\0" + b"\x0a\x04\x0a\x02hi" + b"\x12\x05\x0a\x03a/B")
    assert fields == {"text": "hi", "extra": {"type_url": "a/B"}}


def job(payload, topic="likewise.sentences", form=None):
    return Received("1", payload, Source(topic=topic, partition=0, offset=0, timestamp=None), form=form)


def test_only_protobuf_is_asked_for_in_its_serialised_form(server):
    file = """name: "a" syntax: "proto3" message_type { name: "Ticket"
        field { name: "text" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING } }"""
    serialised = base64.b64encode(
        text_format.Parse(file, descriptor_pb2.FileDescriptorProto()).SerializeToString()
    )

    def confluent(path, query):
        if path.endswith("/1"):
            return (500, json.dumps({"error_code": 500})) if "format" in query else (200, STRING)
        schema = serialised.decode() if query.get("format") == "serialized" else "not for protoc"
        return 200, json.dumps({"schemaType": "PROTOBUF", "schema": schema})

    server.answer, own = confluent, registry(server)
    assert [own.read(FRAME + b"\4hi"), own.read(b"\0\0\0\0\2\0\x0a\x02hi")] == ["hi", {"text": "hi"}]


def test_a_schema_is_looked_for_in_the_context_of_the_records_first_topic(server):
    def in_context(_, query):
        record = {"type": "record", "name": "T", "fields": [{"name": "text", "type": "string"}]}
        return (
            (200, json.dumps({"schema": json.dumps(record)}))
            if query["subject"] == "theirs-value"
            else NOT_FOUND
        )

    server.answer, intake = in_context, Intake(input_topic="theirs", schemas=registry(server))
    for one in (job(FRAME + b"\4hi", "theirs"), job(FRAME + b"\4hi", form="foreign")):
        assert intake.request_of(intake.identified(one)).text == "hi"
    with pytest.raises(Refusal, match="lacks the schema 1"):
        intake.request_of(job(FRAME + b"\4hi"))


@pytest.mark.parametrize(
    "answer", [(400, "{}"), (403, "{}"), (404, ""), (500, "{}"), (200, "<html>"), (200, "{}")]
)
@pytest.mark.parametrize("subject", [(200, "[1]"), (404, json.dumps({"error_code": 40401}))])
def test_a_fault_of_one_schema_in_a_sound_registry_is_that_records(server, answer, subject):
    server.answer = lambda path, _: subject if path.startswith("/subjects") else answer
    with pytest.raises(Refusal, match="schema 1 cannot be used"):
        registry(server).read(FRAME)


def test_an_id_that_no_registry_has_is_not_asked_for(server):
    with pytest.raises(Refusal, match="lacks the schema 4294967295"):
        registry(server).read(b"\0\xff\xff\xff\xffabc")
    assert not server.asked


@pytest.mark.parametrize(
    ("answer", "subject"),
    [((500, "{}"), (500, "{}")), ((500, '{"error_code": 50001}'), (200, "[1]")), ((503, ""), (200, "[1]"))],
)
def test_an_outage_rejects_no_record(server, answer, subject):
    server.answer, own = (
        (lambda path, _: subject if path.startswith("/subjects") else answer),
        registry(server),
    )
    with pytest.raises(Outage):
        own.read(FRAME + b"\4hi")
    server.answer = 200, STRING
    assert own.read(FRAME + b"\4hi") == "hi"


def test_a_union_of_references_and_a_default_of_the_wrong_type_are_read(server):
    def event(name):
        fields = [{"name": "text", "type": "string", "default": None}]
        return {"schema": json.dumps({"type": "record", "name": name, "namespace": "desk", "fields": fields})}

    names = ["Opened", "Closed"]
    references = [{"name": f"desk.{name}", "subject": name, "version": 1} for name in names]
    union = {"schema": json.dumps(["desk.Opened", {"type": "desk.Closed"}]), "references": references}
    server.answer = lambda path, _: (
        200,
        json.dumps(event(path.split("/")[2]) if "subjects" in path else union),
    )
    assert registry(server).read(FRAME + b"\2\4hi") == {"text": "hi"}


def test_protobuf_may_have_an_apostrophe_in_a_comment_and_fields_at_their_defaults(server):
    source = """syntax = "proto3";
        // The customer's request
        import "google/protobuf/timestamp.proto";
        message Ticket { int64 id = 1; string text = 2; string style = 3;
                         google.protobuf.Timestamp at = 4; }"""
    server.answer = 200, json.dumps({"schemaType": "PROTOBUF", "schema": source})
    intake = Intake(input_topic="theirs", schemas=registry(server))
    for topic in ("theirs", "likewise.sentences"):
        jobs = [intake.identified(job(FRAME + body, topic)) for body in (b"\0\x12\x02hi", b"\0\x08\x07")]
        assert [(one.id, intake.request_of(one).text) for one in jobs] == [("0", "hi"), ("7", "")]
