"""Text files, in the encodings that people save them in."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from likewise.errors import LikewiseError

# UTF-32's marks first: one of them begins with UTF-16's.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}")


def read_text(path: Path) -> str:
    """The file's text, gunzipped if need be, with "\\n" for every line end."""
    try:
        content = path.read_bytes()
        if content.startswith(b"\x1f\x8b"):
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        raise LikewiseError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    try:
        text = content.decode(_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LikewiseError(f"{path}, line {line}: this is not {error.encoding}. Save it as UTF-8.") from None
    if "\0" in text:
        raise LikewiseError(f"{path} is not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    # Not splitlines(), which also splits at characters that may stand within a text.
    return ((n, line) for n, line in enumerate(read_text(path).split("\n"), start=1) if line.strip())


def request_lines(file: io.BufferedReader, name: str) -> Iterator[bytes]:
    """Each line as UTF-8 where a byte-order mark names another encoding, and otherwise as it is."""
    count = 0
    try:
        if file.peek(2).startswith(b"\x1f\x8b"):
            file = io.BufferedReader(gzip.GzipFile(fileobj=file))
        encoding = _marked_encoding(file.peek(4)) or "utf-8"
        # Bytes that are not UTF-8 come through unchanged, so that only their line is rejected.
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        for line in io.TextIOWrapper(file, encoding, errors):
            count += 1
            yield line.removesuffix("\n").encode(errors=errors)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise LikewiseError(f"Cannot read {name} beyond line {count}: {error}.") from None


def _marked_encoding(start: bytes) -> str | None:
    return next((name for mark, name in BYTE_ORDER_MARKS.items() if start.startswith(mark)), None)


def _encoding(content: bytes) -> str:
    if marked := _marked_encoding(content):
        return marked
    try:
        content.decode()
    except UnicodeDecodeError:
        # Damaged UTF-8 must fail, not turn into "Ã©". UIUC's files are Latin-1, which Windows-1252 covers.
        return "utf-8" if UTF8_SEQUENCE.search(content) else "cp1252"
    return "utf-8"
