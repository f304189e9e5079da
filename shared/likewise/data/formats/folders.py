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

log = logging.getLogger(__name__)

# Hidden files, documents about the data, and the bookkeeping of mail servers and of Hugging Face.
OTHER = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.(?:git|cache|ipynb_checkpoints)/|tmp/[^/]*$|(?:\.|readme|licen[cs]e|dovecot)[^/]*$"
    r"|(?:maildirfolder|subscriptions|thumbs\.db|desktop\.ini|(?:dataset_\w+|state)\.json)$)|\.(?:md|py|msf)$|/$",
    re.I,
)
SPLIT = re.compile(r"(?:^|[/_.-])(train|test|dev|val|valid|validation)(?=[/.]|-\d)", re.I)
MAILDIR = re.compile(r"(?:^|/)(?:cur|new)/[^/]*$")


def data_files(files: Iterable[str], source: str, wanted: str | None) -> list[str]:
    """Those of one split, or those that `wanted` names: a split, a file or a folder."""
    found, splits = sorted(one for one in files if not OTHER.search(one)), defaultdict[str, list[str]](list)
    for one in found:
        if split := SPLIT.search(one):
            splits[split[1].lower()].append(one)
    if within := [one for one in found if wanted and PurePosixPath(one).is_relative_to(wanted)]:
        return within
    if len(splits) > 1 and wanted not in splits:
        raise LikewiseError(f"{source} holds the splits {', '.join(splits)}. Choose one with --records.")
    if not found:
        raise LikewiseError(f"{source} holds no data.")
    return splits.get(wanted or "") or next(iter(splits.values()), found)


def joined(source: str, files: Sequence[str], tables: Mapping[str, Table]) -> Table:
    """The `tables` that some of the `files` are. Unless rows have labels, each gets that of its file."""
    with_text = {file: table for file, table in tables.items() if _has_texts(table)} or tables
    if others := [file for file in files if file not in with_text]:
        log.warning("Files in %s that are unlike the rest, and left out: %s", source, ", ".join(others[:10]))
    labels = dict(zip(with_text, labels_of([*with_text]), strict=True))
    columns = [*dict.fromkeys(name for table in with_text.values() for name in table.columns)]
    nested = [*dict.fromkeys(name for table in with_text.values() for name in table.nested)]
    own = [name for name in (*columns, *nested) if names.names_label(name, surely=True)]
    is_labelled = any(row.text(name) for table in with_text.values() for row in table for name in own)
    if is_labelled or not any(labels.values()):
        return Table(
            source, columns, lambda: (row for one in with_text.values() for row in one), nested=nested
        )

    def rows() -> Iterator[Row]:
        for file, table in with_text.items():
            for row in table:
                yield row._replace(cells={**row.cells, "label": labels[file]})

    return Table(source, [*dict.fromkeys([*columns, "label"])], rows, nested=nested)


def labels_of(files: Sequence[str]) -> list[str]:
    """The first folder in which they differ, or what differs in their names. Numbered files have none."""
    paths = [PurePosixPath(MAILDIR.sub("/mail", one).lstrip("/")).parts for one in files]
    shared = len(_common([parts[:-1] for parts in paths]))
    if any(len(parts) > shared + 1 for parts in paths):
        return [parts[shared].lstrip(".") if len(parts) > shared + 1 else "" for parts in paths]
    words = [re.split(r"(?=[_.-])", parts[-1]) for parts in paths]
    ending = len(_common([own[:0:-1] for own in words]))
    stems = ["".join(own[: len(own) - ending]) for own in words]
    is_numbered = 2 * sum(bool(re.search(r"\d", one)) for one in stems) > len(stems)
    return [""] * len(stems) if is_numbered or len(set(stems)) == 1 else stems


def _common(sequences: Sequence[Sequence[str]]) -> list[tuple[str, ...]]:
    """What they all begin with."""
    return [*itertools.takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))]


def _has_texts(table: Table) -> bool:
    named = [name for name in (*table.columns, *table.nested) if names.names_text(name, surely=True)]
    cells = (row.get(name) for row in table for name in named)
    return any(isinstance(cell[0] if isinstance(cell, list) and cell else cell, str) for cell in cells)
