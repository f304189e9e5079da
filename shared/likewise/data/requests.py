"""A table's rows as requests."""

import itertools
import json
import logging
from collections.abc import Iterator
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.messages import Request
from likewise.core.payloads import to_payload
from likewise.core.text_files import LONGEST_LINE, TextFile
from likewise.data import formats, names
from likewise.data.columns import choose_columns, require_named
from likewise.data.example import NAMED_FAULTS, list_places
from likewise.data.export_columns import take_hashes
from likewise.data.formats import delimited, ending, lines, mails
from likewise.data.labelled import argument_of
from likewise.data.reading import Reading
from likewise.data.table import Row
from likewise.privacy.marks import Mark, Private

log = logging.getLogger(__name__)

TABLES = (
    *(one for one in formats.TABLES if one not in (".jsonl", ".ndjson", ".hrc")),
    ".numbers",
    ".msg",
    ".pst",
)
JUDGED_ROWS = 1_000


def is_table(path: Path, reading: Reading) -> bool:
    """Anything else holds one request a line."""
    if str(path) == "-" and reading.named_columns:
        raise LikewiseError("A table cannot come from standard input. Give --input the path of a file.")
    if reading.named_columns or reading.records or ending(path) in TABLES or path.is_dir():
        return True
    try:
        if path.is_file() and mails.is_mail(path):
            return True
        file = TextFile(path, reading.encoding) if path.is_file() else None
        return bool(
            file and (lines.reader_of(file) or delimited.has_header(file) or _other_records(file, reading))
        )
    except LikewiseError:  # as lines, only the bad one is rejected
        return False


def _other_records(file: TextFile, reading: Reading) -> bool:
    """Objects that keep their text or their fields elsewhere than requests do."""
    try:
        keys = {key for line in file.head() if len(line) <= LONGEST_LINE for key in json.loads(line).keys()}  # noqa: SIM118
    except (ValueError, AttributeError, RecursionError):
        return False
    has_fields = not set(map(names.plain, reading.fields)).isdisjoint(
        map(names.plain, keys - Request.model_fields.keys())
    )
    return has_fields or ("text" not in keys and any(map(names.names_text, keys)))


class RequestTable:
    def __init__(self, path: Path, reading: Reading) -> None:
        """The whole file is read once now, so that a fault in it stops the work before it begins."""
        self._reading = reading
        self.table, (self._hashed, *_) = take_hashes(reading.open(path))
        if not self.table.columns:
            raise LikewiseError(f"{path} holds no row.")
        require_named([self.table], reading)
        judged = list(itertools.islice(self.table, JUDGED_ROWS))
        if self._hashed and not judged:
            raise LikewiseError(f"{path} only marks texts as private, and holds no text to classify.")
        self.columns = choose_columns(self.table, judged, reading, labelled=False)
        log.info("%s", self.columns.describe(self.table))
        self.count = self._count()

    def __iter__(self) -> Iterator[Row]:
        return (row for row in self._rows() if self.columns.text_of(row) or not self._reading.incomplete)

    def _rows(self) -> Iterator[Row]:
        return (one for row in self.table for one in self.columns.examples_in(row))

    def private(self) -> Private:
        texts = (self.columns.text_of(row) for row in self._rows() if not self.columns.may_quote(row))
        return Private([*self._hashed, *map(Mark.of, texts)])

    def payload(self, row: Row, with_cells: bool = False) -> bytes:
        """`with_cells` carries the other columns in `meta`."""
        others = {name: cell for name, cell in row.cells.items() if name not in self.columns.text}
        return to_payload(
            {
                "text": self.columns.text_of(row),
                "id": row.text(self.columns.id) or None,
                "argument": argument_of(row),
                "fields": dict(self.columns.fields_of(row)) or None,
                "meta": {name: row.text(name) for name in others} if with_cells and others else None,
            }
        )

    def _count(self) -> int:
        rows, blank, places = 0, 0, list[str]()
        for row in self._rows():
            rows += 1
            if not self.columns.text_of(row):
                if self._reading.incomplete == "stop":
                    raise LikewiseError(f"{row.place} has no text. Fill it in, or use --incomplete skip.")
                blank += 1
                places += [row.place][: NAMED_FAULTS - len(places)]
        if blank:
            outcome = "left out" if self._reading.incomplete else "each answered with a rejection"
            log.warning(
                "Rows with no text: %d, %s (see --incomplete): %s", blank, outcome, list_places(places, blank)
            )
        return rows - blank if self._reading.incomplete else rows
