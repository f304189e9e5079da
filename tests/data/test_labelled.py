"""Columns, faulty rows, corrections and the checks."""

import csv
import json

import pytest

from likewise import LikewiseError
from likewise.data.checks import check
from likewise.data.labelled import read_examples, read_labelled
from likewise.data.reading import Reading
from likewise.privacy.marks import Mark
from tests.support import argument, questions

ROWS = questions(60)
CELLS = {
    "text": lambda n, text, label: text,
    "label": lambda n, text, label: label,
    "number": lambda n, text, label: n,
    "date": lambda n, text, label: f"2024-01-{n % 5 + 1:02}",
    "level": lambda n, text, label: ["low", "high"][n % 2],
    "same": lambda n, text, label: "open",
    "reply": lambda n, text, label: f"Thank you for your message number {n}",
}


def table(tmp_path, header, kinds):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ([CELLS[kind](n, *row) for kind in kinds.split()] for n, row in enumerate(ROWS))
        csv.writer(file).writerows([*([header.split(",")] if header else []), *rows])
    return tmp_path / "a.csv"


def written(tmp_path, content, name="a.csv"):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("header", "kinds", "options"),
    [
        ("Ticket ID,Customer Message,Assigned Team,Priority,Answer", "number text label level reply", {}),
        ("Nr,Anliegen,Datum,Status,Abteilung", "number text date same label", {}),
        ("text,body,label,category", "text reply label level", {}),
        ("question_type,question", "label text", {}),
        ("", "label text", {}),
        ("", "number text label", {}),
        ("Subject,Body,Team,Type", "reply text label level", {"text_column": "body", "label_column": "TEAM"}),
        ("", "reply text label level", {"text_column": "2", "label_column": "3"}),
    ],
)
def test_columns_are_found_by_name_or_content(tmp_path, header, kinds, options):
    examples = read_examples(table(tmp_path, header, kinds), Reading(**options))
    assert [(example.text, example.label) for example in examples] == ROWS


@pytest.mark.parametrize(
    ("header", "kinds", "options", "message"),
    [
        ("Subject,Body,Team", "reply text label", {}, "text could be 'Subject' or 'Body'.*--text-column"),
        ("Frage,Antwort,Team", "text reply label", {}, "text could be 'Frage' or 'Antwort'"),
        (
            "text,Abteilung,Stufe",
            "text label level",
            {},
            "label could be 'Abteilung' or 'Stufe'.*--label-column",
        ),
        ("Summary,Issue Type,Status", "text label level", {}, "'Issue Type' or 'Status'"),
        ("Customer said,Other comment,Team", "text reply label", {}, "'Customer said' or 'Other comment'"),
        ("text", "text", {}, "has only texts"),
        ("text,label", "text label", {"private_column": "secret"}, "no column 'secret'.*'text', 'label'"),
        ("text,label,private", "text label level", {}, "line 2: 'private' .* needs yes or no"),
    ],
)
def test_a_doubt_lists_the_candidates(tmp_path, header, kinds, options, message):
    with pytest.raises(LikewiseError, match=message):
        read_examples(table(tmp_path, header, kinds), Reading(**options))


def test_text_columns_are_joined_and_only_the_rows_own_id_is_taken(tmp_path):
    path = written(tmp_path, "customer_id,Ticket #,subject,body,label\n7,T1,Hi,Pay me,a\n8,T2,,Go,b\n")
    examples = read_examples(path, Reading(text_column=["subject", "body"]))
    assert [(e.id, e.text) for e in examples] == [("T1", "Hi\nPay me"), ("T2", "Go")]


FAULTY = 'text,label\none,a\n,a\n"two\nlines",\nthree,b\nfour,b; a\nfive,"Tax, VAT"\n'


@pytest.mark.parametrize(
    ("several", "labels"), [("skip", []), ("first", ["b"]), ("each", ["b", "a"]), ("whole", ["b; a"])]
)
def test_faulty_rows_are_reported_by_line(tmp_path, caplog, several, labels):
    examples = read_examples(written(tmp_path, FAULTY), Reading(several_labels=several))
    assert [example.label for example in examples] == ["a", "b", *labels, "Tax, VAT"]
    lines = {message.split(":")[0]: message.split()[-1] for message in caplog.messages if "Rows" in message}
    several_labels = {} if several == "whole" else {"Rows with several labels": "7"}
    assert lines == {"Rows with no text": "3", "Rows with no label": "4", **several_labels}


