"""Lists of landmarks, for a terminal or as JSON."""

import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from likewise.model.folder import Landmark

SHOWN, WIDTH = 5, 100


def quoted(text: str) -> str:
    """On one line, and short enough for a list."""
    text = " ".join(text.split())
    return f'"{text if len(text) <= WIDTH else text[: WIDTH - 3] + "..."}"'


def named(landmark: "Landmark") -> str:
    phrase = f"{quoted(landmark.text[slice(*landmark.argument.span)])} in " if landmark.argument else ""
    phrase += f"the {landmark.kind} " * (landmark.kind != "example")
    return f"{phrase}{quoted(landmark.text)} ({landmark.label}{f', id {landmark.id}' if landmark.id else ''})"


def landmark_json(landmark: "Landmark") -> dict[str, Any]:
    pairs = {name: dict(own) for name in ("fields", "parents") if (own := getattr(landmark, name))}
    return landmark.model_dump(include={"id", "label", "labels", "text", "argument", "kind"}) | pairs


def listed(title: str, lines: Iterable[str], most: int | None = SHOWN, count: int = 0) -> Iterator[str]:
    """`count` is their number, where `lines` are only the first."""
    if every := list(lines):
        shown, count = every[:most], count or len(every)
        more = [f"and {count - len(shown):,} more"] * (len(shown) < count)
        yield f"{title}: {count:,}\n" + textwrap.indent("\n".join([*shown, *more]), "  ")
