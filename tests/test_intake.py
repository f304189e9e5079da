"""Somebody else's records, and over-long texts."""

import json
from types import SimpleNamespace

import pytest

import likewise
from likewise.core.errors import LikewiseError, Refusal
from likewise.core.messages import MAX_CHARACTERS, Rejection, Source
from likewise.core.payloads import is_request
from likewise.core.settings import Settings
from likewise.pipeline.intake import Intake
from likewise.pipeline.jobs import Received
from likewise.text.encoder import Encoder
from likewise.text.pieces import MOST_PIECES
from tests.support import ENGLISH, NOT_OBJECTS, questions

INTAKE = Intake(input_topic="theirs", text_fields=("subject", "mail.body"), id_field="number")


def read(record, topic="theirs", form=None, intake=INTAKE):
    """The request, or the rejection of a foreign record."""
    payload = record if isinstance(record, bytes) else json.dumps(record).encode()
    source = Source(topic=topic, partition=0, offset=0, timestamp=None)
    job = intake.identified(Received("", payload, source, form=form))
    return job if isinstance(job, Rejection) else intake.request_of(job)


def test_only_the_named_fields_of_a_foreign_record_count():
    record = {
        "subject": "Hi",
        "mail": {"body": "Help"},
        "number": 7,
        "model": "X-200",
        "photo": "x" * 300_000,
    }
    assert read(record).model_dump(exclude_none=True) == {"text": "Hi\nHelp", "id": "7"}
    assert read(record | {"text": "sent from my phone"}, "ours", "foreign") == read(record)  # sent again
    assert read(record | {"number": {"$oid": "a"}}).id is None
    assert read({"subject": None, "mail": {"body": "Help"}}).text == "Help"
    assert read({"text": "Why?", "model": "m"}, "ours").model == "m"
    assert read(b"[urgent] Why?", "ours").text == "[urgent] Why?"


@pytest.mark.parametrize("fields", [{}, {"subject": 5}, {"subject": {"iban": "SECRET"}}, {"text": "SECRET"}])
def test_a_record_without_the_named_text_is_rejected_by_its_id(fields):
    rejection = read(fields | {"number": 7, "iban": "SECRET"})
    assert (rejection.id, rejection.code, rejection.payload) == ("7", "invalid_request", None)
    assert "subject or mail.body" in rejection.message


FRAME = b"\0\0\0\0\x07"
TICKET = {"subject": "Hi", "iban": "SECRET"}


@pytest.mark.parametrize("frame", [FRAME, b"\0\0\x01\x86\xa1"])
def test_framed_json_is_read_as_json(frame, starter):
    assert read(frame + json.dumps(TICKET | {"number": 7}).encode()) == read(TICKET | {"number": 7})
    assert starter.explain(frame + b'{"text": "Where is Oslo?"}', style="basic").text == "Where is Oslo?"
    assert starter.explain(frame + b'{"text": "Where is').code == "invalid_json"


@pytest.mark.parametrize(
    "body", [b"\x1cWhere is Oslo?", b"\0\n\x0eWhere is Oslo?", b"\x80\x01x", b"{\x02a", b""]
)
def test_other_framed_values_are_rejected_by_name(body, starter):
    rejection = starter.explain(FRAME + body)
    assert (rejection.code, "schema 7" in rejection.message) == ("avro_or_protobuf", True)


@pytest.mark.parametrize("settings", [{}, {"text_fields": "subject"}, {"input_format": "json"}], ids=str)
@pytest.mark.parametrize(("record", "code"), NOT_OBJECTS)
def test_an_input_topic_is_json(record, code, settings):
    rejection = read(record, intake=Intake.of(Settings(input_topic="theirs", **settings)))
    assert (rejection.code, rejection.payload) == (code, None)
    assert "SECRET" not in rejection.model_dump_json()


