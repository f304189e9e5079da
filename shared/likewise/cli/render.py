"""Results and figures, for a terminal or as JSON."""

import sys

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from likewise.messages import Citation, Decision, Rejection, Result
from likewise.terminal import printable

console = Console(markup=False, emoji=False, highlight=False)


def show(result: Result, as_json: bool) -> None:
    if as_json:
        # JSON is UTF-8 whatever the locale.
        sys.stdout.buffer.write(printable(result.model_dump_json()).encode() + b"\n")
        sys.stdout.buffer.flush()
    elif isinstance(result, Rejection):
        _show_rejection(result)
    else:
        _show_decision(result)


def _show_decision(decision: Decision) -> None:
    explanation = decision.explanation
    others = [f"{label} {score:.0%}" for label, score in list(decision.scores.items())[1:3] if score >= 0.01]
    heading = Text.assemble(
        (f" {printable(decision.label)} ", "bold reverse green"), f" {decision.confidence:.0%}"
    )
    heading.append(printable(f"  ({', '.join(others)})") if others else "", "dim")
    console.print(heading)
    sentence = Text(printable(explanation.text))
    sentence.highlight_regex(r'"[^"]*"', "cyan")
    console.print(sentence, soft_wrap=not console.is_terminal)
    citations = Table.grid(padding=(0, 2))
    for column in range(4):
        citations.add_column(no_wrap=column < 3, overflow="fold")
    for cited in (*explanation.supporting, *explanation.opposing):
        citations.add_row(*_citation(cited))
    if citations.row_count:
        console.print(Padding.indent(citations, 2))
    console.print()


def _citation(cited: Citation) -> tuple[Text, ...]:
    text = cited.text[slice(*cited.argument.span)] if cited.argument else cited.text
    return (
        Text(f"{cited.relevance:+.2f}", "green" if cited.relevance > 0 else "red"),
        Text(f"{cited.similarity:.0%} alike", "dim"),
        Text(printable(cited.label), "bold"),
        Text(printable(text)),
    )


def _show_rejection(rejection: Rejection) -> None:
    console.print(
        Text.assemble((" rejected ", "bold reverse red"), printable(f" {rejection.id}: {rejection.code}"))
    )
    console.print(printable(rejection.message), end="\n\n", soft_wrap=True)
