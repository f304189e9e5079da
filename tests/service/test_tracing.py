"""OpenTelemetry's variables. The spans themselves are tested on the stream."""

import os
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from likewise.streaming.service.handler import _tracing


@pytest.fixture(autouse=True)
def unset(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("variable", ["OTEL_EXPORTER_OTLP_PROTOCOL", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"])
def test_every_exporter_of_a_list_is_used_and_grpc_is_spoken(variable, monkeypatch, caplog):
    received = []

    class Collector(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, _):
            received.append(request.resource_spans[0].scope_spans[0].spans[0].name)
            return trace_service_pb2.ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Collector(), server)
    monkeypatch.setenv(
        "OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    )
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", "console, OTLP,zipkin")
    monkeypatch.setenv(variable, "grpc")
    monkeypatch.setattr(
        "likewise.streaming.service.tracing.ConsoleSpanExporter.export",
        lambda _, s: received.append(s[0].name),
    )
    server.start()
    tracing = _tracing("parser")
    tracing._tracer.start_span("one").end()
    tracing._provider.shutdown()
    server.stop(None).wait()
    assert (received, "zipkin" in caplog.text) == (["one", "one"], True)


@pytest.mark.parametrize("exporter", ["", "none"])
def test_tracing_is_off_unless_it_is_asked_for(exporter, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_EXPORTER", exporter)
    assert _tracing("parser") is None
