import gzip
import io
import json

import openpyxl
import pytest

from likewise import LikewiseError
from likewise.core.request_lines import request_lines
from likewise.data.labelled import read_examples


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


RECORDS = [{"text": "Hello, café", "label": "NA"}, {"text": "two\nlines", "label": 1}]
CSV = 'text,label\n"Hello, café",NA\n"two\nlines",1\n'
SAVED = {
    "plain.csv": CSV.encode(),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "windows.CSV": CSV.replace("\n", "\r\n").encode("cp1252"),
    "packed.csv.gz": gzip.compress(CSV.encode(), mtime=0),
    "titled.csv": 'My export\n\nid;Category ; TEXT\n1;NA;Hello, café\n;;\n2; 1 ;"two\nlines"\n'.encode(),
    "tabs.tsv": 'label\ttext\nNA\tHello, café\n1\t"two\nlines"\n'.encode(),
    "unmarked.csv": CSV.encode("utf-16-le"),
    "declared.csv": 'sep=;\ntext;label\nHello, café;NA\n"two\nlines";1\n'.encode(),
    "spaces.csv": ' Text , LABEL ,\n "Hello, café" , NA ,\ntext,label,\n"two\nlines" ,1,\n'.encode(),
    "invisible.csv": CSV.replace(" café", "\xa0 cafe\u0301\0").replace("NA", "NA\u200b").encode(),
    "no-ending": CSV.encode(),
    "array.json": json.dumps(RECORDS, indent=1).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}).encode(),
    "pairs.json": json.dumps([list(r.values()) for r in RECORDS]).encode(),
    "by-label.json": json.dumps({"NA": ["Hello, café"], "1": ["two\nlines"]}).encode(),
    "by-column.json": json.dumps({name: [r[name] for r in RECORDS] for name in RECORDS[0]}).encode(),
    "book.xlsx": workbook(
        Tickets=[["Export"], [], ["Text", "Label"], ["Hello, café ", "NA"], ["two_x000D_\nlines", 1.0]]
    ),
    "sheets.xlsx": workbook(
        Notes=[["Read me"], ["first"]], Data=[["text", "label"], *(list(r.values()) for r in RECORDS)]
    ),
    "lines.jsonl": '{"text": "Hello, café", "label": "NA"}\n\n{"text": "two\\nlines", "label": 1}'.encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert [(e.text, e.label) for e in read_examples(tmp_path / name)] == [
        ("Hello, café", "NA"),
        ("two\nlines", "1"),
    ]


def test_a_label_may_sound_like_a_column(tmp_path):
    (tmp_path / "a.json").write_text('{"question": ["Why?"], "complaint": ["Too late"]}')
    assert [example.label for example in read_examples(tmp_path / "a.json")] == ["question", "complaint"]


