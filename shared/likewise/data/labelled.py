"""Labelled examples, from a file, a folder or Python values."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import BaseModel, ValidationError

from likewise.data.example import Example
from likewise.data.huric import read_hrc
from likewise.data.tables import read_table
from likewise.data.text import numbered_lines
from likewise.errors import LikewiseError, describe
from likewise.messages import Argument

Data: TypeAlias = str | Path | Iterable[tuple[str, str] | Mapping[str, Any]]

TEXT_COLUMNS = ("text", "sentence", "question", "utterance", "message")
LABEL_COLUMNS = ("label", "category", "class", "intent")
UIUC_LINE = re.compile(r"\s*((\w+):\S+)\s+(.*\S)\s*")


class _Record(BaseModel, coerce_numbers_to_str=True):
    text: str
    label: str
    argument: Argument | None = None
    fine_label: str | None = None


def read_examples(data: Data) -> list[Example]:
    """The examples in a file, in HuRIC's folder, or in (text, label) pairs or requests with a label."""
    if isinstance(data, str | Path):
        examples, source = list(_read_path(Path(data))), str(data)
    else:
        examples, source = [_example(row, f"example {n}") for n, row in enumerate(data, start=1)], "The data"
    if not examples:
        raise LikewiseError(f"{source} holds no example.")
    for example in examples:
        if not example.label:
            raise LikewiseError(f"{example.place}: the label is empty. Label the example, or remove it.")
        if (example.argument is None) != (examples[0].argument is None):
            raise LikewiseError(f"{example.place}: either every example has an argument, or none has.")
    return examples


def _read_path(path: Path) -> Iterator[Example]:
    if path.is_dir():
        files = sorted(path.rglob("[!.]*.hrc"))
        if not files:
            raise LikewiseError(f"{path} is a folder without .hrc files. Name a file in it.")
        return (example for file in files for example in read_hrc(file))
    if not path.exists():
        raise LikewiseError(f"There is no file {path}.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in READERS:
        raise LikewiseError(f"Cannot tell the format of {path}. Its name must end in {', '.join(READERS)}.")
    return READERS[suffix](path)


def _read_uiuc(path: Path) -> Iterator[Example]:
    for number, line in numbered_lines(path):
        place = f"{path}, line {number}"
        if not (match := UIUC_LINE.fullmatch(line)):
            raise LikewiseError(f"{place}: expected a label and a text, such as 'LOC:city Where is Oslo ?'.")
        yield Example(match[3], match[2], place, fine_label=match[1])


def _read_json_lines(path: Path) -> Iterator[Example]:
    for number, line in numbered_lines(path):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise LikewiseError(f"{path}, line {number}: not valid JSON ({error}).") from None
        yield _example(row, f"{path}, line {number}")


def _read_columns(path: Path) -> Iterator[Example]:
    def column(header: Iterable[str], names: tuple[str, ...]) -> str:
        found = [name for name in header if name in names]
        if len(found) > 1 and found.count(names[0]) != 1:
            raise LikewiseError(f"{path} has the columns {', '.join(found)}. Name one of them {names[0]!r}.")
        return next((name for name in names if name in found), "")

    def is_header(cells: list[str]) -> bool:
        return bool(column(cells, TEXT_COLUMNS) and column(cells, LABEL_COLUMNS))

    for number, row in read_table(path, is_header, "a column named 'text' and one named 'label'"):
        text, label = row[column(row, TEXT_COLUMNS)], row[column(row, LABEL_COLUMNS)]
        yield Example(text, label, f"{path}, line {number}", fine_label=row.get("fine_label") or None)


def _example(row: Any, place: str) -> Example:
    if isinstance(row, tuple | list) and len(row) == 2:
        row = {"text": row[0], "label": str(row[1]) if hasattr(row[1], "__index__") else row[1]}
    try:
        record = _Record.model_validate(row)
    except ValidationError as error:
        raise LikewiseError(f"{place}: {describe(error)}.") from None
    return Example(record.text, record.label.strip(), place, record.argument, record.fine_label)


READERS: dict[str, Callable[[Path], Iterator[Example]]] = {
    ".csv": _read_columns,
    ".tsv": _read_columns,
    ".jsonl": _read_json_lines,
    ".label": _read_uiuc,
    ".hrc": read_hrc,
}
