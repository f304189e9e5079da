"""The options that say how a file is read, added to each command that reads one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeAlias

import typer

Command: TypeAlias = Callable[..., None]


def _name(help: str) -> Any:
    return Annotated[str | None, typer.Option(metavar="NAME", help=help)], None


OPTIONS = {
    "text_column": (
        Annotated[
            list[str] | None,
            typer.Option(metavar="NAME", help="The column of texts; repeat it to join several."),
        ],
        None,
    ),
    "label_column": _name("The column of labels."),
    "parent_column": _name("The column of the labels' groups."),
    "field_column": (
        Annotated[
            list[str] | None,
            typer.Option(
                metavar="NAME", help="A column of categories or numbers beside the text; repeat it."
            ),
        ],
        None,
    ),
    "none_label": _name("The label that stands for (none): no label fits the text."),
    "id_column": _name("The column of the rows' ids."),
    "quotable_column": _name("A column that says yes where a row may be quoted."),
    "private_column": _name("A column that says yes where a row must never be quoted."),
    "header_row": (
        Annotated[int | None, typer.Option(min=0, help="The line number of the header, or 0 for none.")],
        None,
    ),
    "sheet": _name("The sheet to read, if the file is a workbook."),
    "records": _name(
        "What to read, if there is a choice: a list in a JSON file, or a split or file of a folder."
    ),
    "encoding": _name("The file's encoding, such as cp1252 or gbk. By default it is detected."),
    "incomplete": (
        Annotated[
            Literal["skip", "stop"] | None,
            typer.Option(help="What to do with a row that has no text or no label."),
        ],
        None,
    ),
    "several_labels": (
        Annotated[
            Literal["skip", "first", "each", "whole", "keep", "stop"],
            typer.Option(help="What to do with a row that has several labels. `keep` learns them all."),
        ],
        "skip",
    ),
    "task": (
        Annotated[
            Literal["commands"] | None,
            typer.Option(help="With `commands`, a text has frames and their arguments, and not a label."),
        ],
        None,
    ),
}
FOR_TEXTS = ("text_column", "id_column", "header_row", "sheet", "records", "encoding", "incomplete")
FOR_REQUESTS = (*FOR_TEXTS, "field_column")


def with_reading(*names: str) -> Callable[[Command], Command]:
    """Put these options, or all, in the place of the command's parameter `reading`."""

    def decorate(command: Command) -> Command:
        wanted = names or tuple(OPTIONS)

        @functools.wraps(command)
        def wrapped(**arguments: Any) -> None:
            from likewise.data.reading import Reading

            reading = Reading.of(**{name: arguments.pop(name) for name in wanted})
            command(reading=reading, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
        added = [
            inspect.Parameter(name, own[-1].kind, annotation=OPTIONS[name][0], default=OPTIONS[name][1])
            for name in wanted
        ]
        wrapped.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return wrapped

    return decorate