@pytest.mark.parametrize(
    ("option", "message"), [("incomplete", "line 3 has no text"), ("several_labels", "line 7 has several")]
)
def test_a_faulty_row_can_stop_the_reading(tmp_path, option, message):
    with pytest.raises(LikewiseError, match=message):
        read_examples(written(tmp_path, FAULTY), Reading(**{option: "stop"}))


def test_a_later_file_corrects_adds_and_cannot_undo_privacy(tmp_path):
    first = written(tmp_path, "id,Body,Team,quotable\n1,Pay me,a,yes\n2,My secret,a,\n3,Go on,b,yes\n")
    later = written(tmp_path, "text,label\npay  ME,b\nMy secret,b\nNew one,c\n", "b.csv")
    examples = read_examples([first, later], Reading(label_column="Team"))
    assert [(e.id, e.label, e.quotable) for e in examples] == [
        ("3", "b", True),
        ("1", "b", True),
        ("2", "b", False),
        (None, "c", True),
    ]


def test_the_checks_find_each_kind_and_quote_nothing_private(tmp_path):
    rows = [
        *(f"fine {n},big,no" for n in range(30)),
        "fine 1,big,no",
        "mail a@b.org,Big,no",
        "mail a@b.org,big,no",
    ]
    rows += ["secret,hidden,yes", "secret,hidden,no", ",big,no", f"{'x' * 20_001},big,no"]
    labelled = read_labelled(written(tmp_path, "\n".join(["text,label,private", *rows])), Reading())
    found = {finding.code: finding.details for finding in check(labelled, Reading())}
    assert found.keys() >= {"no_text", "lopsided", "too_long"}
    assert found["rare_labels"] == ["Big (1)", "hidden (2)"]
    assert (found["similar_labels"], found["nothing_to_quote"]) == (["big (33) / Big (1)"], ["hidden"])
    assert [line.split(":")[0] for line in found["duplicates"]] == ['"fine 1"', "an unquotable text"]
    assert [line.split(":")[0] for line in found["conflicts"]] == ['"mail [email]"']
    assert not check(read_labelled([(f"text {n}", n % 2) for n in range(20)], Reading()), Reading())


def test_a_text_with_an_argument_keeps_its_offsets():
    (example,) = read_examples(
        [argument("  take  the mug", "Taking", "take", "the mug") | {"label": "Theme"}]
    )
    assert example.text[slice(*example.argument.span)] == "the mug"


BODY = "".join(f"Where is parcel {n} now?,{'ab'[n % 2]}\n" for n in range(12))


@pytest.mark.parametrize(
    ("content", "count", "options"),
    [
        ("Report type,Support requests\nMessage,Team\n" + BODY, 12, {}),
        ("Team:,All\nTicket type:,All\n\nMessage,Team\n" + BODY, 12, {}),
        (BODY + "Password reset request,account question\n" + BODY, 25, {}),
        ("Parcel is late,a\nNeed a refund,b\n", 2, {}),
        ("Thanks,praise\n" + BODY, 13, {"header_row": 0}),
        ("text,label\nWas,Wohin\n" + BODY, 12, {"header_row": 2}),
    ],
)
def test_no_row_is_lost_to_the_header(tmp_path, content, count, options):
    examples = read_examples(written(tmp_path, content), Reading(**options))
    assert (len(examples), examples[-1].label) == (count, "b")


@pytest.mark.parametrize("name", ["Is Private", "Confidential (Y/N)", "Don't quote", "not_quotable"])
def test_a_mark_of_privacy_is_recognised_by_its_words(tmp_path, name):
    path = written(tmp_path, f"text,label,{name},Private notes\none,a,Y,called back\ntwo,b,,\n")
    assert [example.quotable for example in read_examples(path)] == [False, True]


def test_a_correction_may_be_copied_from_an_explanation(tmp_path):
    first = written(tmp_path, "Message,Team,Type\nCall 555 010 4477,a,x\nMail a@b.org,a,y\nHello,b,y\n")
    later = written(
        tmp_path, "text,label,private\nCall [number],b,\nMail [email],,yes\nBoth,a; b,\n", "b.csv"
    )
    examples = read_examples([first, later], Reading(label_column="Team"))
    assert [(e.text[:4], e.label, e.quotable) for e in examples] == [
        ("Mail", "a", False),
        ("Hell", "b", True),
        ("Call", "b", True),
    ]


