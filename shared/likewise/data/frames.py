"""Labelled commands: a text with `frames`, in the form that a decision has them."""

import itertools
import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, TypeAdapter, ValidationError

from likewise.core.errors import LikewiseError, describe
from likewise.core.messages import NONE, PREDICATE, Argument, CorrectFrame, CorrectRole, Span
from likewise.data import names
from likewise.data.example import Part, overlap, pair, unpair
from likewise.data.reading import Reading
from likewise.data.table import Row, Table, as_label

log = logging.getLogger(__name__)

FIRST_FRAME = "frames[0]"  # a column that is added
LETTER = r"[^\W\u2e80-\ud7af]"  # not of Chinese, Japanese or Korean, whose words a span may divide


def _name(given: str) -> str:
    if not (name := as_label(given)) or "." in name or name in (NONE, PREDICATE):
        raise ValueError(f"{given!r} cannot be a name, which must not be empty or hold a full stop")
    return name


Name = Annotated[str, AfterValidator(_name)]


class LabelledArgument(BaseModel):
    role: Name
    span: Span | str  # or its words


class LabelledFrame(BaseModel):
    frame: Name
    predicate: Span | str
    arguments: list[LabelledArgument]


_FRAMES = TypeAdapter(list[LabelledFrame])


def for_commands(reading: Reading) -> Reading:
    if reading.label_column or reading.several_labels != "skip" or len(reading.text_column) > 1:
        raise LikewiseError("Commands have one text and their `frames`, so no option for labels applies.")
    own = {"text_column": reading.text_column or ("text",), "label_column": FIRST_FRAME}
    return reading.model_copy(update=own | {"several_labels": "whole"})


def with_parts(table: Table, reading: Reading) -> Table:
    """A row without `frames` has no label. An empty list says that the text holds no command."""
    if not table.columns:
        return table
    if not (column := _called(table, "frames")):
        log.warning("%s has no `frames`, so only its marks of privacy are read.", table.name or "The data")
    text_column = _called(table, reading.text_column[0]) or reading.text_column[0]

    def rows() -> Iterator[Row]:
        for row in table:
            if row.text(column) and row.text(text_column):
                parts = parts_of(str(row.get(text_column)), row.get(column or ""), row.place)
                row = row._replace(cells={**row.cells, FIRST_FRAME: first_frame(parts)}, parts=parts)
            yield row

    return replace(table, columns=[*table.columns, FIRST_FRAME], read=rows)


def refuse_as_labels(table: Table, reading: Reading) -> Table:
    if "frames.predicate" in table.nested and not (reading.label_column or "label" in table.columns):
        raise LikewiseError(f"{table.name or 'The data'} holds commands with frames. Add --task commands.")
    return table


def _called(table: Table, name: str) -> str | None:
    return next((column for column in table.columns if names.plain(column) == names.plain(name)), None)


def first_frame(parts: tuple[Part, ...]) -> str:
    return parts[0].label if parts else NONE


def parts_of(text: str, frames: Any, place: str) -> tuple[Part, ...]:
    """Each frame, in the order of the text, and then its arguments."""
    try:
        given = _FRAMES.validate_json(frames) if isinstance(frames, str) else _FRAMES.validate_python(frames)
        found = sorted((_parts(text, one) for one in given), key=lambda own: own[0].argument.span)
    except ValidationError as error:
        raise LikewiseError(f"{place}: the frames are not valid. {describe(error)}.") from None
    except ValueError as error:
        raise LikewiseError(f"{place}: {error}") from None
    if overlap(parts := tuple(itertools.chain.from_iterable(found))):
        raise LikewiseError(f"{place}: a frame's spans must not overlap.")
    return parts


def as_frames(parts: tuple[Part, ...]) -> list[CorrectFrame]:
    frames = list[CorrectFrame]()
    for own, label in parts:
        if own.frame == PREDICATE:
            frames.append(CorrectFrame(frame=label, predicate=own.span, arguments=[]))
        else:
            frames[-1].arguments.append(CorrectRole(role=unpair(label)[1], span=own.span))
    return frames


def _parts(text: str, frame: LabelledFrame) -> list[Part]:
    predicate = _span(text, frame.predicate)
    roles = sorted((_span(text, one.span), one.role) for one in frame.arguments)
    return [
        Part(Argument(frame=PREDICATE, predicate=predicate, span=predicate), frame.frame),
        *(
            Part(Argument(frame=frame.frame, predicate=predicate, span=span), pair(frame.frame, role))
            for span, role in roles
        ),
    ]


def _span(text: str, given: Span | str) -> Span:
    if isinstance(given, str):
        edge = f"(?:(?<!{LETTER})|(?!{LETTER}))"
        found = [one.span() for one in re.finditer(edge + re.escape(given.strip()) + edge, text)]
        if len(found) != 1 or not given.strip():
            raise ValueError(
                f"{given!r} stands {len(found)} times in the text. Copy it exactly, or give [start, end]."
            )
        return found[0]
    start, end = given
    if not 0 <= start < end <= len(text):
        raise ValueError(f"the span [{start}, {end}] needs 0 <= start < end <= {len(text)}.")
    if any(re.fullmatch(2 * LETTER, text[at - 1 : at + 1]) for at in given if at):
        raise ValueError(
            f"the span [{start}, {end}] cuts a word. It counts characters from 0, without the end."
        )
    return given