def test_quotes_in_a_raw_tsv_are_text(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlabel\n"Emma" is by whom?\tHUM\n')
    assert read_examples(tmp_path / "a.tsv")[0].text == '"Emma" is by whom?'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"text,label\na,b\nc, d,e\n", "line 3: there are more cells"),
        ("a.csv", b'text,label\n"a,b\nc,d\n', "line 2: the quotes"),
        ("a.csv", b"text,label\na,\n", "no example. Rows with no label: .*line 2"),
        ("a.csv", b"text,category,intent\na,b,c\n", "'category' or 'intent'"),
        ("a.csv", b"text,label\n", "no example"),
        ("a.csv", "text,label\ncafé,a\n".encode() + b"\xff,b\n", "line 3: this is not utf-8"),
        ("a.jsonl", b'{"text": "a", "label": "b"}\n\n5', "line 3: expected an object"),
        ("a.json", b'{"train": [["a", "b"]], "test": [["c", "d"]]}', "several sets of records: train, test"),
        ("a.yml", b"nlu: [", "not valid YAML"),
        ("a.yml", b"stories: []", "no list under `nlu:`"),
        ("a.klp", b"A |BV| a:1 |EV|", "holds no text"),
        ("a.xlsx", b"text,label", "as a workbook"),
        ("a.xlsx", workbook(A=[["text", "label"], ["a", "b"]], B=[["text", "label"], ["c", "d"]]), "--sheet"),
        ("a.jsonl", b"{", "line 1: not valid JSON"),
        ("a.hrc", b"<open>", "no element found"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        ("a.doc", b"\0\1\2", "this is not text"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_bad_file_names_cause_and_place(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LikewiseError, match=cause):
        read_examples(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_request_lines(encoding):
    file = io.BufferedReader(io.BytesIO("é\r\n\na\u2028b".encode(encoding)))
    assert list(request_lines(file, "x")) == ["é".encode(), b"", "a\u2028b".encode()]


@pytest.mark.parametrize("content", [gzip.compress(b"a\n" * 99, mtime=0)[:-9], b"\xff\xfeW\0h\0o"])
def test_a_cut_request_file_is_an_error(content):
    with pytest.raises(LikewiseError, match="Cannot read x beyond line"):
        list(request_lines(io.BufferedReader(io.BytesIO(content)), "x"))


def test_stray_quotes_do_not_join_rows(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlabel\n"Where\tLOC\nWho\tHUM\nIs it 5"\tNUM\n')
    assert [example.label for example in read_examples(tmp_path / "a.tsv")] == ["LOC", "HUM", "NUM"]


def test_uiuc(data_dir):
    examples = read_examples(data_dir / "trec/train_5500.label")
    assert (len(examples), len({e.label for e in examples}), len({e.fine_label for e in examples})) == (
        5_452,
        6,
        50,
    )


def test_huric(data_dir):
    examples = read_examples(data_dir / "huric")
    assert (len(examples), len({(e.argument.frame, e.label) for e in examples})) == (1_330, 67)
    assert not any(example.argument.fault(example.text) for example in examples)


def test_an_hrc_file_gives_offsets(tmp_path):
    tokens = "".join(
        f'<token id="{i}" surface="{word}"/>' for i, word in enumerate(["now", "fetch", "my", "hat"], 8)
    )
    (tmp_path / "1.hrc").write_text(
        f"<huricExample><commands><command><tokens>{tokens}</tokens><semantics><frames>"
        "<frame name='Bringing'>"
        "<lexicalUnit><token id='9'/></lexicalUnit><frameElements><frameElement type='Theme'><token id='10'/>"
        "<token id='11'/></frameElement></frameElements></frame></frames>"
        "</semantics></command></commands></huricExample>"
    )
    (example,) = read_examples(tmp_path)
    assert (example.text, example.label) == ("now fetch my hat", "Theme")
    assert example.argument.model_dump() == {"frame": "Bringing", "predicate": (4, 9), "span": (10, 16)}


LINES = {
    "fasttext.txt": "__label__yes Pay my café bill\n\nNo thanks __label__no\n",
    "kelp.klp": "yes |BS:q| Pay my café bill |ES| |BT:t| (a) |ET|\nno |BV| a:1 |EV| |BS:q| No thanks |ES|\n",
    "uiuc.label": "yes:a  Pay my café bill \nno:b No thanks\n",
    "nlu.yml": """nlu:
- synonym: bill
  examples: |
    - invoice
- intent: yes
  examples: |
    - Pay [my](owner) [café]{"entity": "shop"} [bill][{"entity": "a"}, {"entity": "b"}]
- intent: no
  examples:
  - text: |
      No thanks
""",
}


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_other_tools_formats(tmp_path, name, encoding, pack):
    path = tmp_path / (name + ".gz" * (pack is not bytes))
    path.write_bytes(pack(LINES[name].replace("\n", "\r\n").encode(encoding)))
    assert [(e.text, e.label) for e in read_examples(path)] == [
        ("Pay my café bill", "yes"),
        ("No thanks", "no"),
    ]


def test_a_file_of_requests_may_be_windows_1252():
    file = io.BufferedReader(io.BytesIO("a\r\nWhere is the “café”?".encode("cp1252")))
    assert list(request_lines(file, "x")) == [b"a", "Where is the “café”?".encode()]


@pytest.mark.parametrize(
    ("name", "examples", "labels"),
    [
        ("banking77/train.csv", 10_003, 77),
        ("kelp/train_5500.coarse.klp.gz", 5_452, 6),
        ("rasa/nlu.yml", 578, 17),
    ],
)
def test_public_files(data_dir, name, examples, labels):
    read = read_examples(data_dir / name)
    assert (len(read), len({example.label for example in read})) == (examples, labels)
    assert not any("](" in example.text or "]{" in example.text for example in read)
