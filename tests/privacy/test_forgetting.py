"""Forgetting erases what is the person's, for good, and no more."""

import json
import logging
from datetime import UTC, datetime, timedelta

import pytest
from aiokafka import ConsumerRecord
from fastapi import HTTPException

import likewise
from likewise.audit.search import Filter
from likewise.audit.trail import Trail
from likewise.core.files import draft_folder
from likewise.core.messages import FORGOTTEN, Source
from likewise.core.settings import Settings, read_settings
from likewise.model.catalogue import Catalogue
from likewise.pipeline.intake import Intake
from likewise.pipeline.parser import ParserStage
from likewise.privacy.forgetting.subject import Subject
from likewise.privacy.forgetting.survey import survey
from likewise.privacy.phrases import Phrase, Words
from likewise.streaming.kafka.headers import source_header
from likewise.streaming.service.records import answer, read_jobs
from likewise_gateway.corrections import waiting
from likewise_teacher.teacher import Teacher
from tests.privacy.conftest import ROWS
from tests.privacy.desk import change, correct, decide, forget, give, send, sent_texts, texts_in
from tests.privacy.mails import MAILS
from tests.support import QUICK, files_with, run

THEIRS = "My name is Quilliam Zebedee and my trombone is dented"
FORM = "Return order [number]"
PLAIN = "My parole officer needs a copy of the receipt"
DRESSED = [f"{PLAIN}\n\nBest regards,\nHank", f"<p>{PLAIN}</p>", f"Hello,\n\n{PLAIN}"]


def test_matching_many_masks_does_not_try_every_way():
    text = "orders " + "12345678 and " * 400
    assert Phrase("orders " + "[number] and " * 400).is_in(Words(text))
    assert not Phrase("orders " + "[number] and " * 400 + "orders").is_in(Words(text))


@pytest.mark.parametrize("named", [{"keys": ["k"]}, {"requests": ["r-1"]}, {"texts": ["Quilliam Zebedee"]}])
def test_a_masked_lesson_is_found_by_its_request(store, trail, named):
    correct(store, trail, {"id": "r-1", "text": THEIRS}, "damage", key="k")
    other = send(store, trail, "Is a dented trombone covered?")
    assert "trombone is dented" in other.model_dump_json()
    assert [one.text for one in forget(store, trail, **named).landmarks] == [
        "My name is [name] and my trombone is dented"
    ]
    assert not files_with(["trombone is", "zebedee"], store.folder, store.folder.parent / "state")
    assert (sent_texts(trail), len(texts_in(store))) == ([other.text], len(ROWS))


def test_a_key_finds_its_lesson_when_the_trail_no_longer_has_the_request(store, trail, tmp_path):
    correct(store, trail, "my trombone is dented", "damage", key="k")
    forget(store, Trail(tmp_path / "later", forgotten=store.forgotten), keys=["k"])
    assert not files_with(["trombone"], store.folder)


def test_a_key_finds_the_row_that_was_trained_from_its_mail(store, trail):
    send(store, trail, MAILS[3]["text"], key="k")
    assert [one.id for one in forget(store, trail, keys=["k"]).landmarks] == ["m3"]
    assert not files_with(["charged my card"], store.folder, store.folder.parent / "state")


@pytest.mark.parametrize("named", [{"ids": ["row"]}, {"keys": ["k"]}, {"texts": [THEIRS]}])
def test_a_forgotten_text_cannot_be_taught_again_with_other_punctuation(store, trail, named):
    send(store, trail, THEIRS, key="k")
    likewise.teach([{"id": "row", "text": THEIRS, "label": "damage"}], "mails", store=store.folder)
    forget(store, trail, **named)
    for text in (f"{THEIRS}.", f"  {THEIRS.upper()}!!", THEIRS.replace(" and", ", and")):
        assert not likewise.teach([(text, "damage")], "mails", store=store.folder).added
        with pytest.raises(HTTPException, match="forgotten"):
            change(store, trail, teach=[{"text": text, "label": "damage"}])


