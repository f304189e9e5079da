"""The registry's client against a small server, for credentials and faults that Apicurio cannot show."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fastavro
import pytest

from likewise import LikewiseError
from likewise.core.settings import Settings
from likewise.kafka.registry import Registry

FRAME = b"\0\0\0\0\1"
STRING = json.dumps({"schema": '"string"'})


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            own.asked.append(self.headers)
            self.send_response(own.answer[0])
            self.end_headers()
            self.wfile.write(own.answer[1].encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        threading.Thread(target=own.serve_forever, args=[0.01]).start()
        own.asked, own.answer, own.url = [], (200, STRING), f"http://127.0.0.1:{own.server_port}"
        yield own
        own.shutdown()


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
        registry(server).fetch(FRAME)


def test_tls_to_a_plain_port_and_half_a_login_are_named(server):
    for settings in (
        {"url": server.url.replace("http", "https")},
        {"username": "a"},
        {"url": "u:secret@host"},
    ):
        with pytest.raises(LikewiseError, match="LIKEWISE_SCHEMA_REGISTRY") as raised:
            registry(server, **settings).fetch(FRAME)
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
