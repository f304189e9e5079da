"""HuRIC's .hrc files: robot commands with their frames and arguments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from likewise.core.errors import LikewiseError
from likewise.core.messages import Span
from likewise.data.table import Row, Table


def read(path: Path) -> Table:
    """A row for each argument in a file or a folder."""
    rows = [
        Row(place, {"text": cells["text"], "label": one["role"], "argument": _argument(frame, one["span"])})
        for place, cells, *_ in read_commands(path)
        for frame in cells["frames"]
        for one in frame["arguments"]
    ]
    return Table(str(path), ["text", "label", "argument"], lambda: rows)


def read_commands(path: Path) -> Table:
    """A row for each sentence. The corpus's parse is not used."""
    files = sorted(path.rglob("[!.]*.hrc")) if path.is_dir() else [path]
    if not files:
        raise LikewiseError(f"{path} is a folder without .hrc files. Give the path of a file instead.")
    rows = [row for file in files for row in _commands(file)]
    return Table(str(path), ["text", "frames"], lambda: rows)


def _argument(frame: dict[str, Any], span: Span) -> dict[str, Any]:
    return {"frame": frame["frame"], "predicate": frame["predicate"], "span": span}


def _commands(path: Path) -> Iterator[Row]:
    try:
        for command in ElementTree.parse(path).iter("command"):
            yield Row(str(path), _cells(command))
    except (OSError, ElementTree.ParseError, ValueError) as error:
        raise LikewiseError(f"Cannot read {path}: {error}.") from None
    except KeyError as error:
        raise LikewiseError(f"Cannot read {path}: the attribute or token {error} is missing.") from None


def _cells(command: ElementTree.Element) -> dict[str, Any]:
    text, spans = "", {}
    for token in command.iterfind("tokens/token"):
        text += " " if text else ""
        spans[token.attrib["id"]] = len(text), len(text) + len(token.attrib["surface"])
        text += token.attrib["surface"]

    def span(element: ElementTree.Element, tokens: str) -> Span:
        covered = [spans[token.attrib["id"]] for token in element.iterfind(tokens)]
        if not covered:
            raise ValueError(f"a {element.tag} has no token")
        return min(covered)[0], max(covered)[1]

    frames = [
        {
            "frame": frame.attrib["name"],
            "predicate": span(frame, "lexicalUnit/token"),
            "arguments": [
                {"role": element.attrib["type"], "span": span(element, "token")}
                for element in frame.iterfind("frameElements/frameElement")
            ],
        }
        for frame in command.iterfind("semantics/frames/frame")
    ]
    return {"text": text, "frames": frames}