def test_retraining_leaves_a_forgotten_row_out(store, trail, tmp_path):
    forget(store, trail, ids=["m2"])
    rows = [one | {"text": one["text"] + "."} for one in ROWS]
    model = likewise.train(rows, tmp_path / "m", config=QUICK, store=store.folder, progress=False)
    assert len(likewise.load(model).landmarks) == len(ROWS) - 1 and not files_with(["locked out"], model)


def test_everybody_elses_thanks_can_be_labelled_and_taught(store, trail):
    send(store, trail, "thanks", key="k")
    before = send(store, trail, "thanks", key="j")
    forget(store, trail, keys=["k"])
    send(store, trail, "thanks", key="i")
    assert sent_texts(trail, reviewed=False) == ["thanks", "thanks"]
    feedback = give(trail, before, label="courtesy")
    assert sent_texts(trail, reviewed=False) == []
    assert [one.text for one in change(store, trail, corrections=[feedback.id]).added] == ["thanks"]


@pytest.mark.parametrize("named", [{"keys": ["k"]}, {"texts": ["Return order 48812345"]}])
@pytest.mark.parametrize("both_taught", [False, True])
def test_another_customers_lesson_of_the_same_form_stays(store, trail, named, both_taught):
    correct(store, trail, "Return order 77700011", "returns", key="j")
    own = send(store, trail, "Return order 48812345", key="k")
    if both_taught:
        change(store, trail, corrections=[give(trail, own, label="returns").id])
    forget(store, trail, **named)
    (kept,) = (one for one in store.current("mails").landmarks if one.text == FORM)
    assert (len(kept.origins), sent_texts(trail)) == (1, ["Return order 77700011"])
    assert FORM in send(store, trail, "Return my order").explanation.text
    assert FORM in trail.search(Filter(), 1)[0]["explanation"]["text"]
    assert [one.label for one in correct(store, trail, "Return order 55500022", "other").relabelled] == [
        "other"
    ]


def test_the_form_of_a_forgotten_lesson_can_be_taught_by_another_customer(store, trail):
    correct(store, trail, "Return order 48812345", "returns", key="k")
    forget(store, trail, keys=["k"])
    assert FORM not in texts_in(store)
    give(trail, send(store, trail, "Return order 77700011", key="j"), label="returns")
    (correction,) = waiting(trail, store, "mails")
    assert [one.text for one in change(store, trail, corrections=[correction.id]).added] == [FORM]
    send(store, trail, "Return my order")
    assert FORM in trail.search(Filter(), 1)[0]["explanation"]["text"]


def test_the_companys_own_examples_stay(store, trail):
    for text in ("I forgot my password.", "Cancel order 48812345"):
        send(store, trail, text, key="k")
    other = send(store, trail, "I forgot my password.", key="j")
    report = forget(store, trail, keys=["k"])
    assert (report.landmarks, report.versions, report.blanked) == ([], [], 0)
    assert "I forgot my password." in [one.text for one in report.spared]
    assert [one["explanation"]["text"] for one in trail.everything(Filter())] == [other.explanation.text]


@pytest.mark.parametrize("both_taught", [False, True])
@pytest.mark.parametrize(
    "text", ["I wrote to support@shop.example in vain", "Is 10 High Street, Oxford open?"]
)
def test_the_companys_address_does_not_make_a_text_one_persons(store, trail, text, both_taught):
    correct(store, trail, text, "contact", key="j")
    own = send(store, trail, text, key="k")
    if both_taught:
        change(store, trail, corrections=[give(trail, own, label="other").id])
    report = forget(store, trail, keys=["k"])
    assert (report.deleted, report.landmarks, len(report.spared) > 0) == (1, [], True)
    assert (sent_texts(trail), len(trail.feedback()), len(texts_in(store))) == ([text], 1, len(ROWS) + 1)


