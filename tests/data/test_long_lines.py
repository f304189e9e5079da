"""A line that is far too long is refused without being read whole, and what is merely long is read."""

import gzip
import io
import json

import pytest

from likewise import LikewiseError
from likewise.cli.input_batches import request_batches
from likewise.core.encoding import PIECE
from likewise.core.messages import MAX_REQUEST_BYTES
from likewise.core.request_lines import LONGEST_REQUEST, request_lines
from likewise.core.text_files import LONGEST_LINE, TextFile
from likewise.data.reading import Reading
from tests.support import spawn

HUGE = "word " * (LONGEST_LINE // 5 + 1)


def requests(path):
    return [request for batch in request_batches(None, path, Reading()) for request in batch]


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    "pack",
    [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode(), 1)],
    ids=["plain", "utf-16", "gzip"],
)
def test_only_the_beginning_of_a_huge_request_is_kept(tmp_path, caplog, place, pack):
    lines = ["Where?", "Who?"]
    lines.insert(place, HUGE)
    (tmp_path / "a.txt").write_bytes(pack("\r\n".join(lines)))
    assert requests(tmp_path / "a.txt") == [line[: MAX_REQUEST_BYTES + 1].encode() for line in lines]
    assert f"line {place + 1}: it has over 1,000,000 bytes" in caplog.text


@pytest.mark.parametrize(("letter", "extra"), [("a", 0), ("a", 1), ("é", 0), ("é", 1)])
def test_a_request_that_kafka_takes_stays_whole(letter, extra):
    line = letter * (LONGEST_REQUEST // len(letter.encode()) + extra)
    kept = line[: MAX_REQUEST_BYTES + 1] if extra else line
    file = io.BufferedReader(io.BytesIO(f"{line}\nnext".encode()))
    assert list(request_lines(file, "x")) == [kept.encode(), b"next"]


def test_a_huge_line_is_rejected_and_the_next_is_answered():
    lines = f'{HUGE}\n{{"text": "{HUGE}"}}\nWhere is Oslo?\n'.encode()
    done = spawn("explain", "--input", "-", "--json", "--style", "basic", stdin=lines)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [one.get("code") or one["label"] for one in results] == ["request_too_large"] * 2 + ["LOC"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "{huge}\ntext,id\nWho?,1\n", "line 1: it has over 16,777,216 characters"),
        ("a.tsv", "text\tid\nWho?\t1\n{huge}\t2\n", "line 3: it has over 16,777,216 characters"),
        ("a.txt", "{huge}\n__label__a Who?\n__label__b Why?\n", "line 1: it has over 16,777,216 characters"),
        ("a.csv", "{cells}\ntext,id\nWho?,1\n", "line 1: it has over 100,000 cells"),
    ],
)
def test_a_huge_row_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content.format(huge=HUGE, cells="a," * 100_000))
    with pytest.raises(LikewiseError, match=cause):
        requests(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "length"),
    [
        ("a.json", '[{{"text": "{}"}}, {{"text": "Who?"}}]', LONGEST_LINE + 1),
        ("a.jsonl", '{{"body": "{}"}}\n{{"body": "Who?"}}\n', LONGEST_LINE + 1),
        ("a.csv", 'id;text\n1;"{}"\n2;Who?\n', LONGEST_REQUEST + 1),
    ],
)
def test_a_long_document_or_cell_is_read_whole(tmp_path, name, content, length):
    text = ("ab," * length)[:length]
    (tmp_path / name).write_text(content.format(text))
    assert [json.loads(request)["text"] for request in requests(tmp_path / name)] == [text, "Who?"]


def test_a_character_across_two_pieces_does_not_change_the_encoding(tmp_path):
    (tmp_path / "a.json").write_bytes(b" " * (PIECE - 1) + "é".encode())
    assert TextFile(tmp_path / "a.json").read().strip() == "é"
