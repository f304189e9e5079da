"""What labelling tools and help desks export. The files under cases/ have made-up content."""

import json
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

import likewise
from likewise import LikewiseError
from likewise.data.checks import check
from likewise.data.labelled import read_examples, read_labelled
from likewise.data.reading import Reading
from tests.support import ROOT, run

CASES = Path(__file__).with_name("cases")
TEXTS = {
    "billing": [
        "I was billed twice in May",
        "The invoice shows the wrong address",
        "Why has my monthly fee gone up?",
    ],
    "delivery": [
        "My parcel never came",
        "The courier left the box in the rain",
        "Tracking has not moved for a week",
    ],
}
SIX = [(text, label) for label, texts in TEXTS.items() for text in texts]
NUMBERED = [(text, str(int(label == "delivery"))) for text, label in SIX]
WHOLE = (
    *("spacy-cats.jsonl", "label-studio-full.json", "intents-examples.json", "watson.json"),
    *("answer-text.csv", "setfit-label-text.csv", "jira-spanish.csv", "pandas-index-header.csv"),
    *("fasttext-comma.txt", "fasttext.csv", "merged-labels.xlsx", "rasa-synonyms.json"),
    *("rasa-folder", "clu.json", "pandas-split.json", "pandas-index.json"),
    *("export.zip", "strict.xlsx", "empty-fill.xlsx", "jira-api.json"),
)
JIRA = {"text_column": "fields.summary", "label_column": "fields.issuetype.name"}


def pairs(path, **options):
    return [(one.text, one.label) for one in read_examples(path, Reading(**options))]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in WHOLE),
        ("spacy-cats.jsonl", {"label_column": "cats"}),
        ("label-studio-full.json", {"text_column": "data", "label_column": "annotations"}),
        ("jira-api.json", JIRA),
        ("jira-api.json", JIRA | {"label_column": "fields.issuetype"}),
        ("watson.json", {"text_column": "examples"}),
        ("jira-status-category.csv", {"label_column": "Component/s"}),
    ],
)
def test_the_six_examples_are_read(name, options):
    assert pairs(CASES / name, **options) == SIX


@pytest.mark.parametrize(
    ("name", "examples", "faults", "finding"),
    [
        ("prodigy-reject.jsonl", SIX, [3], "turned_down"),
        ("label-studio-choices.csv", SIX, [1], "several_labels"),
        ("label-studio-min.json", SIX, [1], "several_labels"),
        ("doccano-hash.csv", SIX, [2], "several_labels"),
        ("numpy-list.csv", NUMBERED, [1], "several_labels"),
        ("hf-minus-one.csv", [*NUMBERED, ("Is anyone there?", "-1")], [], "placeholder_labels"),
        ("mysql-null.csv", [*SIX, ("Just a test", "NULL")], [1], "placeholder_labels"),
        ("fasttext-comma-labels.txt", [*SIX, ("Refund the extra charge", "billing")], [1], "several_labels"),
        (
            "backslash-quote.csv",
            [*SIX, ('The page says "paid" but I got a reminder', "billing")],
            [],
            "rare_labels",
        ),
        ("html-body.csv", None, [], "html"),
    ],
)
def test_what_is_left_out_or_doubtful_is_said(name, examples, faults, finding):
    labelled = read_labelled(CASES / name, Reading())
    codes = {one.code for one in check(labelled, Reading(), "multi")}
    assert examples in (None, [(one.text, one.label) for one in labelled.examples])
    assert (list(map(len, labelled.faults.values())), finding in codes, "similar_labels" in codes) == (
        faults,
        True,
        False,
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("jira-status-category.csv", "could be 'Component/s' or"),
        ("salesforce-grouped.xlsx", "grouped rows"),
        ("rasa.md", "Rasa's Markdown"),
        ("splits.json", "train, test. Choose one with --records"),
        ("formula-no-cache.xlsx", "row 2: 'label' is a formula with no saved value"),
    ],
)
def test_what_is_not_clear_is_named(name, cause):
    with pytest.raises(LikewiseError, match=cause):
        pairs(CASES / name)


