"""Spreadsheets.

openpyxl reads an .xlsx file row by row, with its formats and errors. calamine knows nothing of those, and
holds a whole sheet in memory, so it reads only what openpyxl cannot.
"""

import logging
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from likewise.core.errors import LikewiseError
from likewise.core.text_files import read_bytes
from likewise.data import header, names
from likewise.data.header import Layout
from likewise.data.table import CellError, Table, Unsaved

log = logging.getLogger(__name__)

ENDINGS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how a real .xls file begins

Place: TypeAlias = tuple[int, int]  # a row and a column, from 0


class Sheet(NamedTuple):
    title: str
    visible: bool
    rows: Callable[[], Iterator[tuple[int, list[Any]]]]


def is_workbook(path: Path, members: Collection[str]) -> bool:
    """`members` are those of a zip file. Many programs export text, and call it .xls."""
    if path.suffix.lower() == ".xls" and not members:
        return read_bytes(path, None, len(COMPOUND_FILE)) == COMPOUND_FILE
    return path.suffix.lower() in ENDINGS or not {"[Content_Types].xml", "content.xml"}.isdisjoint(members)


def read(path: Path, layout: Layout) -> Table:
    with _reading(path):
        sheets = list[Sheet]()
        with suppress(Exception):  # such as on Strict Open XML, or a style that it does not expect
            sheets = _by_openpyxl(path)
        is_plain = not sheets
        sheet = _chosen(path, sheets := sheets or _by_calamine(path), layout)

    def rows() -> Iterator[tuple[int, list[Any]]]:
        with _reading(path):
            yield from sheet.rows()

    name = f"{path}, sheet {sheet.title}" if len(sheets) > 1 else str(path)
    table = header.table_of(name, "row", rows, layout, too_wide=None)
    for column in filter(names.names_private, table.columns if is_plain else ()):
        if not all(row.text(column) for row in table):
            log.warning(
                "%s: a blank in %r counts as no. In this kind of workbook, an error such as #N/A or a merged "
                "cell may look blank too. To be sure, save it as an ordinary .xlsx.",
                name,
                column,
            )
    return table


def _chosen(path: Path, sheets: list[Sheet], layout: Layout) -> Sheet:
    if wanted := layout.sheet:
        found = [one for one in sheets if one.title.casefold() == wanted.casefold()]
    else:
        samples = {one: [cells for _, cells in header.sample(one.rows())] for one in sheets if one.visible}
        filled = [one for one, rows in samples.items() if len(rows) > 1]
        headed = [one for one in filled if header.named_header(samples[one], layout) is not None]
        found = sheets = headed or filled or sheets[:1]
    if len(found) != 1:
        titles = ", ".join(repr(one.title) for one in sheets)
        raise LikewiseError(f"{path} has the sheets {titles}. Choose one with --sheet.")
    return found[0]


def _by_openpyxl(path: Path) -> list[Sheet]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    @contextmanager
    def opened() -> Iterator[Any]:
        with path.open("rb") as file, closing(openpyxl.load_workbook(file, True, data_only=True)) as book:
            yield book

    def value(cell: Any) -> Any:
        if type(cell.value) is int and re.fullmatch("00+", cell.number_format):  # an id such as 000042
            return str(cell.value).zfill(len(cell.number_format))
        if not isinstance(cell.value, str):
            return cell.value
        return CellError(cell.value) if cell.data_type == "e" else unescape(cell.value)

    def rows(title: str) -> Iterator[tuple[int, list[Any]]]:
        with opened() as book:
            (sheet := book[title]).reset_dimensions()  # some programs state a size that hides rows
            merged, unsaved = extras[title] = extras.get(title) or _extras(sheet)
            values = (
                [Unsaved() if (r, c) in unsaved else value(cell) for c, cell in enumerate(cells)]
                for r, cells in enumerate(sheet.iter_rows())
            )
            yield from _unmerged(values, merged)

    extras: dict[str, tuple[list[tuple[Place, Place]], set[Place]]] = {}
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which play no part
    with opened() as book:
        return [
            Sheet(one.title, one.sheet_state == "visible", partial(rows, one.title))
            for one in book.worksheets
        ]


def _extras(sheet: Any) -> tuple[list[tuple[Place, Place]], set[Place]]:
    """Its merged ranges, and its formulas without a saved value. Row by row, openpyxl gives neither."""
    from openpyxl.utils.cell import range_boundaries
    from openpyxl.xml.functions import iterparse

    def corners(reference: str) -> tuple[Place, Place]:
        left, top, right, bottom = ((n or 1) - 1 for n in range_boundaries(reference))
        return (top, left), (bottom, right)

    merged, unsaved = [], set()
    with sheet._get_source() as source:  # noqa: SLF001
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                merged.append(corners(element.get("ref")))
            elif element.tag.endswith("}row"):
                formulas = (cell for cell in element.iterfind("{*}c[{*}f]") if not cell.findtext("{*}v"))
                unsaved |= {
                    corners(one.get("r"))[0] for one in formulas if one.get("r") and one.get("t") != "str"
                }
                element.clear()
    return merged, unsaved


def _by_calamine(path: Path) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def rows(title: str) -> Iterator[tuple[int, list[Any]]]:
        sheet = book.get_sheet_by_name(title)
        return _unmerged(sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges or [])

    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)  # which goes by the content, and not by the name
    sheets = (one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet)
    return [
        Sheet(one.name, one.visible == SheetVisibleEnum.Visible, partial(rows, one.name)) for one in sheets
    ]


def _unmerged(
    rows: Iterable[list[Any]], merged: list[tuple[Place, Place]]
) -> Iterator[tuple[int, list[Any]]]:
    """A cell that spans rows is in each. One that spans columns, as a title does, stays in its first."""
    beginning, spanning = dict[int, dict[int, int]](), dict[int, tuple[int, Any]]()
    for (top, column), (bottom, _) in merged:
        beginning.setdefault(top, {})[column] = bottom
    for r, cells in enumerate(rows):
        for column, (bottom, value) in spanning.items():
            if r <= bottom and any(one not in (None, "") for one in cells):
                cells += [None] * (column + 1 - len(cells))
                cells[column] = value
        spanning |= {c: (bottom, cells[c]) for c, bottom in beginning.get(r, {}).items() if c < len(cells)}
        yield r + 1, cells


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (LikewiseError, GeneratorExit, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # of the zip file, the XML or a library. A panic in Rust is no Exception
        raise LikewiseError(
            f"Cannot read {path} as a workbook ({error}). Save it as .xlsx again, without a password."
        ) from None