@pytest.mark.parametrize("text", ["[urgent] The subject is <this> [5]", "{name}, hello", "Subject: help"])
def test_an_input_topic_is_plain_text_if_the_operator_says_so(text):
    intake = Intake.of(Settings(input_topic="theirs", input_format="text"))
    assert read(text.encode(), intake=intake).text == text
    assert read({"text": text}, "ours", intake=intake).text == text
    assert "LIKEWISE_INPUT_FORMAT=text" in read(text.encode()).message


def test_a_registrys_string_is_a_text_only_if_the_operator_says_so():
    schemas = SimpleNamespace(read=lambda *_: "Hi,SECRET")
    assert read(FRAME, intake=Intake(input_topic="theirs", schemas=schemas)).code == "invalid_request"
    assert read(FRAME, intake=Intake("text", "theirs", schemas=schemas)).text == "Hi,SECRET"


def test_plain_text_has_no_fields_to_name():
    with pytest.raises(LikewiseError, match="Keep one"):
        Intake.of(Settings(text_fields="subject", input_format="text"))


def test_without_an_input_topic_the_named_fields_apply_to_likewises_own():
    intake = Intake.of(Settings(text_fields="subject"))
    record = TICKET | {"text": "SECRET", "meta": {"iban": "SECRET"}}
    assert read(record, "ours", intake=intake).model_dump(exclude_none=True) == {"text": "Hi"}
    assert read(record | {"subject": None}, "ours", intake=intake).payload is None
    assert read({"text": "Why?", "about": "LOC"}, "ours", "request", intake).about == "LOC"


def test_naming_the_default_field_changes_nothing():
    settings = {"input_format": "text"}
    assert Intake.of(Settings(text_fields="text", **settings)) == Intake.of(Settings(**settings))


def test_the_client_vouches_only_for_what_is_wholly_a_request():
    assert all(map(is_request, [b"Why?", b'{"text": "Why?", "about": "LOC"}']))
    assert not any(map(is_request, [b'{"id": 1}', b'{"text": "Why?", "iban": 1}', b'{"text": ', FRAME]))


def test_countless_bad_numbers_in_meta_are_refused_at_the_first():
    with pytest.raises(Refusal, match="numbers in meta must be finite"):
        read(b'{"text": "a", "meta": {"%s": [%s0]}}' % (b"k" * 32_000, b"1e999," * 5_500), "ours")


@pytest.mark.parametrize("vectors", ["contextual", "static"])
def test_the_encoder_reads_a_bounded_part_of_any_text_and_says_so(vectors, starter, paper_model, monkeypatch):
    classifier = starter if vectors == "contextual" else likewise.load(paper_model)
    pieces, run = [], Encoder._run
    monkeypatch.setattr(
        Encoder, "_run", lambda self, windows: pieces.extend(map(len, windows)) or run(self, windows)
    )
    korean = " ".join(chr(0xAC00 + 28 * n) + "한국말" * 10 for n in range(147)) + " Where is Oslo?"
    decision = classifier.explain(korean)
    assert (decision.text, decision.truncated) == (korean, True)
    assert MOST_PIECES / 2 < sum(pieces) < 1.5 * MOST_PIECES
    assert not classifier.explain(" ".join(text for text, _ in questions(90))).truncated


def test_every_word_of_a_cut_text_keeps_a_vector():
    (parse,) = ENGLISH.parser.parse([(" ".join(["한국말" * 11] * 140) + " Where is Oslo?", None)])
    (instance,) = ENGLISH.encode([parse], ["contextual"])
    assert instance.cut
    assert instance.vectors["contextual"].any(axis=1).all()


@pytest.mark.parametrize(
    "text", ["word " * 3_000, "a " * 1_200, "q" * 9_000, "a,b;" * 2_000, "Hi " + "é" * 6_000], ids=len
)
def test_the_beginning_of_a_long_text_is_within_the_limits(text):
    beginning = ENGLISH.parser.beginning(text)
    assert text.startswith(beginning)
    assert 900 < len(beginning) <= MAX_CHARACTERS
    assert not isinstance(ENGLISH.parser.parse([(beginning, None)])[0], Refusal)
    assert ENGLISH.parser.beginning(beginning) == beginning