def test_options_choose_a_set_and_skip_a_reports_blank_rows_and_total():
    assert pairs(CASES / "splits.json", records="test") == [SIX[2], SIX[5]]
    assert pairs(CASES / "salesforce-grouped.xlsx", incomplete="skip") == [SIX[0], SIX[3]]


def each(make):
    return [make(text, label, n) for n, (text, label) in enumerate(SIX)]


SHAPES = {
    "replies": {
        "intents": [{"tag": k, "patterns": v, "responses": ["We are on it now"]} for k, v in TEXTS.items()]
    },
    "by label": {k: {"examples": v, "answers": ["We are on it now"]} for k, v in TEXTS.items()},
    "luis": {
        "intents": [{"name": label} for label in TEXTS],
        "patterns": [{"pattern": "bill {x}", "intent": "billing"}],
        "utterances": each(lambda t, k, n: {"text": t, "intent": k, "entities": []}),
    },
    "columns": {
        "Prompt": {str(n): t for n, (t, _) in enumerate(SIX)},
        "Area": {str(n): k for n, (_, k) in enumerate(SIX)},
    },
    "dialogue": [{"turns": each(lambda t, k, n: {"utterance": t, "intent": k})}],
    "scores": each(lambda t, k, n: {"text": t, "annotator": n % 2, "emotions": {x: x == k for x in TEXTS}}),
    "object": each(lambda t, k, n: {"text": t, "priority": "ab"[n % 2], "category": {"id": 7, "name": k}}),
    "beside an object": each(lambda t, k, n: {"text": t, "user": {"name": "ab"[n % 2]}, "area": k}),
    "choices": each(
        lambda t, k, n: {
            "text": t,
            "options": [{"id": x, "text": x} for x in TEXTS],
            "accept": [k],
            "answer": "accept",
        }
    ),
    "flag": each(lambda t, k, n: {"text": t, "multi_label": n == 0, "intent": k}),
    "numbers": each(lambda t, k, n: {"text": t, "category_id": n // 3, "category": k}),
    "swapped": each(lambda t, k, n: {"Topic": t, "Description": k}),
    "marked": each(lambda t, k, n: {"text": t, "label": f"__label__{k}"}),
    "bracketed": each(lambda t, k, n: {"text": t, "label": f"[{k}]" if n else f"['{k}']"}),
    "beside metadata": {
        "meta": {"langs": ["en"], "by": ["Ann Lee"]},
        "data": each(lambda t, k, n: {"text": t, "route": k}),
    },
    "unnamed columns": {"X": [t for t, _ in SIX], "y": [k for _, k in SIX]},
    "a sender's category": each(
        lambda t, k, n: {"text": t, "type": k, "user": {"category": "ab"[n % 2], "private": True}}
    ),
    "a survey": each(lambda t, k, n: {"Response text": t, "Category": k, "Respondent": f"Ms Ann {n} Lee"}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes_of_the_same_kinds(tmp_path, shape):
    (tmp_path / "a.json").write_text(json.dumps(SHAPES[shape]))
    assert pairs(tmp_path / "a.json") == SIX


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "Ann pays", "label": [[0, 3, "PERSON"]]}, "nested value|is none of"),
        (
            {"text": "Ann pays", "label": [{"start": 0, "end": 3, "label": "PERSON"}]},
            "nested value|is none of",
        ),
        ({"text": ["I", "pay", "it", "now"], "label": "a"}, "lists of words"),
        ({"text": "Why?", "label": [0, 1, 0]}, "zeros and ones"),
        ({"label": "a", "data": [{"text": "I was"}, {"text": "charged twice"}]}, "pieces of texts"),
        ({"label": "a", "turns": [{"role": r, "text": "It is so late"} for r in "ab"]}, "conversations"),
        ({"text": "Why?", "label": "a", "private": [{"reason": "pii"}]}, "yes or no"),
    ],
)
def test_a_nested_value_is_never_learned(record, cause):
    with pytest.raises(LikewiseError, match=cause):
        pairs([record])