CALLS = "id,text,label\n1,Call 555 010 1111,a\n2,Call 555 010 2222,b\n3,Hello,a\n"


@pytest.mark.parametrize(
    ("corrections", "labels", "ambiguous"),
    [
        ("2,Call [number],c", {"1111": "a", "2222": "c", "ello": "a"}, False),
        ("1,Call [number],c\n2,Call [number],d", {"1111": "c", "2222": "d", "ello": "a"}, False),
        ("9,Call 555 010 1111,c", {"1111": "c", "2222": "b", "ello": "a"}, False),
        (",Call [number],c", {"1111": "a", "2222": "b", "ello": "a", "ber]": "c"}, True),
        ("3,Call [number],a", {"1111": "a", "2222": "b", "ello": "a", "ber]": "a"}, True),
        ("1,Goodbye,c", {"1111": "a", "2222": "b", "ello": "a", "dbye": "c"}, False),
    ],
)
def test_a_masked_correction_goes_by_id_or_is_reported(tmp_path, caplog, corrections, labels, ambiguous):
    files = [written(tmp_path, CALLS), written(tmp_path, f"id,text,label\n{corrections}\n", "b.csv")]
    assert sorted((e.text[-4:], e.label) for e in read_examples(files)) == sorted(labels.items())
    found = {one.code: one.details for one in check(read_labelled(files, Reading()), Reading())}
    detail = f"{files[1]}, line 2 fits {files[0]}, line 2, 3"
    assert (found.get("ambiguous_corrections") == [detail], detail in caplog.text) == (ambiguous, ambiguous)


def test_a_masked_correction_finds_an_argument_whose_span_has_moved(tmp_path):
    files = [
        written(tmp_path, json.dumps(argument(text, "F", "call", "now") | {"label": label}), f"{label}.json")
        for text, label in (("call 555 010 4477 now", "a"), ("call [number] now", "b"))
    ]
    (example,) = read_examples(files)
    assert (example.label, example.text[slice(*example.argument.span)]) == ("b", "now")


HASHED = json.dumps({"private": True, "private_hash": str(Mark.of("call  555 010 1111"))})


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("b.jsonl", HASHED),
        ("b.jsonl", f'{HASHED}\n{{"id": "3", "text": "Hello", "label": "a", "private": false}}'),
        ("b.jsonl", '{"id": "x", "text": "Call 555 010 1111", "label": null, "private": true}'),
        ("b.csv", "text,private\nCall 555 010 1111,yes\n"),
        ("b.csv", "text,label,quotable\nCall 555 010 1111,,no\n"),
        ("b.csv", f"id,text,label,private,private_hash\n7,,,TRUE,{Mark.of('Call 555 010 1111')}\n"),
    ],
)
def test_a_mark_needs_no_label_and_is_no_faulty_row(tmp_path, caplog, name, marks, order):
    files = [written(tmp_path, f"{CALLS}4,Call [number],a\n"), written(tmp_path, marks, name)]
    examples = read_examples(files[::order], Reading(incomplete="stop"))
    assert {e.id: e.quotable for e in examples} == {"1": False, "2": True, "3": True, "4": False}
    assert not caplog.messages


def test_an_empty_file_among_others_is_reported(tmp_path, caplog):
    read_examples([written(tmp_path, CALLS), written(tmp_path, "", "b.jsonl")])
    assert "b.jsonl holds no row" in caplog.text


def test_an_empty_file_is_not_said_to_lack_a_column(tmp_path):
    with pytest.raises(LikewiseError, match="holds no example"):
        read_examples(written(tmp_path, ""), Reading(text_column=("Subject",)))


def test_a_damaged_hash_stops_the_reading(tmp_path):
    with pytest.raises(LikewiseError, match=r"line 2: 'private_hash' is not a hash"):
        read_examples([written(tmp_path, CALLS), written(tmp_path, "private,private_hash\n1,1E+31", "b.csv")])


def test_repeated_label_columns_are_several_labels(tmp_path, caplog):
    assert len(read_examples(written(tmp_path, "text,Labels,Labels\none,a,\ntwo,a,b\n"))) == 1
    assert "several labels" in caplog.text
