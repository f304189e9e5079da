"""Many files as one table: a folder or a file for each label, or the shards of a data set."""

import itertools
import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from likewise.core.errors import LikewiseError
from likewise.data import names
from likewise.data.table import Row, Table
from likewise.text.cleaning.sentences import COURTESY
from likewise.text.cleaning.signatures import SIGN_OFF

log = logging.getLogger(__name__)

# Hidden files, documents about the data, and the bookkeeping of mail servers and of Hugging Face.
OTHER = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.(?:git|cache|ipynb_checkpoints)/|tmp/\d[^/]*$|(?:\.|README|LICEN[CS]E\b|dovecot)[^/]*$"
    r"|(?:[Rr]eadme(?:\.\w+)?|maildirfolder|Thumbs\.db|desktop\.ini|(?:dataset_\w+|state)\.json)$)|/$"
)
SPLIT = re.compile(r"(?:^|[/_.-])(train|test|dev|val|valid|validation)(?=[/_.-])", re.I)
MAILDIR = re.compile(r"(?:^|/)(?:cur|new)/[^/]*$")
FILE = "file"  # the column that says where a row came from


def data_files(files: Iterable[str], source: str, wanted: str | None) -> list[str]:
    """All, or those that `wanted` names: a split, a file or a folder."""
    found, splits = sorted(one for one in files if not OTHER.search(one)), defaultdict[str, list[str]](list)
    for one in found:
        if split := SPLIT.search(one):
            splits[split[1].lower()].append(one)
    if within := [one for one in found if wanted and PurePosixPath(one).is_relative_to(wanted)]:
        return within
    if len(splits) > 1 and "train" in splits and wanted not in splits:  # a lone "dev" is a team
        raise LikewiseError(f"{source} holds the splits {', '.join(splits)}. Choose one with --records.")
    if not found:
        raise LikewiseError(f"{source} holds no data.")
    return splits.get(wanted or "") or found


def joined(source: str, files: Sequence[str], tables: Mapping[str, Table]) -> Table:
    """The `tables` that some of the `files` are. Unless rows have labels, each gets that of its file."""
    kept = {file: table for file, table in tables.items() if _has_texts(table)} or tables
    if others := [file for file in files if file not in kept]:
        log.warning("Files in %s that are unlike the rest, and left out: %s", source, ", ".join(others[:10]))
    if not kept:
        raise LikewiseError(f"{source} holds no text.")
    labels = dict(zip(kept, labels_of([*kept]), strict=True))
    columns = [*dict.fromkeys(name for table in kept.values() for name in table.columns)]
    nested = [*dict.fromkeys(name for table in kept.values() for name in table.nested)]
    by_file = any(labels.values()) and not _may_have_labels([*kept.values()], [*columns, *nested])

    def rows() -> Iterator[Row]:
        for file, table in kept.items():
            label = {"label": labels[file]} if by_file else {}
            yield from (row._replace(cells={FILE: file, **row.cells, **label}) for row in table)

    return Table(source, [*dict.fromkeys([*columns, *["label"] * by_file, FILE])], rows, nested=nested)


def _may_have_labels(tables: Sequence[Table], columns: Sequence[str]) -> bool:
    """Whether a column is named like a label's, or has a few words that recur."""
    rows = [row for table in tables for row in table]
    for name in (one for one in columns if not (names.names_text(one) or names.is_bookkeeping(one))):
        cells = [cell for row in rows if isinstance(row.get(name), str | list) and (cell := row.text(name))]
        is_named = names.names_label(name, surely=True) and any(row.text(name) for row in rows)
        if is_named or 1 < len(set(cells)) <= len(cells) / 2:
            return True
    return False


def is_list(lines: Iterable[str]) -> bool:
    """Whether each line can be a text of its own, as those of a letter cannot."""
    ends = (one for one in map(str.strip, lines) if one.endswith(","))  # as "Hello," and "Regards," do
    return not any(COURTESY.fullmatch(one) or SIGN_OFF.fullmatch(one) for one in ends)


def labels_of(files: Sequence[str]) -> list[str]:
    """The first folder in which they differ, or what differs in their names. Numbered files have none."""
    paths = [PurePosixPath(MAILDIR.sub("/mail", one).lstrip("/")).parts for one in files]
    shared = len(_common([parts[:-1] for parts in paths]))
    if any(len(parts) > shared + 1 for parts in paths):
        return [
            parts[shared].lstrip(".").removesuffix(".mbox") if len(parts) > shared + 1 else ""
            for parts in paths
        ]
    words = [re.split(r"(?=[_.-])", parts[-1]) for parts in paths]
    ending = len(_common([own[:0:-1] for own in words]))
    stems = ["".join(own[: len(own) - ending]) for own in words]
    is_numbered = all(re.search(r"\d", one) for one in stems)
    return [""] * len(stems) if is_numbered or len(set(stems)) == 1 else stems


def _common(sequences: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """What they all begin with."""
    return [*itertools.takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))]


def _has_texts(table: Table) -> bool:
    named = [name for name in (*table.columns, *table.nested) if names.names_text(name, surely=True)]
    cells = (row.get(name) for row in table for name in named)
    return any(isinstance(cell[0] if isinstance(cell, list) and cell else cell, str) for cell in cells)
