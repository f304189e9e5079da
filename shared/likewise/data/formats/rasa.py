"""Rasa's nlu.yml."""

import re
from collections.abc import Iterator
from typing import Any

from likewise.core.errors import LikewiseError
from likewise.core.text_files import TextFile
from likewise.data.table import Row, Table

# [text](entity), [text]{"entity": ...} and [text][{"entity": ...}, ...]
ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\])")


def read(file: TextFile) -> Table:
    if not (rows := rows_in(file)):
        raise LikewiseError(f"{file.path} has no list under `nlu:`, as Rasa's training data has.")
    return Table(str(file.path), ["text", "label"], lambda: rows)


def rows_in(file: TextFile) -> list[Row]:
    import yaml

    try:
        # Nodes rather than values: they know their lines, and the intents "yes" and "no" stay words.
        documents = list(yaml.compose_all(file.read(), yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise LikewiseError(f"{file.path} is not valid YAML: {' '.join(str(error).split())}") from None
    sections = [
        nlu for document in documents if (nlu := _fields(document).get("nlu")) and nlu.id == "sequence"
    ]
    blocks = (_fields(block) for section in sections for block in section.value)
    return [
        Row(f"{file.path}, line {line}", {"text": ENTITY.sub(r"\1", text), "label": _scalar(block["intent"])})
        for block in blocks
        if "intent" in block and "examples" in block  # and not a synonym, a regex or a lookup table
        for line, text in _examples(block["examples"], file)
    ]


def _examples(node: Any, file: TextFile) -> Iterator[tuple[int, str]]:
    if node.id == "sequence":
        for item in node.value:
            yield item.start_mark.line + 1, _scalar(_fields(item).get("text", item))
        return
    for number, line in enumerate(_scalar(node).split("\n"), start=node.start_mark.line + 2):
        if line.strip().startswith("-"):
            yield number, line.strip()[1:]
        elif line.strip() and not line.strip().startswith("#"):
            raise LikewiseError(f"{file.path}, line {number}: an example must begin with '- '.")


def _fields(node: Any) -> dict[str, Any]:
    return {_scalar(key).lower(): value for key, value in node.value} if node.id == "mapping" else {}


def _scalar(node: Any) -> str:
    return str(node.value) if node.id == "scalar" else ""
