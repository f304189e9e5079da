"""Tables in and out of the commands, and the report."""

import csv
import io
import json
import re

import openpyxl
import pytest

import likewise
from likewise.data.reading import Reading
from likewise.data.requests import RequestTable
from likewise.data.writing import write_table
from tests.support import questions, run

TABLE = 'Export\n\nid;Message;Amount\nA1;"Where is\nthe café?";-5\nA2;;=1+1\nA3;{Who wrote Emma?};007\n'


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.csv").write_bytes(TABLE.encode("cp1252"))
    return tmp_path / "in.csv"


def test_a_table_comes_back_with_its_columns_and_the_decisions(table):
    done = run("explain", "--input", table)
    where, blank, who = csv.DictReader(io.StringIO(done.stdout))
    assert list(where.values())[:4] == ["A1", "Where is\nthe café?", "-5", "LOC"]
    assert (blank["Amount"], blank["likewise_rejection"]) == ("'=1+1", "empty_text: The text is empty.")
    assert (who["Amount"], who["likewise_label"]) == ("007", "HUM")
    assert re.search(r"text 'Message', id 'id'.*no text: 1.*line 6.*Explaining", done.stderr, re.DOTALL)


def test_a_table_becomes_a_workbook_or_json(table, tmp_path):
    run("explain", "--input", table, "--out", tmp_path / "out.xlsx", "--incomplete", "skip")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [(row[0], row[3]) for row in rows] == [("id", "likewise_label"), ("A1", "LOC"), ("A3", "HUM")]
    first = json.loads(run("explain", "--input", tmp_path / "out.xlsx", "--json").stdout.splitlines()[0])
    assert (first["id"], first["meta"]["Amount"], first["label"]) == ("A1", "-5", "LOC")
    assert "which is the input" in run("explain", "--input", table, "--out", table).stderr


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        (
            'Customer message\nHello, you\n"Two\nlines, here"\nBye, now\n',
            ["Hello, you", "Two\nlines, here", "Bye, now"],
        ),
        ('Hi\nIs it "far", really?\nWhere is it?\n', ["Hi", 'Is it "far", really?', "Where is it?"]),
    ],
)
def test_a_single_column_keeps_its_commas_and_its_first_text(tmp_path, content, texts):
    (tmp_path / "a.csv").write_text(content)
    requests = RequestTable(tmp_path / "a.csv", Reading())
    assert list(map(requests.columns.text_of, requests)) == texts


def test_no_cell_of_a_workbook_is_a_formula(tmp_path):
    write_table(tmp_path / "a.xlsx", ["=A1"], [["=1+1"], ["bell\a"]])
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active]
    assert [(cell.data_type, cell.value[:4]) for cell in cells] == [
        ("s", "=A1"),
        ("s", "=1+1"),
        ("s", "bell"),
    ]


@pytest.mark.slow
def test_the_report_finds_a_mislabelled_example_and_keeps_text_as_text(tmp_path):
    markup = "<script>x</script>"
    rows = [{"text": text, "label": label} for text, label in questions(200)]
    rows.append({"id": "bad-1", "text": f"How many legs has a spider? {markup}", "label": f"HUM{markup}"})
    model = likewise.train(rows, tmp_path / "m", progress=False)
    test = [
        {"text": f"How many legs has a {animal}? {markup}", "label": "NUM"} for animal in ("spider", "tick")
    ]
    (tmp_path / "test.json").write_text(json.dumps(test + rows[:30]))
    run("evaluate", tmp_path / "test.json", "--model", model, "--report", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "id bad-1" in page.split('id="suspects"')[1].split("<tr>")[2]
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|\b(src|href)=", page)

    listed = run("landmarks", "--model", model, "--search", "LEGS has a spider", "--json").stdout
    assert [json.loads(line)["id"] for line in listed.splitlines()] == ["bad-1"]
