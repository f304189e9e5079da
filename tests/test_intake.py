"""Somebody else's records, and over-long texts."""

import json

import pytest

from likewise.errors import Refusal
from likewise.messages import MAX_CHARACTERS, Source
from likewise.stages.intake import Intake
from likewise.stages.jobs import Received
from likewise.syntax.parser import load_parser

INTAKE = Intake(input_topic="theirs", text_fields=("subject", "mail.body"), id_field="number")


def read(record, topic="theirs", foreign=False):
    payload = record if isinstance(record, bytes) else json.dumps(record).encode()
    return INTAKE.request_of(
        Received("", payload, Source(topic=topic, partition=0, offset=0, timestamp=None), foreign=foreign)
    )


def test_only_the_named_fields_of_a_foreign_record_count():
    record = {
        "subject": "Hi",
        "mail": {"body": "Help"},
        "number": 7,
        "model": "X-200",
        "photo": "x" * 100_000,
    }
    assert read(record).model_dump(exclude_none=True) == {"text": "Hi\nHelp", "id": "7"}
    assert read(record | {"text": "sent from my phone"}, "ours", foreign=True) == read(record)  # sent again
    assert read(record | {"number": {"$oid": "a"}}).id is None
    assert (read({"subject": None, "mail": {"body": "Help"}}).text, read(b"plain").text) == ("Help", "plain")
    assert read({"text": "Why?", "model": "m"}, "ours").model == "m"
    with pytest.raises(Refusal, match=r"subject or mail\.body"):
        read({"subject": 5})


@pytest.mark.parametrize(
    "text", ["word " * 3_000, "a " * 1_200, "q" * 9_000, "a,b;" * 2_000, "Hi " + "é" * 6_000], ids=len
)
def test_the_beginning_of_a_long_text_is_within_the_limits(text):
    beginning = load_parser().beginning(text)
    assert text.startswith(beginning)
    assert 900 < len(beginning) <= MAX_CHARACTERS
    assert not isinstance(load_parser().parse([(beginning, None)])[0], Refusal)
    assert load_parser().beginning(beginning) == beginning
