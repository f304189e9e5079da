import gzip
import io

import pytest

from likewise import LikewiseError
from likewise.data.labelled import read_examples
from likewise.data.text import request_lines

CSV = 'text,label\n"Hello, café",NA\n"two\nlines",1\n'
SAVED = {
    "plain.csv": CSV.encode(),
    "bom.csv": CSV.encode("utf-8-sig"),
    "utf16.csv": CSV.encode("utf-16"),
    "windows.CSV": CSV.replace("\n", "\r\n").encode("cp1252"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "titled.csv": 'My export\n\nid;Category ; TEXT\n1;NA;Hello, café\n;;\n2; 1 ;"two\nlines"\n'.encode(),
    "tabs.tsv": 'label\ttext\nNA\tHello, café\n1\t"two\nlines"\n'.encode(),
    "lines.jsonl": '{"text": "Hello, café", "label": "NA"}\n\n{"text": "two\\nlines", "label": 1}'.encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    assert [(e.text, e.label) for e in read_examples(tmp_path / name)] == [
        ("Hello, café", "NA"),
        ("two\nlines", "1"),
    ]


def test_quotes_in_a_raw_tsv_are_text(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlabel\n"Emma" is by whom?\tHUM\n')
    assert read_examples(tmp_path / "a.tsv")[0].text == '"Emma" is by whom?'


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"text,label\na,b\nc, d,e\n", "line 3: 3 cells"),
        ("a.csv", b'text,label\n"a,b\nc,d\n', "line 2: the quotes"),
        ("a.csv", b"text,label\na,\n", "line 2: the label is empty"),
        ("a.csv", b"one,two\na,b\n", "needs a header"),
        ("a.csv", b"text,category,intent\na,b,c\n", "category, intent"),
        ("a.csv", b"text,label\n", "no example"),
        ("a.csv", "text,label\ncafé,a\n".encode() + b"\xff,b\n", "line 3: this is not utf-8"),
        ("a.jsonl", b'{"text": "a", "label": "b"}\n{"text": "a"}', "line 2: label"),
        ("a.jsonl", b"{", "line 1: not valid JSON"),
        ("a.label", b"LOC:city Where?\nWhere is it?\n", "line 2: expected a label"),
        ("a.hrc", b"<open>", "no element found"),
        ("a.doc", b"", "must end in"),
    ],
)
def test_a_bad_file_names_cause_and_place(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LikewiseError, match=cause):
        read_examples(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_request_lines(encoding):
    file = io.BufferedReader(io.BytesIO("é\r\n\na\u2028b".encode(encoding)))
    assert list(request_lines(file, "x")) == ["é".encode(), b"", "a\u2028b".encode()]


@pytest.mark.parametrize("content", [gzip.compress(b"a\n" * 99)[:-9], b"\xff\xfeW\0h\0o"])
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
