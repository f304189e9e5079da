"""A reader for each format, and the choice among them."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.text_files import READ_ERRORS, TextFile, is_binary
from likewise.data.formats import (
    delimited,
    folders,
    huric,
    json_records,
    lines,
    mails,
    parquet,
    rasa,
    workbooks,
)
from likewise.data.header import Layout
from likewise.data.table import Table

BY_ENDING: dict[str, Callable[[TextFile], Table]] = {
    ".yml": rasa.read,
    ".yaml": rasa.read,
    ".label": lines.read_uiuc,
    ".klp": lines.read_kelp,
}
JSON, DELIMITED = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
BINARY = (*workbooks.ENDINGS, *parquet.ENDINGS, ".zip", ".hrc")
TABLES = (*BY_ENDING, *JSON, *DELIMITED, *BINARY)
# What is not read, by its name or by how it begins.
UNREAD = {
    "an Apple Numbers file": r"\.numbers$",
    "a document": r"\.(docx|pdf|rtf)$",
    "in Outlook's own format, and not an .eml or mbox file": r"\.(msg|pst|ost)$",
    "a database": r"\.(sqlite3?|db|duckdb)$",
    "a pickle, which could run code": r"\.(pkl|pickle)$",
    "a Feather, Avro or spaCy file": r"\.(feather|avro|spacy)$",
    "an archive that has to be unpacked": r"\.(tar|tgz|7z|rar|bz2|xz|zst)$",
}
UNREAD_TEXT = {
    "Rasa's Markdown, which `rasa data convert nlu` turns into YAML": r"## *intent:",
    "XML or HTML, which a spreadsheet program can save as .xlsx": r"<(\?xml|!doctype|html|head|meta|table)",
}


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_table(path: Path, layout: Layout) -> Table:
    """The format follows from the file's name, else from its content."""
    if not path.exists():
        raise LikewiseError(f"There is no file {path}.")
    if ending(path) == ".hrc" or (path.is_dir() and any(path.rglob("*.hrc"))):
        return huric.read(path)
    if path.is_dir():
        every = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        return _many(path, folders.data_files(every, str(path), layout.records), layout)
    _refuse(path, UNREAD, lambda pattern: re.search(pattern, ending(path)))
    if ending(path) in parquet.ENDINGS:
        return parquet.read(path)
    members = _members(path)
    if workbooks.is_workbook(path, members):
        return workbooks.read(path, layout)
    if not members:
        return _text(path, None, layout)
    files = folders.data_files(members, str(path), layout.records)
    if any(ending(Path(one)) in BINARY for one in files):
        raise LikewiseError(f"{path} is a zip file that holds {', '.join(files[:30])}. Unzip it.")
    return _many(path, files, layout) if len(files) > 1 else _text(path, files[0], _within(layout, files))


def _text(path: Path, member: str | None, layout: Layout) -> Table:
    if mails.is_mail(path, member):
        return mails.read(path, member)
    file, kind = TextFile(path, layout.encoding, member), ending(Path(member or path))
    first = next(file.head(), "").lstrip()
    if reader := BY_ENDING.get(kind):
        return reader(file)
    if kind in JSON or (kind not in DELIMITED and first.startswith(("{", "["))):
        return json_records.read(file, layout.records)
    _refuse(
        path, UNREAD_TEXT, lambda pattern: kind not in DELIMITED and re.match(pattern, first, re.IGNORECASE)
    )
    if (kind not in DELIMITED or re.match(r"__label__[^\s,;]+ ", first)) and (
        reader := lines.reader_of(file)
    ):
        return reader(file)
    return delimited.read(file, layout)


def _many(path: Path, files: list[str], layout: Layout) -> Table:
    """These files of a folder, or of a zip file."""

    def place(file: str) -> tuple[Path, str | None]:
        return (path / file, None) if path.is_dir() else (path, file)

    def opened(file: str) -> TextFile:
        return TextFile(place(file)[0], layout.encoding, place(file)[1])

    nlu = (opened(one) for one in files if BY_ENDING.get(ending(Path(one))) is rasa.read)
    if rows := [row for file in nlu for row in rasa.rows_in(file)]:  # without Rasa's stories and rules
        return Table(str(path), ["text", "label"], lambda: rows)
    layout, tables = _within(layout, files), dict[str, Table]()
    tabular = [one for one in files if ending(Path(one)) in TABLES]
    documents = [one for one in sorted({*files} - {*tabular}) if not is_binary(*place(one))]
    if len(tabular) >= len(documents):
        for file in tabular:
            tables[file] = open_table(path / file, layout) if path.is_dir() else _text(path, file, layout)
        return folders.joined(str(path), files, tables)
    labels, plain = folders.labels_of(documents), {one for one in documents if not mails.is_mail(*place(one))}
    by_line = all(labels) and len(set(labels)) == len(labels)  # each file is all of a label
    by_line = by_line and all(folders.is_list(opened(one).head()) for one in plain)
    for file in documents:
        tables[file] = lines.read_plain(opened(file), by_line) if file in plain else mails.read(*place(file))
    return folders.joined(str(path), files, tables)


def _within(layout: Layout, files: list[str]) -> Layout:
    """`records` has done its work if it chose these files."""
    is_spent = layout.records and all(layout.records in one for one in files)
    return layout._replace(records=None) if is_spent else layout


def _refuse(path: Path, kinds: dict[str, str], fits: Callable[[str], object]) -> None:
    for kind in (kind for kind, pattern in kinds.items() if fits(pattern)):
        raise LikewiseError(
            f"{path} is {kind}. Likewise reads CSV, workbooks, JSON, YAML, Parquet and e-mail."
        )


def _members(path: Path) -> list[str]:
    try:
        if not (path.is_file() and zipfile.is_zipfile(path)):
            return []
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except READ_ERRORS as error:
        raise LikewiseError(f"Cannot read {path} as a zip file ({error}). Download it again.") from None
