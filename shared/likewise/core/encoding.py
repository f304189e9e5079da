"""Which encoding a file has, as chardet detects it."""

import codecs
import io
import itertools
import logging
import re
from typing import Any

import chardet

log = logging.getLogger(__name__)

PIECE = 2**20  # bytes or characters that are held at once
START = 32  # bytes, which show a byte order mark or the zeros of UTF-16
PASSAGE, PASSAGES = 256, 100  # bytes that show the language around an accent, and how many such are judged
REMEDY = "save the file as UTF-8 or, for a data file, name its encoding with --encoding"
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
UNDECODED = re.compile("[\ud800-\udfff]")


def stream_encoding(file: io.BufferedReader) -> str:
    """Judged by what has arrived, which can show a form of Unicode but is too little to tell a code page."""
    return _detect(file.peek(START)[:START], include_encodings=UNICODE)


def file_encoding(file: io.BufferedReader) -> str:
    """Judged by its first passages that are not ASCII, since chardet scores only the 16 kB it sees first."""
    if (encoding := stream_encoding(file)) != "utf-8":
        return encoding
    start, passages = file.tell(), iter(lambda: file.read(PASSAGE) + file.readline(PIECE), b"")
    sample = b"".join(itertools.islice((one for one in passages if not one.isascii()), PASSAGES))
    file.seek(start)
    return "utf-8" if _is_mostly_utf8(sample) else _detect(sample)


def _is_mostly_utf8(sample: bytes) -> bool:
    """For one damaged line, chardet would name a code page, and so garble all the others."""
    lines = [line for line in sample.decode(errors="surrogateescape").splitlines() if not line.isascii()]
    return 2 * sum(bool(UNDECODED.search(line)) for line in lines) <= len(lines)


def report(name: str, encoding: str) -> None:
    """Show a detected encoding, since only the user can tell that it is wrong."""
    if not encoding.startswith("utf-8"):
        log.warning("%s is read as %s. If that is wrong, %s.", name, encoding, REMEDY)


def _detect(sample: bytes, **options: Any) -> str:
    era = chardet.EncodingEra.MODERN_WEB  # with DOS and Mac code pages, it misreads more Windows-1252 files
    found = chardet.detect(sample, encoding_era=era, compat_names=False, no_match_encoding="utf-8", **options)
    return codecs.lookup(found["encoding"] or "utf-8").name
