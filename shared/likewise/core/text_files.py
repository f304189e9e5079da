"""Text files, read line by line in the encodings that people save them in."""

import codecs
import gzip
import io
import itertools
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

from likewise.core.encoding import PIECE, REMEDY, UNDECODED, file_encoding, report
from likewise.core.errors import LikewiseError

LONGEST_LINE = 2**24  # characters, in a table
ANY_LENGTH = sys.maxsize - 1  # for a document, which may well be one line
JUDGED_CHARACTERS = 10_000  # of a line or a cell, in telling a file's format
READ_ERRORS = (
    OSError,
    EOFError,
    zlib.error,
    UnicodeError,
    zipfile.BadZipFile,
    RuntimeError,
)  # a zip's password


class TextFile:
    """A file, gzipped, zipped or not, that can be read again and again in constant memory."""

    def __init__(self, path: Path, encoding: str | None = None, member: str | None = None) -> None:
        """Without an `encoding` it is detected, and reported when the file is first read.

        `member` is the file within `path`, if that is a zip file.
        """
        self.path, self._member, self._unreported = path, member, encoding is None
        with _opened(path, member) as file:
            self.encoding = encoding or file_encoding(file)

    def __iter__(self) -> Iterator[str]:
        return self.lines()

    def lines(self, longest: int = LONGEST_LINE) -> Iterator[str]:
        """The lines, each ending in "\\n" whatever the file has. One that is too long is an error."""
        if self._unreported:
            self._unreported = False
            report(str(self.path), self.encoding)
        for number, line in self._checked(longest):
            if len(line) - line.endswith("\n") > longest:
                raise LikewiseError(
                    f"{self.path}, line {number}: it has over {longest:,} characters, which is too long for "
                    "a row. Shorten or remove it."
                )
            yield _cleaned(line)

    def numbered(self, longest: int = LONGEST_LINE) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        lines = enumerate(self.lines(longest), start=1)
        return ((n, line.removesuffix("\n")) for n, line in lines if line.strip())

    def head(self) -> Iterator[str]:
        """The first lines that are not blank, to tell the format by. One that is too long is cut."""
        lines = (_cleaned(line).removesuffix("\n") for _, line in self._checked(LONGEST_LINE))
        return itertools.islice(filter(str.strip, lines), 20)

    def read(self) -> str:
        return "".join(self.lines(ANY_LENGTH))

    def _checked(self, longest: int) -> Iterator[tuple[int, str]]:
        with _opened(self.path, self._member) as file:
            for number, line in enumerate(cut_lines(decoded(file, self.encoding), longest), start=1):
                if number == 1 and len(re.findall("[\0-\x08]", line[:JUDGED_CHARACTERS].rstrip("\0\n"))) > 1:
                    raise LikewiseError(f"{self.path}: this is not text. Save it as UTF-8 text.")
                if not line.isascii() and UNDECODED.search(line):
                    raise LikewiseError(
                        f"{self.path}, line {number}: this is not {self.encoding}. "
                        f"If the line is not damaged, {REMEDY}."
                    )
                yield number, line


def read_bytes(path: Path, member: str | None, size: int = -1) -> bytes:
    with _opened(path, member) as file:
        return file.read(size)


def is_binary(path: Path, member: str | None) -> bool:
    head = read_bytes(path, member, 1_024)
    return not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in head


def cut_lines(text: io.TextIOWrapper, longest: int) -> Iterator[str]:
    """Of a longer line, `longest` + 1 characters. Its rest is passed over, and never held in memory."""
    while line := text.readline(longest + 1):
        yield line
        if len(line) > longest:
            while line and not line.endswith("\n"):
                line = text.readline(PIECE)


def _cleaned(line: str) -> str:
    """Fixed-width exports pad with zeros, and joined files have a mark at each seam."""
    return line.replace("\0", "").lstrip("\ufeff")


@contextmanager
def _opened(path: Path, member: str | None) -> Iterator[io.BufferedReader]:
    try:
        with path.open("rb") as file, ExitStack() as stack:
            if not file.seekable():
                raise LikewiseError(f"{path} is a pipe. Save its content to a file first.")
            within = stack.enter_context(zipfile.ZipFile(file).open(member)) if member else None
            yield gunzipped(io.BufferedReader(cast(io.RawIOBase, within)) if within else file)
    except READ_ERRORS as error:
        raise LikewiseError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def gunzipped(file: io.BufferedReader) -> io.BufferedReader:
    return io.BufferedReader(gzip.GzipFile(fileobj=file)) if file.peek(2).startswith(b"\x1f\x8b") else file


def decoded(file: io.BufferedReader, encoding: str) -> io.TextIOWrapper:
    wide = encoding.startswith(("utf-16", "utf-32"))
    return io.TextIOWrapper(file, encoding, "surrogatepass" if wide else "surrogateescape")
