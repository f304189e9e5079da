"""Text files, in the encodings that people save them in."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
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
UTF8_SEQUENCE = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe0-\xf0][\x80-\xbf]{2}")
UNDECODED = re.compile("[\ud800-\udfff]")
READ_ERRORS = (OSError, EOFError, zlib.error, UnicodeError)


class TextFile:
    """A file, gzipped or not, that can be read again and again in constant memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _opened(path) as file:
            self.encoding = _evident_encoding(file.peek(200)[:200]) or _unmarked_encoding(file)

    def __iter__(self) -> Iterator[str]:
        """The lines, each ending in "\\n" whatever the file has."""
        with _opened(self.path) as file:
            for number, line in enumerate(_decoded(file, self.encoding), start=1):
                if number == 1 and len(re.findall("[\0-\x08]", line.rstrip("\0\n"))) > 1:
                    raise LikewiseError(f"{self.path}: this is not text. Save it as UTF-8.")
                if UNDECODED.search(line):
                    raise LikewiseError(
                        f"{self.path}, line {number}: this is not {self.encoding}. Save it as UTF-8."
                    )
                # Fixed-width exports pad with zeros, and joined files have a mark at each seam.
                yield line.replace("\0", "").lstrip("\ufeff")

    def numbered(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return ((n, line.removesuffix("\n")) for n, line in enumerate(self, start=1) if line.strip())

    def read(self) -> str:
        return "".join(self)


def request_lines(file: io.BufferedReader, name: str) -> Iterator[bytes]:
    """Each line as UTF-8. Bytes that cannot be decoded come through, so that only their line is rejected."""
    count = 0
    try:
        rereadable, file = file.seekable(), _gunzipped(file)
        encoding = _evident_encoding(file.peek(200)[:200])
        if not encoding and rereadable:
            start = file.tell()
            encoding = _unmarked_encoding(file)
            file.seek(start)
        lines = _decoded(file, encoding or "utf-8")
        for line in lines:
            count += 1
            yield line.removesuffix("\n").encode(errors=lines.errors or "strict")
    except READ_ERRORS as error:
        raise LikewiseError(f"Cannot read {name} beyond line {count}: {error}.") from None


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file:
            if not file.seekable():
                raise LikewiseError(f"{path} is a pipe. Save its content to a file first.")
            yield _gunzipped(file)
    except READ_ERRORS as error:
        raise LikewiseError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def _gunzipped(file: io.BufferedReader) -> io.BufferedReader:
    return io.BufferedReader(gzip.GzipFile(fileobj=file)) if file.peek(2).startswith(b"\x1f\x8b") else file


def _decoded(file: io.BufferedReader, encoding: str) -> io.TextIOWrapper:
    wide = encoding.startswith(("utf-16", "utf-32"))
    return io.TextIOWrapper(file, encoding, "surrogatepass" if wide else "surrogateescape")


def _evident_encoding(start: bytes) -> str | None:
    for mark, name in BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return name
    # Without a mark, UTF-16 shows in English text as a zero in every other byte.
    for name, zeros, others in (("le", start[1::2], start[::2]), ("be", start[::2], start[1::2])):
        if len(start) >= 8 and zeros.count(0) > 0.7 * len(zeros) and others.count(0) < 0.1 * len(others):
            return f"utf-16-{name}"
    return None


def _unmarked_encoding(file: io.BufferedReader) -> str:
    valid = True
    for line in file:
        if UTF8_SEQUENCE.search(line) and _is_utf8(line):
            return "utf-8"  # and if it is damaged elsewhere, that must fail, not turn this line into "Ã©"
        valid = valid and _is_utf8(line)
    return "utf-8" if valid else "cp1252"  # which covers UIUC's Latin-1


def _is_utf8(line: bytes) -> bool:
    return line.isascii() or not UNDECODED.search(line.decode(errors="surrogateescape"))
