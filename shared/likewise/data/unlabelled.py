"""Unlabelled texts, from a table, a folder, or a file with one on each line."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

from likewise.core.errors import LikewiseError, Refusal
from likewise.core.payloads import read_payload
from likewise.core.request_lines import request_lines
from likewise.data.columns import find_column
from likewise.data.reading import Reading
from likewise.data.requests import RequestTable, is_table
from likewise.data.table import SURROGATE, Table
from likewise.text.cleaning.excerpt import has_words
from likewise.text.cleaning.message import as_read
from likewise.text.spelling import tidy

Unlabelled: TypeAlias = str | Path | Iterable[str]
OF_LABELLED = {"label_column": None, "parent_column": None, "field_column": (), "known_fields": ()}


class Text(NamedTuple):
    text: str
    id: str | None = None
    is_private: bool = False


def read_unlabelled(given: Unlabelled, reading: Reading) -> list[Text]:
    """`given` is a path, or the texts themselves. Those without a word are left out."""
    if not isinstance(given, str | os.PathLike):
        texts = [Text(_read(text)) for text in given]
    elif is_table(path := Path(given), reading := reading.model_copy(update=OF_LABELLED)):
        table = RequestTable(path, reading.model_copy(update={"incomplete": "skip"}))
        columns, private = table.columns, table.private()
        rows = ((columns.text_of(row), row.text(columns.id) or None) for row in table)
        texts = [Text(text, id, text in private) for text, id in rows]
    else:
        texts = list(_lines(path, reading.encoding))
    if not (texts := [one for one in texts if has_words(one.text)]):
        raise LikewiseError("There is no unlabelled text.")
    return texts


def for_unlabelled(given: Unlabelled | None, reading: Reading) -> Reading:
    """Without the named columns that these texts lack, and that the labelled files beside them may have."""
    is_file = reading.named_columns and isinstance(given, str | os.PathLike)
    table = reading.open(Path(str(given))) if is_file else Table("", [], list)
    single = {key: getattr(reading, key) for key in ("id_column", "quotable_column", "private_column")}
    lacking = {key: None for key, name in single.items() if not find_column(table, name)}
    text = tuple(name for name in reading.text_column if find_column(table, name))
    return reading.model_copy(update={**lacking, **OF_LABELLED, "text_column": text})


def _lines(path: Path, encoding: str | None) -> Iterator[Text]:
    if not path.exists():
        raise LikewiseError(f"There is no file {path}.")
    with path.open("rb") as file:
        for line in request_lines(file, str(path), encoding):
            with suppress(Refusal):  # a line that cannot be read
                content = read_payload(line, "auto")
                fields = content if isinstance(content, dict) else {"text": content}
                if isinstance(text := fields.get("text"), str):
                    id = None if fields.get("id") is None else str(fields["id"])
                    yield Text(_read(text), id, bool(fields.get("private")))


def _read(text: str) -> str:
    return SURROGATE.sub("\ufffd", tidy(as_read(text)))
