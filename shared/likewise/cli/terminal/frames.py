"""A command's frames, for a terminal."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from likewise.cli.terminal.evidence import Chart
from likewise.core.messages import Decision, Frame, Span
from likewise.core.terminal import printable
from likewise.data.example import parts_in
from likewise.explanation.percents import verdict


def command_lines(decision: Decision, console: Console) -> Iterator[Text]:
    """For each frame the sentence with its spans marked, and then each span's reason."""
    yield from (_marked(decision.text, frame) for frame in decision.frames)
    if decision.abstained:
        yield Text(printable(decision.explanation.text), "yellow")
    for (argument, part), (_, label) in zip(decision.parts, parts_in(decision), strict=True):
        why, name = part.explanation, part.frame if isinstance(part, Frame) else part.role
        yield Text()
        yield Text.assemble(
            (printable(f'{name} "{decision.text[slice(*argument.span)]}"'), "bold"),
            f"  {verdict(part.confidence, part.abstained)}",
        )
        yield Text(printable(why.text))
        yield from Chart(decision.model_copy(update={"explanation": why, "labels": [label]}), console).lines()


def _marked(text: str, frame: Frame) -> Text:
    marks: list[tuple[Span, str, bool]] = [(frame.predicate, frame.frame, frame.abstained)]
    marks += [(one.span, one.role, one.abstained) for one in frame.arguments]
    line, position = Text("  "), 0
    for (start, end), name, unsure in sorted(marks):
        line.append(printable(text[position:start]))
        line.append(printable(f"[{text[start:end]}]"), "bold yellow" if unsure else "bold green")
        line.append(printable(name + "?" * unsure), "dim")
        position = end
    return line.append(printable(text[position:]))
