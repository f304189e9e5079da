"""A file or a pipe that holds one request a line."""

import codecs
import io
import logging
from collections.abc import Iterator

from likewise.core.encoding import file_encoding, report, stream_encoding
from likewise.core.errors import LikewiseError
from likewise.core.messages import MAX_REQUEST_BYTES
from likewise.core.mime import is_mail
from likewise.core.text_files import READ_ERRORS, cut_lines, decoded, gunzipped

log = logging.getLogger(__name__)

LONGEST_REQUEST = 1_000_000  # bytes that Kafka takes; a parser that truncates can use so much


def request_lines(file: io.BufferedReader, name: str, encoding: str | None = None) -> Iterator[bytes]:
    """Each line as UTF-8. One that is undecodable or too long comes through, so that only it is rejected."""
    count = 0
    try:
        rereadable, file = file.seekable(), gunzipped(file)
        if is_mail(file.peek()):
            raise LikewiseError(f"{name} holds e-mail. Give --input the path of its file or folder.")
        if encoding is None:
            report(name, encoding := file_encoding(file) if rereadable else stream_encoding(file))
        text = decoded(file, encoding)
        errors = text.errors or "strict"
        for line in cut_lines(text, LONGEST_REQUEST):
            count += 1
            request = line.removesuffix("\n").encode(errors=errors)
            if len(request) > LONGEST_REQUEST:
                limit = f"{LONGEST_REQUEST:,} bytes"
                log.warning("%s, line %d: it has over %s, so only its beginning is read.", name, count, limit)
                request = line[: MAX_REQUEST_BYTES + 1].encode(errors=errors)  # still too large a request
            yield request.removeprefix(codecs.BOM_UTF8)
    except READ_ERRORS as error:
        raise LikewiseError(f"Cannot read {name} beyond line {count}: {error}.") from None
