"""A reader for each format, and the choice among them."""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path

from likewise.core.errors import LikewiseError
from likewise.core.text_files import READ_ERRORS, TextFile
from likewise.data.formats import delimited, huric, json_records, lines, parquet, rasa, workbooks
from likewise.data.header import Layout
from likewise.data.table import Table

BY_ENDING: dict[str, Callable[[TextFile], Table]] = {
    ".yml": rasa.read,
    ".yaml": rasa.read,
    ".label": lines.read_uiuc,
    ".klp": lines.read_kelp,
}
JSON, DELIMITED = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
# What is not read, by its name or by how it begins.
UNREAD = {
    "an Apple Numbers file": r"\.numbers$",
    "a document": r"\.(docx|pdf|rtf)$",
    "a database": r"\.(sqlite3?|db|duckdb)$",
    "a pickle, which could run code": r"\.(pkl|pickle)$",
    "an Arrow, Avro or spaCy file": r"\.(arrow|feather|avro|spacy)$",
    "an archive that has to be unpacked": r"\.(tar|tgz|7z|rar|bz2|xz|zst)$",
}
UNREAD_TEXT = {
    "Rasa's Markdown, which `rasa data convert nlu` turns into YAML": r"## *intent:",
    "XML or HTML": r"<(\?xml|!doctype|html)",
}


def ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_table(path: Path, layout: Layout) -> Table:
    """The format follows from the file's name, else from its content."""
    if not path.exists():
        raise LikewiseError(f"There is no file {path}.")
    if path.is_dir() or ending(path) == ".hrc":
        return _folder(path, layout) if path.is_dir() and not any(path.rglob("*.hrc")) else huric.read(path)
    _refuse(path, UNREAD, lambda pattern: re.search(pattern, ending(path)))
    if ending(path) == ".parquet":
        return parquet.read(path)
    members = _members(path)
    if ending(path) in workbooks.ENDINGS or {"[Content_Types].xml", "content.xml"}.intersection(members):
        return workbooks.read(path, layout)
    member = _member(path, members, layout.records) if members else None
    file, kind = TextFile(path, layout.encoding, member), ending(Path(member or path))
    first = next(file.head(), "").lstrip()
    if reader := BY_ENDING.get(kind):
        return reader(file)
    if kind in JSON or (kind not in DELIMITED and first.startswith(("{", "["))):
        return json_records.read(file, None if layout.records == member else layout.records)
    _refuse(
        path, UNREAD_TEXT, lambda pattern: kind not in DELIMITED and re.match(pattern, first, re.IGNORECASE)
    )
    if (kind not in DELIMITED or re.match(r"__label__[^\s,;]+ ", first)) and (
        reader := lines.reader_of(file)
    ):
        return reader(file)
    return delimited.read(file, layout)


def _refuse(path: Path, kinds: dict[str, str], fits: Callable[[str], object]) -> None:
    for kind in (kind for kind, pattern in kinds.items() if fits(pattern)):
        raise LikewiseError(
            f"{path} is {kind}. Likewise reads CSV, workbooks, JSON, YAML and Parquet instead."
        )


def _folder(path: Path, layout: Layout) -> Table:
    """Rasa's, in which stories and rules are passed over."""
    files = sorted(file for file in path.rglob("[!.]*") if BY_ENDING.get(ending(file)) is rasa.read)
    if not (rows := [row for file in files for row in rasa.rows_in(TextFile(file, layout.encoding))]):
        raise LikewiseError(
            f"{path} is a folder without .hrc files or Rasa's NLU data. Name the files in it."
        )
    return Table(str(path), ["text", "label"], lambda: rows)


def _members(path: Path) -> list[str]:
    try:
        if not (path.is_file() and zipfile.is_zipfile(path)):
            return []
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except READ_ERRORS as error:
        raise LikewiseError(f"Cannot read {path} as a zip file ({error}). Download it again.") from None


def _member(path: Path, members: list[str], wanted: str | None) -> str:
    files = [
        name for name in members if not re.search(r"/$|(^|/)(\.|__MACOSX|readme|licen[cs]e)", name, re.I)
    ]
    found = [wanted] if wanted in files else files
    if len(found) != 1 or ending(Path(found[0] or "")) in (*workbooks.ENDINGS, ".parquet", ".zip", ".hrc"):
        raise LikewiseError(
            f"{path} is a zip file that holds {', '.join(files[:30]) or 'no data'}. Unzip it, or "
            "choose one text file with --records."
        )
    return str(found[0])
