"""JSON and JSON Lines."""

import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text_files import ANY_LENGTH, TextFile
from likewise.data import names
from likewise.data.nesting import DEEPEST, fields_in
from likewise.data.table import Row, Table

SPLITS = {"train", "test", "dev", "val", "valid", "validation"}
PIECE = {"text", "userDefined", "alias", "meta", "entity", "entityType", "slot_name"}  # its fields


def read(file: TextFile, wanted: str | None = None) -> Table:
    name = str(file.path)
    if _is_one_a_line(file):
        return records_table(
            name,
            lambda: ((f"{name}, line {n}", _loads(line, name, n)) for n, line in file.numbered(ANY_LENGTH)),
        )
    text = file.read()
    records = _records(_loads(text, name, 1), name, wanted) if text.strip() else []
    return records_table(name, lambda: ((f"{name}, item {n}", one) for n, one in enumerate(records, start=1)))


def records_table(name: str, read: Callable[[], Iterable[tuple[str, Any]]]) -> Table:
    """A table of objects, or of lists, whose columns are then called by their positions."""

    def rows() -> Iterator[Row]:
        for place, record in read():
            if isinstance(record, Mapping):
                yield Row(
                    place, cells := {str(key).strip(): v for key, v in record.items()}, fields_in(cells)
                )
            elif isinstance(record, list | tuple):
                yield Row(
                    place, cells := {str(n): v for n, v in enumerate(record, start=1)}, fields_in(cells)
                )
            elif isinstance(record, str):
                yield Row(place, {"text": record})
            else:
                raise LikewiseError(
                    f'{place}: expected an object, such as {{"text": "...", "label": "..."}}.'
                )

    columns, nested = dict[str, None](), dict[str, None]()
    for row in rows():
        columns |= dict.fromkeys(row.cells)
        nested |= dict.fromkeys(row.nested)
    return Table(name, list(columns), rows, nested=[field for field in nested if field not in columns])


def _is_one_a_line(file: TextFile) -> bool:
    lines = [line for _, line in itertools.islice(file.numbered(ANY_LENGTH), 2)]
    if len(lines) < 2:
        return False
    try:
        json.loads(lines[0])
    except (ValueError, RecursionError):
        return lines[0].strip().startswith("{") and lines[1].strip().startswith("{")  # with a bad first line
    return True


def _loads(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False, object_hook=_with_pieces_joined)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise LikewiseError(
            f"{name}, line {line}: not valid JSON ({getattr(error, 'msg', error)})."
        ) from None


def _with_pieces_joined(record: dict[str, Any]) -> dict[str, Any]:
    """Chatbot builders cut a text wherever it names an entity, and keep its spaces."""
    key = next((key for key in ("data", "parts") if _is_list_of(dict, record.get(key))), None)
    if not key or "text" in record:
        return record
    if not all(isinstance(one.get("text"), str) and one.keys() <= PIECE for one in record[key]):
        return record
    texts = [one["text"] for one in record[key]]
    is_marked = any(one.keys() - {"text", "meta"} for one in record[key])
    if is_marked or all(" " in a[-1:] + b[:1] for a, b in itertools.pairwise(texts)):
        return {name: value for name, value in record.items() if name != key} | {"text": "".join(texts)}
    return record


def _records(value: Any, name: str, wanted: str | None) -> list[Any]:
    """The list of records within a document."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    has_text = any(names.names_text(key) and isinstance(part, str) for key, part in value.items())
    is_one = has_text or (_has_replies(value) and any(isinstance(part, str) for part in value.values()))
    lists = [part for part in value.values() if _is_list_of(dict, part)]
    is_command = any("predicate" in part[0] for part in lists)  # whose frames are no records
    if is_one and not wanted and (is_command or not lists):
        return [value]
    sets = dict(_sets(value, "", wanted))
    merits = {key: _merit(key, own) for key, own in sets.items()}
    best = max(merits.values(), default=())
    # A set of private texts must not be passed over, since it may mark those of another.
    found = [
        key for key in sets if (key == wanted if wanted else merits[key] == best or names.names_private(key))
    ]
    if len(found) == 1 or not (sets or wanted):
        return sets[found[0]] if found else [value]
    raise LikewiseError(
        f"{name} holds several sets of records: {', '.join([*(found or sets)][:30])}. "
        "Choose one with --records."
    )


def _sets(value: Any, path: str, wanted: str | None) -> Iterator[tuple[str, list[Any]]]:
    """Each by its dotted name."""
    if isinstance(value, list) and value:
        yield path, value
    elif isinstance(value, dict) and path.count(".") < DEEPEST:
        if wanted in (None, path) and (records := _as_records(value)):
            yield path, records
            return
        for key, part in value.items():
            yield from _sets(part, f"{path}.{key}" if path else key, wanted)


def _as_records(value: dict[str, Any], depth: int = 0) -> list[Any] | None:
    """Of an object that is itself a table: as pandas writes one, or with the texts of each label."""
    if _is_list_of(str | int, columns := value.get("columns")) and _is_list_of(list, value.get("data")):
        return [dict(zip(columns or (), row, strict=False)) for row in value["data"]]
    parts: dict[str, Any] = {k: part for k, part in value.items() if isinstance(part, list | dict) and part}
    objects = (
        len(parts) > 1
        and _is_list_of(dict, [*parts.values()])
        and len({*map(frozenset, parts.values())}) == 1
    )
    named = any(map(names.names_text, parts)) and any(
        names.names_label(k) or names.names_id(k) for k in parts
    )
    indexed = objects and all(map(str.isdecimal, next(iter(parts.values()))))
    repeats = [
        len(set(part)) <= len(part) / 2 for part in parts.values() if _is_list_of(str, part) and part[3:]
    ]
    if (named or indexed or sorted(repeats) == [False, True]) and len(
        {len(part) for part in parts.values()}
    ) == 1:
        cells = (part.values() if isinstance(part, dict) else part for part in parts.values())
        if not all(_is_list_of(dict, part) for part in parts.values()):  # those would be sets of their own
            return [dict(zip(parts, row, strict=True)) for row in zip(*cells, strict=True)]
    lists = {key: part for key, part in parts.items() if isinstance(part, list)}
    if len(lists) > 1 and all(_is_list_of(str, part) for part in lists.values()) and not {*lists} <= SPLITS:
        return [{"text": text, "label": label} for label, texts in lists.items() for text in texts]
    if (
        objects
        and not depth
        and not any(_as_records(part, 1) for part in parts.values() if not _has_replies(part))
    ):
        return [{"key": key, **part} for key, part in parts.items()]
    return None


def _has_replies(record: dict[str, Any]) -> bool:
    return any(map(names.names_reply, record))


def _is_list_of(kind: Any, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)


def _merit(key: str, records: list[Any]) -> tuple[bool, ...]:
    """How much it looks like labelled texts, by its first records."""
    tables = (dict(enumerate(one)) if isinstance(one, list) else one for one in records[:20])
    first = [{str(k): v for k, v in one.items()} for one in tables if isinstance(one, dict)]
    fields = [pair for one in first for pair in (one | fields_in(one)).items()]
    cells = (cell for _, value in fields for cell in (value if isinstance(value, list) else [value]))
    has_prose = any(isinstance(cell, str) and (len(cell.split()) > 2 or not cell.isascii()) for cell in cells)
    tests = names.names_text, names.names_label, names.names_examples
    return (
        has_prose,
        bool(first),
        "." not in key or has_prose,
        *(any(test(name) for name, _ in fields) for test in tests),
    )
