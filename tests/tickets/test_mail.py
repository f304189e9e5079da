"""Mail as it arrives: the request is judged, wherever it stands and however it is encoded."""

import json
import random
from email.message import EmailMessage

import pytest

import likewise
from likewise.core.messages import MAX_MAIL_BYTES
from likewise.text.cleaning.excerpt import Squeezed, kept_spans
from likewise.text.cleaning.message import as_read, excerpt_of, own_part
from tests.support import QUICK, ROOT, files_with, run

CASES = ROOT / "tests/data/cases/mail"
REQUEST = "Die Gebühr für März wurde zweimal abgebucht."
STALE = "Your parcel left our warehouse today."


def cases(pattern):
    lines = (line for file in sorted(CASES.glob(pattern)) for line in file.read_text("utf-8").splitlines())
    return [*map(json.loads, lines)]


def parsed(text):
    return " ".join((Squeezed.of(own.prose).text if (own := excerpt_of(text)) else text).split())


@pytest.mark.parametrize("case", cases("mail-*.jsonl"), ids=lambda case: case["text"][:20])
def test_the_request_is_judged_and_the_rest_is_not(case):
    text = as_read(case["text"])
    spans = kept_spans(text, own.own) if (own := excerpt_of(text)) else [(0, len(text))]
    judged = " ".join(text[slice(*span)] for span in spans)
    assert all(phrase in parsed(text) for phrase in case["keep"])
    assert not any(phrase in judged for phrase in case["drop"])


@pytest.mark.parametrize("request_", ["I was charged twice. Can you refund it?", "Top up failed", REQUEST])
def test_no_form_loses_its_request_and_nor_does_what_a_model_stores_of_it(request_):
    forms = (one["text"].replace("{OTHER}", STALE) for one in cases("forms.jsonl"))
    texts = [form.replace("{REQUEST}", request_) for form in forms]
    assert [text for text in texts if request_ not in parsed(text)] == []
    assert [text for text in texts if request_ not in parsed(own_part(text).text)] == []
    assert sum(STALE in parsed(text) for text in texts) <= 5


@pytest.mark.parametrize(
    "form",
    [
        "I sent this on Monday.\nFrom: Ann Lee\nTo: Shop Ltd\nDate: 03/05/2026 14:22\nAmount: 49.99\n{}",
        "From: Ann Lee\nOrdered: 3 lamps\nReceived: 1 lamp\nComment: {}\n",
        'It is about a lamp.\nOn 3 May 2026 at 09:12 a@example.org wrote:\n"It will be sorted."\n{}',
        "Adding the support team.\n\nOn 3 May 2026 at 09:12, Ann wrote:\n> {}",
        "I am still waiting for an answer to my last email.\n\nOn 3 May 2026 at 09:12, Ann wrote:\n> {}",
        '<div>It is about a lamp.</div><blockquote style="margin:0 0 0 40px;border:none">{}</blockquote>',
        "{}\n" + ("A" * 118 + "!\n") * 100,
    ],
    ids=range(7),
)
def test_what_looks_like_a_mailers_work_loses_no_request(form):
    assert REQUEST in parsed(as_read(form.format(REQUEST)))


@pytest.mark.parametrize(
    "line",
    [
        "External users in our organisation cannot log in.",
        "This email is to report that the parcel went to the wrong recipient by mistake.",
        "Thanks\nAnn\nCHARGED TWICE REFUND NOW",
    ],
)
def test_a_request_is_no_notice_and_no_signature(line):
    assert line.split("\n")[-1] in parsed(f"Order 4411\n{line}")


def test_a_title_is_not_stored():
    assert own_part(f"{REQUEST}\nRegards,\nAnn\nSenior oncology nurse\nskype: ann88").text == REQUEST


def mail(body=REQUEST, **options):
    message = EmailMessage()
    message["From"], message["Subject"], message["Received"] = (
        "a@example.org",
        "Gebühr",
        "from mx.example.org",
    )
    message.set_content(body, **options)
    return message


def with_html(plain):
    message = mail(plain)
    message.add_alternative(f"<p>{REQUEST}</p>" * 3, subtype="html")
    return message


