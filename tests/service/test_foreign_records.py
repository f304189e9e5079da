"""What the parser service passes on of another system's record, and how it follows a reference."""

import json

import pytest
from aiokafka import ConsumerRecord
from aiokafka.errors import KafkaConnectionError, TopicAuthorizationFailedError

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.settings import Settings
from likewise.model.catalogue import Catalogue
from likewise.model.folder import STARTER, Model
from likewise.pipeline.intake import Intake
from likewise.pipeline.parser import ParserStage
from likewise.pipeline.stage import Outage
from likewise.streaming.kafka.headers import (
    FIRST_SOURCE,
    REFERENCE,
    REQUEST,
    ROUTED,
    resent_from,
    source_header,
)
from likewise.streaming.kafka.originals import Originals, source_of
from likewise.streaming.service.records import answer, read_jobs
from likewise_parser.references import References

SETTINGS = Settings(input_topic="theirs", text_fields="subject", id_field="number")
TICKET = b'{"number": 7, "subject": "Where is Oslo?", "iban": "SECRET"}'
EXTRACT = {"text": "Where is Oslo?", "id": "7"}


@pytest.fixture(scope="module")
def parser():
    return ParserStage(Catalogue([Model(STARTER)]), Settings(), Intake.of(SETTINGS))


def record(value, topic="theirs", offset=0, key=None, headers=()):
    return ConsumerRecord(topic, 0, offset, 1_500, 0, key, value, None, 0, 0, headers)


def reference(original):
    return record(REFERENCE, "likewise.sentences", 9, headers=[source_header(source_of(original))])


def holding(monkeypatch, *records):
    async def fetch(_, source):
        return next((one for one in records if source_of(one) == source), None)

    monkeypatch.setattr(Originals, "fetch", fetch)


async def answered(parser, one, refusal=None):
    records, refusals = await References(SETTINGS).resolve([one])
    (found,) = answer(parser, records, read_jobs(parser, records, refusals), refusal)
    assert b"SECRET" not in found.value
    return found


async def test_a_rejection_holds_only_the_named_fields_whatever_its_cause(parser):
    too_large = (await answered(parser, record(TICKET))).smaller()
    crashed = await answered(parser, record(TICKET), Refusal("crashed", ""))
    long_key = await answered(parser, record(TICKET, key=bytes(70_000)))
    found = too_large, crashed, long_key
    assert [one.outcome.code for one in found] == ["result_too_large", "crashed", "request_too_large"]
    for one in found:
        assert (json.loads(one.outcome.payload), one.headers) == (EXTRACT, [REQUEST])


@pytest.mark.parametrize("method", ["_text", "request_of"])
async def test_an_exception_leaks_nothing(parser, method, monkeypatch, caplog):
    def fail(*_):
        raise ValueError(TICKET)

    monkeypatch.setattr(Intake, method, fail)
    assert (await answered(parser, record(TICKET))).outcome.code == "internal_error"
    assert "SECRET" not in caplog.text


async def test_a_record_that_can_be_decoded_only_at_the_second_try_leaks_nothing(parser, monkeypatch):
    tries, decoded = [Refusal("unknown_schema", "")], Intake._decoded

    def flaky(*arguments):
        if tries:
            raise tries.pop()
        return decoded(*arguments)

    monkeypatch.setattr(Intake, "_decoded", flaky)
    assert (await answered(parser, record(TICKET))).outcome.code == "unknown_schema"


async def test_an_input_topic_cannot_use_likewises_headers(parser, monkeypatch):
    claims = [REQUEST, (ROUTED, b"teams.a"), source_header(source_of(record(b"", offset=5)))]
    holding(monkeypatch, original := record(b"Hi,SECRET", headers=claims))
    rejected = await answered(parser, original)
    assert (rejected.outcome.code, rejected.headers) == ("invalid_json", [])
    assert (await answered(parser, reference(original))).outcome.code == "invalid_json"


async def test_a_reference_is_answered_as_its_original_and_names_it(parser, monkeypatch):
    holding(monkeypatch, original := record(TICKET))
    found = await answered(parser, reference(original))
    assert (json.loads(found.outcome.payload), found.outcome.source.id) == (EXTRACT, "likewise.sentences:0:9")


async def test_the_first_source_is_known_after_the_parser(parser, monkeypatch):
    holding(monkeypatch, original := record(TICKET, offset=3))
    for request in (original, reference(original)):
        found = await answered(parser, request)
        parsed = record(found.value, "likewise.parsed", headers=found.headers)
        assert (resent_from(parsed) or found.outcome.source).id == "theirs:0:3"


@pytest.mark.parametrize(("topic", "code"), [("theirs", "original_gone"), ("payroll", "invalid_reference")])
async def test_a_reference_that_leads_nowhere_is_rejected(parser, topic, code, monkeypatch):
    holding(monkeypatch, record(TICKET, "payroll"))
    rejection = (await answered(parser, reference(record(TICKET, topic)))).outcome
    assert (rejection.code, rejection.payload) == (code, None)


@pytest.mark.parametrize(
    ("error", "is_outage"), [(KafkaConnectionError(), True), (TopicAuthorizationFailedError("theirs"), False)]
)
async def test_neither_an_outage_nor_a_denial_rejects_a_reference(parser, monkeypatch, error, is_outage):
    async def fetch(*_):
        raise error

    monkeypatch.setattr(Originals, "fetch", fetch)
    with pytest.raises(LikewiseError) as raised:
        await answered(parser, reference(record(TICKET)))
    assert isinstance(raised.value, Outage) == is_outage


@pytest.mark.parametrize("value", [None, b"", b"\xff", b"{}", b"[" * 9_000])
def test_a_damaged_header_names_no_source(value):
    assert resent_from(record(b"", headers=[(FIRST_SOURCE, value)])) is None
