"""Results, for a terminal or as JSON."""

import sys
import textwrap

from rich.console import Console
from rich.text import Text

from likewise.cli.terminal.evidence import Chart
from likewise.cli.terminal.frames import command_lines
from likewise.commands.display import on_one_line
from likewise.core.messages import NONE, Decision, Rejection, Result
from likewise.core.terminal import printable
from likewise.explanation.percents import verdict, whole_percent

HINTS = {
    "sure": "how likely the label is to be right",
    "not sure": "the text is left to a person, and the sentence says why",
    "evidence": "the training examples that made the whole decision, each with its share of the vote",
    "weight": "how far a training example moved the decision",
    "alike": "how close an example is to the text, and by which words; a~b are matching words",
    "usually": "how close that example is to an average text",
}
TRUNCATED = "The text was too long to be judged in full."

console = Console(markup=False, emoji=False, highlight=False)
hinted: set[str] = set()  # a term is explained only under the first result that uses it


def show(result: Result, as_json: bool) -> None:
    if as_json:
        write(json_line(result))
    elif isinstance(result, Rejection):
        _show_rejection(result)
    else:
        _show_decision(result)


def json_line(result: Result) -> bytes:
    """UTF-8 whatever the locale."""
    return printable(result.model_dump_json()).encode() + b"\n"


def write(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def _show_decision(decision: Decision) -> None:
    console.print(_heading(decision), soft_wrap=not console.is_terminal)
    for parent in {one.label: one for one in decision.groups}.values():
        name = decision.explanation.names.get(parent.label, parent.label)
        console.print(
            printable(f"Under {name}: {verdict(parent.confidence, parent.abstained)}"),
            style="bold",
            soft_wrap=True,
        )
    if decision.frames:
        _show_command(decision)
    else:
        _show_reasons(decision)
    if terms := [term for term in _terms(decision) if term not in hinted]:
        hinted.update(terms)
        console.print()
    for term in terms:
        hint = textwrap.fill(f"  {term}: {HINTS[term]}", console.width, subsequent_indent="    ")
        console.print(hint, style="dim")
    console.print()


def _show_command(decision: Decision) -> None:
    if decision.truncated:
        console.print(TRUNCATED, style="yellow")
    for line in command_lines(decision, console):
        console.print(line, soft_wrap=not console.is_terminal)


def _show_reasons(decision: Decision) -> None:
    console.print(printable(decision.explanation.text), soft_wrap=not console.is_terminal)
    if decision.truncated:
        console.print(TRUNCATED, style="yellow")
    if (judged := decision.judged) and judged != [(0, len(decision.text))]:
        count = sum(end - start for start, end in judged)
        console.print(f"It rests on {count:,} of the text's {len(decision.text):,} characters.", style="dim")
    if lines := list(Chart(decision, console).lines()):
        console.print(Text("\n").join([Text(), *lines]), soft_wrap=True)


def _heading(decision: Decision) -> Text:
    why = decision.explanation
    name = why.names.get(decision.label, decision.label)
    if why.threshold is not None:
        return _several_heading(decision)
    if decision.frames or (decision.label == NONE and why.evidence and why.evidence[0].argument):
        style = f"bold reverse {'yellow' if decision.abstained else 'green'}"
        badge = printable(f" {on_one_line(decision) or 'no command'} ")
        return Text.assemble((badge, style), "  not sure" * bool(decision.unsure))
    badge, colour = (f" {name}? ", "yellow") if decision.abstained else (f" {name} ", "green")
    sure = verdict(decision.confidence, decision.abstained)
    if "fits_no_label" in decision.doubts:
        badge, sure = f" {name} ", "nothing fits"
    # A sparse model's runners-up are in its evidence. Its other scores are only doubt, spread evenly.
    runners_up = [] if why.evidence else list(decision.scores.items())[1:3]
    others = [f"{why.names.get(label, label)} {whole_percent(p)}%" for label, p in runners_up if p >= 0.01]
    return Text.assemble(
        (printable(badge), f"bold reverse {colour}"),
        (printable(f" ({decision.label})") if name != decision.label else "", "dim"),
        f"  {sure}",
        (printable(f"  (next: {', '.join(others)})") if others else "", "dim"),
    )


def _several_heading(decision: Decision) -> Text:
    names, style = decision.explanation.names, f"bold reverse {'yellow' if decision.abstained else 'green'}"
    badges = (Text(printable(f" {names.get(one, one)} "), style) for one in decision.labels or ["no label"])
    return Text(" ").join(badges).append("  not sure" * decision.abstained)


def _terms(decision: Decision) -> list[str]:
    why, sure = decision.explanation, "not sure" if decision.abstained else "sure"
    if why.threshold is not None and not decision.abstained:
        return ["evidence", "alike"]
    if why.evidence:
        return [sure, "evidence", "alike"]
    return [sure, "weight", "alike", "usually"] if why.citations else [sure]


def _show_rejection(rejection: Rejection) -> None:
    console.print(
        Text.assemble((" rejected ", "bold reverse red"), printable(f" {rejection.id}: {rejection.code}"))
    )
    console.print(printable(rejection.message), end="\n\n", soft_wrap=True)