def with_attachment():
    message = mail()
    message.add_attachment(random.Random(0).randbytes(2_000_000), "application", "pdf", filename="a.pdf")
    message.add_attachment(STALE, filename="note.txt", disposition="inline")
    return message


def forwarded():
    message = mail("Can you look at the complaint that I attach?")
    message.add_attachment(mail())
    return message


def around_a_picture():
    message = mail("Hello,")
    message.add_attachment(b"x", "image", "png", disposition="inline")
    message.add_attachment(REQUEST, disposition="inline")
    return message


@pytest.mark.parametrize(
    "raw",
    [
        *(
            mail(cte=cte, charset=charset).as_bytes()
            for cte in ("8bit", "base64", "quoted-printable")
            for charset in ("utf-8", "iso-8859-1")
        ),
        mail(cte="8bit").as_bytes().replace(b"\n", b"\r\n"),
        mail(cte="base64").as_bytes().replace(b'charset="utf-8"', b'charset="no-such"'),
        mail(cte="8bit", charset="iso-8859-1").as_bytes().decode("latin-1"),
        mail().as_bytes().replace(b'charset="utf-8"', b"charset*0*=a; charset*=b; a=" + b";" * 30_000),
        *(
            one.as_bytes()
            for one in (with_html(REQUEST), with_html("Use a reader of HTML mail " * 2), with_attachment())
        ),
        *(one.as_string() for one in (forwarded(), around_a_picture())),
    ],
    ids=range(15),
)
def test_a_raw_mail_is_read_as_its_subject_and_body(starter, raw):
    for decision in starter.explain(raw), starter.explain(raw, style="basic"):
        judged = " ".join(decision.text[slice(*span)] for span in decision.judged)
        assert decision.text.startswith("Gebühr\n") and REQUEST in judged
        assert len(decision.text) < 300 and "example.org" not in decision.text and STALE not in decision.text


def test_pasted_headers_of_a_web_request_are_no_mail():
    assert as_read(text := "Content-Type: application/json\nAccept: */*\n\nWhy does this fail?") == text


@pytest.mark.parametrize(
    "text",
    [
        f"{REQUEST}\n\nOn Mon, 2 Nov 2026 at 09:15, Bank <a@example.org> wrote:\n" + f"> {STALE}\n" * 10_000,
        f"<html><style>{'p { color: red }' * 2_000}</style><p>{REQUEST}</p></html>",
    ],
    ids=["thread", "styles"],
)
def test_the_limit_counts_what_is_judged(starter, text):
    decision = starter.explain({"text": text, "id": "a", "meta": {"n": 1}})
    assert (decision.text, decision.id, decision.meta, decision.truncated) == (REQUEST, "a", {"n": 1}, False)


def test_a_raw_mail_finds_the_landmark_that_was_made_from_it(tmp_path):
    raw = mail("You billed the aquarium twice.", cte="base64").as_string()
    rows = [(raw, "billing"), ("My bill is wrong", "billing"), ("Where is my parcel?", "delivery")]
    folder = likewise.train(rows, tmp_path / "m", config=QUICK, progress=False)
    run("models", "add", folder, "--store", tmp_path / "store")
    assert run("forget", "--text", raw, "--store", tmp_path / "store", "--yes").returncode == 0
    likewise.withdraw(folder, texts=[raw], out=tmp_path / "less")
    assert files_with(["aquarium"], folder) and not files_with(
        ["aquarium"], tmp_path / "less", tmp_path / "store"
    )


def test_more_than_any_mail_is_refused(starter):
    assert starter.explain(b"x" * (MAX_MAIL_BYTES + 1)).code == "request_too_large"


def test_words_that_the_encoder_lacks_are_not_equal(trained):
    rows = [("👍", "yes"), ("yes", "yes"), ("sure", "yes"), ("✅", "yes"), ("ꙮꙮ", "yes")]
    rows += [("👎", "no"), ("no", "no"), ("never", "no"), ("❌", "no"), ("ᚠᚢᚦ", "no")]
    model = likewise.load(trained("emoji", rows, config={"word_vectors": {"most_steps": 10}}))
    rows += [("👍🏽", "yes"), ("nope👎", "no")]
    assert [(one.text, one.label) for one in model.explain(text for text, _ in rows)] == rows
