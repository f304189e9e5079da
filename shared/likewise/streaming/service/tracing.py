"""An OpenTelemetry span for each record and stage. No span holds a text, a key or a request's id."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from aiokafka import ConsumerRecord
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from likewise.core.messages import Rejection
from likewise.streaming.service.records import Answer

log = logging.getLogger(__name__)

PROPAGATOR = TraceContextTextMapPropagator()
HTTP = "http/protobuf"


class Tracing:
    def __init__(self, stage: str, exporters: Iterable[str]) -> None:
        resource = Resource.create({"service.name": f"likewise-{stage}"}).merge(
            OTELResourceDetector().detect()
        )
        self._provider, self._stage = TracerProvider(resource=resource), stage
        for exporter in filter(None, map(_exporter, exporters)):
            self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("likewise")

    @contextmanager
    def spans(
        self, records: Sequence[ConsumerRecord], answers: Sequence[Answer], start: int
    ) -> Iterator[list[Answer]]:
        """The answers with their spans as `traceparent`. A span runs from `start` to the delivery."""
        spans = [self._start(record, answer, start) for record, answer in zip(records, answers, strict=True)]
        yield list(map(_under, spans, answers))
        for span in spans:
            span.end()

    def _start(self, record: ConsumerRecord, answer: Answer, start: int) -> Span:
        given = {
            name: value.decode("latin-1")
            for name, value in answer.headers
            if value and name in PROPAGATOR.fields
        }
        attributes = {
            "messaging.system": "kafka",
            "messaging.destination.name": record.topic,
            "messaging.destination.partition.id": str(record.partition),
            "messaging.kafka.offset": record.offset,
        }
        name, parent = f"likewise {self._stage}", PROPAGATOR.extract(given)
        span = self._tracer.start_span(name, parent, SpanKind.CONSUMER, attributes, start_time=start)
        if isinstance(outcome := answer.outcome, Rejection):
            span.set_status(StatusCode.ERROR, outcome.code)
        else:
            span.set_attributes({"likewise.model": outcome.model.name, "likewise.version": outcome.model.id})
        return span

    def flush(self) -> None:
        self._provider.force_flush(1_000)


def _exporter(name: str) -> SpanExporter | None:
    if name == "console":
        return ConsoleSpanExporter()
    if name != "otlp":
        log.warning("Likewise exports traces only by OTLP or to the console, and not to %r.", name)
        return None
    protocols = (os.environ.get(f"OTEL_EXPORTER_OTLP_{part}PROTOCOL") for part in ("TRACES_", ""))
    protocol = next(filter(None, protocols), HTTP).strip().lower()
    if protocol == "grpc":
        from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as OverGrpc

        return OverGrpc()
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as OverHttp

    if protocol != HTTP:
        log.warning("Traces are sent as %s, since Likewise does not speak %r.", HTTP, protocol)
    return OverHttp()


def _under(span: Span, answer: Answer) -> Answer:
    PROPAGATOR.inject(own := dict[str, str](), set_span_in_context(span))
    kept = [header for header in answer.headers if header[0] not in own]
    return replace(answer, headers=[*kept, *((name, value.encode()) for name, value in own.items())])
