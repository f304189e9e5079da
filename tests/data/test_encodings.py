"""A file's encoding is detected or named, and a file is never garbled without a word."""

import gzip
import io
import os
from pathlib import Path

import pytest

import likewise
from likewise import LikewiseError
from likewise.core.request_lines import request_lines
from likewise.core.text_files import TextFile
from likewise.data.labelled import read_examples
from likewise.data.reading import Reading
from tests.support import spawn

RUSSIAN = Path(__file__).with_name("windows-1251.csv")
TEXTS = {
    "cp1250": "Gdzie jest moja przesyłka?\nProszę o zwrot pieniędzy za zamówienie.\n",
    "cp1251": "Где моя посылка\n" + "Верните деньги за заказ\n",
    "cp1252": "I was charged £5 twice.\n",
    "gbk": "今天会下雨吗\n取消我的闹钟\n时写\n提醒我明天早上去买牛奶\n",  # the third line is also valid UTF-8
    "utf-8": "Where is the café?\n",
}


def requests(content, encoding=None):
    return list(request_lines(io.BufferedReader(io.BytesIO(content)), "x", encoding))


@pytest.mark.parametrize("encoding", TEXTS)
@pytest.mark.parametrize("ascii_lines", [0, 20_000])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_encoding_is_detected_however_late_it_shows(tmp_path, encoding, ascii_lines, pack):
    text = "Where is my order?\n" * ascii_lines + TEXTS[encoding]
    (tmp_path / "a").write_bytes(content := pack(text.encode(encoding)))
    assert TextFile(tmp_path / "a").read().splitlines() == text.splitlines()
    assert requests(content) == text.encode().splitlines()


def test_a_detected_encoding_is_reported_once_unless_it_is_utf8(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("text,label\ncafé,a\n", encoding="utf-8-sig")
    examples = read_examples([RUSSIAN, tmp_path / "a.csv"])
    assert (examples[0].text, examples[0].label) == ("Где моя посылка", "доставка")
    assert caplog.text.count("is read as") == caplog.text.count("windows-1251.csv is read as cp1251") == 1


@pytest.mark.parametrize("sound", ["à 5 €", "não", "informação", "посылка", "да нет", "今天"])
def test_damaged_utf8_costs_only_its_line(tmp_path, sound):
    lines = [b"caf\xe9", sound.encode()]
    content = b"\n".join(lines)
    assert requests(content) == lines
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(LikewiseError, match=r"line 1: this is not utf-8.*--encoding"):
        TextFile(tmp_path / "a").read()


def test_padding_is_dropped(tmp_path):
    (tmp_path / "a").write_text(text := "text\0\0\nGröße\0\0\nWo ist mein Paket?\0\0\n", encoding="utf-8")
    assert TextFile(tmp_path / "a").read() == text.replace("\0", "")


@pytest.mark.parametrize(
    ("sent", "named"), [("utf-8", None), ("utf-16", None), ("utf-16-be", None), ("cp1251", "cp1251")]
)
def test_a_pipe_gives_a_line_before_more_arrives(sent, named):
    source, sink = os.pipe()
    os.set_blocking(source, False)  # so that asking for more would end the input instead of hanging the test
    with os.fdopen(source, "rb") as pipe, os.fdopen(sink, "wb", buffering=0) as writer:
        writer.write("Where is Москва?\n".encode(sent))
        lines = request_lines(pipe, "x", named)
        assert next(lines) == "Where is Москва?".encode()
        writer.write("Who?\n".encode(sent).removeprefix("".encode(sent)))
        assert next(lines) == b"Who?"


def test_a_named_encoding_overrules_detection(tmp_path):
    (tmp_path / "a.csv").write_bytes("text,label\nWo ist die Größe?,a\n".encode("cp850"))
    assert read_examples(tmp_path / "a.csv", Reading(encoding="IBM850"))[0].text == "Wo ist die Größe?"
    assert requests("café".encode("utf-8-sig"), "utf-8") == ["café".encode()]


def test_standard_input_takes_the_option():
    line = "Where is Zoë's café?".encode("cp850")
    assert (
        "Zoë's café" in spawn("explain", "--input", "-", "--json", "--encoding", "cp850", stdin=line).stdout
    )


@pytest.mark.parametrize("name", ["ansi-ish", "zip", ""])
def test_an_unknown_encoding_is_refused(tmp_path, name):
    with pytest.raises(LikewiseError, match=f"{name!r} is not a known encoding"):
        likewise.train(RUSSIAN, tmp_path / "model", encoding=name)
