"""Cells separated by commas, tabs, semicolons or bars."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator

from likewise.core.errors import LikewiseError
from likewise.core.text_files import JUDGED_CHARACTERS, LONGEST_LINE, TextFile
from likewise.data import header, names
from likewise.data.header import Layout
from likewise.data.table import CellError, Table

SEPARATORS = ",\t;|"
NONE = "\x1f"  # stands for the separator of a file with one column
MOST_CELLS = 100_000  # in a row; a sheet has 16,384 columns
JUDGED_CELLS = 1_000  # of a row, in choosing the separator
DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # a first line that Excel understands
ERROR = re.compile(r"#(?:N/[ADB]|NV|NAME\?|(?:VALUE|REF|DIV/0|NUM|NULL|SPILL|CALC|WERT|BEZUG)!)")  # Excel's
GUARD = re.compile(r"\A'(?=\s*[=+@-])")  # what an export puts before a text that would run as a formula

csv.field_size_limit(LONGEST_LINE)


def read(file: TextFile, layout: Layout) -> Table:
    separator = _separator(file, layout)
    if separator == NONE:
        _refuse_quoted_rows(file)
    quoted = separator not in ("\t", NONE) or _quotes_are_sound(file, separator)
    advice = f"Put quotes around a text that holds {separator!r}."
    escaped = quoted and any('\\"' in line for line in file) and not _parses(file, separator)

    def rows() -> Iterator[tuple[int, list[str]]]:
        for line, cells in _rows(file, separator, quoted, escaped=escaped):
            if len(cells) > MOST_CELLS:
                raise LikewiseError(f"{file.path}, line {line}: it has over {MOST_CELLS:,} cells. {advice}")
            yield line, [CellError(one) if ERROR.fullmatch(one) else GUARD.sub("", one) for one in cells]

    return header.table_of(str(file.path), "line", rows, layout, advice)


def has_header(file: TextFile) -> bool:
    """Whether it begins with names between tabs, as a spreadsheet's "Unicode text" does."""
    first = next(file.head(), "")[:JUDGED_CHARACTERS]
    return header.named_header([first.split("\t")], Layout()) == 0


def _refuse_quoted_rows(file: TextFile) -> None:
    """Excel saves a CSV file so when it has opened it with another separator."""
    whole = re.fullmatch(r'"([^"]*[,;][^"]*)"', next(file.head(), "")[:JUDGED_CHARACTERS])
    if whole and header.named_header([re.split("[,;]", whole[1])], Layout()) == 0:
        raise LikewiseError(
            f"Each row of {file.path} is one quoted cell. In the spreadsheet, divide it with Text to "
            "Columns, and save it again."
        )


def _separator(file: TextFile, layout: Layout) -> str:
    """The one that gives a header, or else most rows of one width.

    csv.Sniffer is misled by titles and ragged rows, and CleverCSV splits a lone column at its commas.
    """
    first = next(file.head(), "")[:JUDGED_CHARACTERS]
    if declared := DECLARED.fullmatch(first):
        return declared[1]

    def merit(separator: str) -> tuple[bool, float]:
        beginnings = (
            (line, [cell[:JUDGED_CHARACTERS] for cell in cells[:JUDGED_CELLS]])
            for line, cells in _rows(file, separator, quoted=True, strict=False)
        )
        rows = [cells for _, cells in header.sample(beginnings)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return header.named_header(rows, layout) is not None, max(widths.values(), default=0) / (
            len(rows) or 1
        )

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    headed, regularity = merits[best]
    lone_name = best not in first and (names.is_known(first) or first.strip('" ') in layout.expected)
    return best if headed or (regularity >= 0.5 and not lone_name) else NONE


def _rows(
    file: TextFile, separator: str, quoted: bool, strict: bool = True, escaped: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Strictly, an unclosed quote is an error: it would swallow the rows below it.

    An `escaped` file writes a quote after a backslash, as MySQL does, and not twice.
    """
    # Spaces between a closing quote and the next separator are a slip, not text.
    slip = re.compile(rf'(?<=[^"{re.escape(separator)}\s]") +(?=$|{re.escape(separator)})')
    lines = (slip.sub("", line) if quoted and '" ' in line else line for line in file)
    reader = csv.reader(
        (re.sub(r'\\([\\"])', lambda m: '""' if m[1] == '"' else "\\", line) for line in lines)
        if escaped
        else lines,
        delimiter=separator,
        quotechar='"' if quoted else None,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if not (line == 1 and DECLARED.fullmatch(separator.join(cells))):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise LikewiseError(
            f"{file.path}, line {line}: the quotes do not pair up ({error}). "
            'Inside a quoted cell, write each quote twice, as "".'
        ) from None


def _parses(file: TextFile, separator: str) -> bool:
    try:
        deque(_rows(file, separator, quoted=True), 0)
    except LikewiseError:
        return False
    return True


def _quotes_are_sound(file: TextFile, separator: str) -> bool:
    """Spreadsheets quote tab-separated cells as in CSV. Programs mostly write them as they are."""
    try:
        # A cell with both a tab and a line break is rows that two stray quotes have joined.
        rows = csv.reader(file, delimiter=separator, strict=True)
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False
