"""The formats with a text on each line: fastText's, UIUC's, KeLP's, and plain text."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text_files import JUDGED_CHARACTERS, TextFile
from likewise.data.table import Row, Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*(?:,\s+)?")
UIUC_LINE = re.compile(r"\s*(([A-Z]+):\w+)(?:\s+(.*))?")
KELP_START = re.compile(r"\|B(?:S|V|T|DV)\b")
KELP_STRING = re.compile(r"\|BS(?::(\w+))?\|(.*?)\|ES\|")


def reader_of(file: TextFile) -> Callable[[TextFile], Table] | None:
    """The reader for the format that most of the first lines have."""
    lines = [line[:JUDGED_CHARACTERS] for line in file.head()]
    tests = {
        read_fasttext: FASTTEXT_LABEL.search,
        read_kelp: KELP_START.search,
        read_uiuc: UIUC_LINE.fullmatch,
    }
    return next(
        (read for read, fits in tests.items() if 2 * sum(map(bool, map(fits, lines))) > len(lines)), None
    )


def read_fasttext(file: TextFile) -> Table:
    every = {label for _, line in file.numbered() for label in FASTTEXT_LABEL.findall(line)}
    alone, heads = (
        {label for label in every if "," not in label},
        {label.partition(",")[0] for label in every},
    )
    runs_on = not alone and len(every) > 2 * len(heads)  # what follows the commas is too varied for labels

    def spaced(found: re.Match[str]) -> str:
        """A comma may stand between a label and the text, with no space."""
        label, comma, rest = found[1].partition(",")
        ends = comma and (not rest or ((label in alone or runs_on) and rest.partition(",")[0] not in alone))
        return f"__label__{label} {rest}{found[0][found.end(1) - found.start() :]}" if ends else found[0]

    def cells(line: str) -> dict[str, Any]:
        line = FASTTEXT_LABEL.sub(spaced, line)
        return {"text": FASTTEXT_LABEL.sub("", line), "label": FASTTEXT_LABEL.findall(line)}

    return _table(file, ["text", "label"], cells)


def read_uiuc(file: TextFile) -> Table:
    def cells(line: str) -> dict[str, Any]:
        if match := re.fullmatch(r"\s*((\w+):\S+)(?:\s+(.*))?", line):
            return {"text": match[3], "label": match[2], "fine_label": match[1]}
        return {"text": line}

    return _table(file, ["text", "label", "fine_label"], cells)


def read_kelp(file: TextFile) -> Table:
    """Only the strings are read. Likewise makes its own trees, as it must for the stream."""

    def strings(line: str) -> dict[str, str]:
        return {name or f"string {n}": text for n, (name, text) in enumerate(KELP_STRING.findall(line), 1)}

    found = list(dict.fromkeys(name for _, line in file.numbered() for name in strings(line)))
    if not found:
        raise LikewiseError(f"{file.path} holds no text: its lines need a string, as in |BS| text |ES|.")
    return _table(file, [*found, "label"], lambda s: strings(s) | {"label": KELP_START.split(s)[0].split()})


def read_plain(file: TextFile, by_line: bool) -> Table:
    """One text, or one on each line."""
    if by_line:
        return _table(file, ["text"], lambda line: {"text": line})
    return Table(str(file.path), ["text"], lambda: [Row(str(file.path), {"text": file.read()})])


def _table(file: TextFile, columns: list[str], cells: Callable[[str], dict[str, Any]]) -> Table:
    def rows() -> Iterator[Row]:
        return (Row(f"{file.path}, line {number}", cells(line)) for number, line in file.numbered())

    return Table(str(file.path), columns, rows)
