"""E-mail: one message, or an mbox of them."""

import mailbox
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from likewise.core import mime
from likewise.core.errors import LikewiseError
from likewise.core.text_files import read_bytes
from likewise.data.table import Row, Table

ENDINGS = (".eml", ".mbox")
# The labels that Gmail gives by itself.
STATE = re.compile(r"Inbox|Archived|Opened|Unread|Important|Starred|Sent|Category \w+|IMAP_.*|")


def is_mail(path: Path, member: str | None = None) -> bool:
    return Path(member or path).suffix.lower() in ENDINGS or mime.is_mail(read_bytes(path, member, mime.HEAD))


def read(path: Path, member: str | None = None) -> Table:
    name = f"{path}, {member}" if member else str(path)

    def rows() -> Iterator[Row]:
        if read_bytes(path, member, 5) != b"From ":
            yield _row(name, read_bytes(path, member))
            return
        if member or path.suffix.lower() == ".gz":
            raise LikewiseError(f"{name} is an mbox file. Unpack it first.")
        with closing(mailbox.mbox(path, create=False)) as box:
            for number, key in enumerate(box.iterkeys(), start=1):
                yield _row(f"{name}, message {number}", box.get_bytes(key).replace(b"\n>From ", b"\nFrom "))

    return Table(name, ["text", "label"], rows)


def _row(place: str, raw: bytes) -> Row:
    if not (mail := mime.parsed(raw)):
        return Row(place, {})  # which is reported as a row without a text
    labels = (one.strip(' "') for one in mime.header(mail, "x-gmail-labels").split(","))
    own = [one for one in labels if not STATE.fullmatch(one)]
    return Row(place, {"text": mime.text_of(mail), "label": own if len(own) > 1 else "".join(own)})