@pytest.mark.parametrize(("first", "again"), [*((PLAIN, one) for one in DRESSED), (DRESSED[0], PLAIN)])
def test_a_forgotten_text_does_not_come_back_with_another_signature(store, trail, first, again):
    correct(store, trail, first, "receipts", key="k")
    forget(store, trail, keys=["k"])
    assert not likewise.teach([(again, "receipts")], "mails", store=store.folder).added


def test_a_key_finds_the_example_that_was_taught_without_its_signature(store, trail):
    send(store, trail, DRESSED[0], key="k")
    likewise.teach([(PLAIN, "receipts")], "mails", store=store.folder)
    forget(store, trail, keys=["k"])
    assert not files_with(["parole"], store.folder)


def test_a_question_about_a_decision_goes_with_it(store, trail):
    first = send(store, trail, "Any news?", key="k")
    send(store, trail, {"text": "Any news?", "meta": {"asked_again": first.source.id}})
    forget(store, trail, keys=["k"])
    assert sent_texts(trail) == []


def test_a_reply_that_lost_its_text_needs_no_review(store, trail):
    send(store, trail, MAILS[1]["text"], key="k")
    send(store, trail, f"Can you look at this?\n\n{MAILS[1]['text']}", key="j")
    forget(store, trail, keys=["k"])
    assert (sent_texts(trail), sent_texts(trail, reviewed=False)) == ([FORGOTTEN], [])


@pytest.mark.parametrize("named", [{"keys": ["k"]}, {"texts": ["Zebedee"]}])
def test_a_queued_or_resent_request_is_refused_without_its_text(new_store, tmp_path, named):
    def answered(text, key, sent, first=None):
        headers = [source_header(Source(topic="t", partition=0, offset=1, timestamp=first))] if first else []
        value, time = text.encode(), int(1_000 * sent.timestamp())
        records = [
            ConsumerRecord("likewise.sentences", 0, 7, time, 0, key, value, None, 1, len(value), headers)
        ]
        return answer(parser, records, read_jobs(parser, records, {}))[0]

    trail = Trail(tmp_path / "audit", forgotten=new_store.forgotten)
    parser = ParserStage(Catalogue([], [new_store]), Settings(), Intake())
    send(new_store, trail, THEIRS, key="k")
    before, after = datetime.now(UTC), datetime.now(UTC) + timedelta(hours=1)
    forget(new_store, trail, **named)
    for refused in (answered("Zebedee again", b"k", before), answered("Zebedee again", b"k", after, before)):
        assert (refused.outcome.code, b"Zebedee" in refused.value) == ("forgotten", False)
    for accepted in (answered("Zebedee again", b"k", after), answered("Where is it?", b"j", before)):
        assert accepted.outcome.parse.words


def test_what_a_killed_teaching_left_is_erased(store, trail):
    for parent in (store.folder / ".drafts", read_settings().drafts):
        (parent / "left/model").mkdir(parents=True)
        (parent / "left/model/landmarks.json").write_text(THEIRS)
    with draft_folder(read_settings().drafts) as in_use:
        forget(store, trail, texts=["Zebedee"])
        assert in_use.exists()
    assert not files_with(["zebedee"], store.folder, read_settings().drafts)


@pytest.mark.parametrize("finish", ["command", "teacher"])
def test_an_interrupted_erasure_stops_the_quoting_and_says_so(store, finish, caplog):
    store.remember(survey(Subject(ids=["m1"]), store, None).erasure)
    with caplog.at_level(logging.WARNING):
        assert "logs me out after" not in decide(store, "The app logs me out").model_dump_json()
    assert "forget --resume" in caplog.text
    assert "forget --resume" in run("models", "list", "--store", store.folder).stdout
    if finish == "command":
        assert run("forget", "--resume", "--store", store.folder).returncode == 0
    else:
        Teacher(store, read_settings())
    assert not files_with(["logs me out"], store.folder)
    assert json.loads(run("models", "list", "--store", store.folder, "--json").stdout)["forgotten"] == 0