def test_a_long_header_is_told_by_its_contrast_and_a_doubt_is_said(tmp_path, caplog):
    body = "".join(f"{text},{label}\n" for text, label in SIX)
    (tmp_path / "a.csv").write_text("What can we help you with today?,Which team should take it?\n" + body)
    (tmp_path / "b.csv").write_text("Do you sell gift cards as well?,sales\n" + body)
    assert (pairs(tmp_path / "a.csv"), "--header-row" in caplog.text) == (SIX, False)
    assert (len(pairs(tmp_path / "b.csv")), "--header-row 1" in caplog.text) == (7, True)


def test_what_was_read_rightly_stays_so(tmp_path):
    (tmp_path / "a.csv").write_text(
        'text,label,label comment\n"It said \\""hi\\""\n\tat x",0,check\nWhy?,1,\nHow?,[urgent],\n'
    )
    assert pairs(tmp_path / "a.csv") == [('It said \\"hi\\"\nat x', "0"), ("Why?", "1"), ("How?", "[urgent]")]


def test_spans_do_not_hand_the_label_to_another_column():
    with pytest.raises(LikewiseError, match="'label' is a nested value"):
        pairs(each(lambda t, k, n: {"text": t, "label": [[0, 4, "ORG"]], "source": k}))


def test_a_mark_beside_a_nested_text_holds():
    comments = [{"body": text, "public": n > 0} for n, text in enumerate(TEXTS["billing"])]
    examples = read_examples([{"label": "billing", "comments": comments}])
    assert [one.quotable for one in examples] == [False, True, True]


def test_an_id_keeps_its_zeros(tmp_path):
    (sheet := (book := openpyxl.Workbook()).active).append(["id", "text", "label"])
    sheet.append([42, "Why?", "a"])
    sheet["A2"].number_format = "000000"
    book.save(tmp_path / "a.xlsx")
    assert read_examples(tmp_path / "a.xlsx")[0].id == "000042"


def test_an_opendocument_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    rows = "".join(
        f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("text", "label"), *SIX]
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr(
            "content.xml",
            f'<office:document><table:table table:name="A">{rows}</table:table></office:document>',
        )
    assert pairs(tmp_path / "a.ods") == SIX


def test_parquet_gives_the_labels_names(tmp_path):
    assert Counter(label for _, label in pairs(CASES / "train.parquet")) == {"billing": 2, "delivery": 2}
    about = json.dumps({"info": {"features": {"label": {"names": list(TEXTS)}, "text": {}}}})
    table = pyarrow.Table.from_pylist([{"text": t, "label": int(n)} for t, n in [*NUMBERED, ("Hello", -1)]])
    parquet.write_table(table.replace_schema_metadata({"huggingface": about}), tmp_path / "a.parquet")
    assert pairs(tmp_path / "a.parquet") == SIX


def test_a_zip_of_several_files_needs_a_choice(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for name in ("x/train.csv", "x/test.csv", "README.md", "__MACOSX/._train.csv"):
            file.writestr(name, f"text,label\n{name},café\n".encode("utf-16"))
    with pytest.raises(LikewiseError, match="the splits test, train"):
        pairs(tmp_path / "a.zip")
    assert pairs(tmp_path / "a.zip", records="x/test.csv") == [("x/test.csv", "café")]


def test_check_shows_examples_as_they_were_read_but_no_private_one(tmp_path):
    (tmp_path / "a.csv").write_text("text,label,private\nA secret,a,yes\nMail jo@example.org,a,\nÃ©tÃ©,b,\n")
    shown = run("check", tmp_path / "a.csv").stdout
    assert ('a: "Mail [email]"\n  b: "Ã©tÃ©"' in shown, "secret" in shown) == (True, False)


def test_nested_texts_are_explained_too():
    lines = run("explain", "--input", CASES / "watson.json", "--json").stdout.splitlines()
    assert [json.loads(line)["text"] for line in lines] == [text for text, _ in SIX]


@pytest.mark.slow
def test_a_small_model_abstains_on_gibberish(tmp_path):
    model = likewise.load(likewise.train(ROOT / "examples/tickets.csv", tmp_path / "m", progress=False))
    assert [one.abstained for one in model.explain((CASES / "gibberish.txt").read_text().split())] == [
        True
    ] * 4
