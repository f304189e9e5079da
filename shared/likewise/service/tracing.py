"""An OpenTelemetry span for each record and stage. No span holds a text, a key or a request's id."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from aiokafka import ConsumerRecord
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from likewise.core.messages import Rejection
from likewise.service.records import Answer

PROPAGATOR = TraceContextTextMapPropagator()


class Tracing:
    def __init__(self, stage: str) -> None:
        resource = Resource.create({"service.name": f"likewise-{stage}"}).merge(
            OTELResourceDetector().detect()
        )
        self._provider, self._stage = TracerProvider(resource=resource), stage
        to_console = os.environ.get("OTEL_TRACES_EXPORTER") == "console"
        self._provider.add_span_processor(
            BatchSpanProcessor(ConsoleSpanExporter() if to_console else OTLPSpanExporter())
        )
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


def _under(span: Span, answer: Answer) -> Answer:
    PROPAGATOR.inject(own := dict[str, str](), set_span_in_context(span))
    kept = [header for header in answer.headers if header[0] not in own]
    return replace(answer, headers=[*kept, *((name, value.encode()) for name, value in own.items())])
