"""Tables of figures, for a terminal."""

from typing import Any

from rich import box
from rich.table import Column, Table
from rich.text import Text

from likewise.cli.terminal.render import console
from likewise.core.terminal import printable


def _table(first: str, *others: str) -> Table:
    columns = (Column(name, justify="right", no_wrap=True) for name in others)
    return Table(Column(first, overflow="fold"), *columns, box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))


def _show_classes(title: str, classes: dict[str, Any]) -> None:
    table = _table(title, "examples", "precision", "recall", "F1")
    for label, row in classes.items():
        shares = (f"{row[name]:.1%}" for name in ("precision", "recall", "f1"))
        table.add_row(Text(printable(label)), f"{row['examples']:,}", *shares)
    console.print(table)


def _show_parents(figures: dict[str, Any]) -> None:
    _show_classes("parent", figures["classes"])
    console.print(f"The parent is right on {figures['accuracy']:.1%}", style="bold")
    if figures["left"]:
        precision = f", with a precision of {figures['precision']:.1%}" if figures["routed"] else ""
        left = f"Of the {figures['left']:,} texts whose label is not routed"
        console.print(f"{left}, it routes {figures['routed']:.1%}{precision}")
        console.print(f"Its expected calibration error on those is {figures['left_calibration_error']:.3f}")


def show_evaluation(figures: dict[str, Any]) -> None:
    _show_classes("label", figures["classes"])
    if figures["several_labels"]:
        console.print(f"Micro F1 {figures['micro_f1']:.1%} on {figures['examples']:,} examples", style="bold")
        console.print(f"All labels right on {figures['accuracy']:.1%}")
    else:
        console.print(f"Accuracy {figures['accuracy']:.1%} on {figures['examples']:,} examples", style="bold")
    console.print(f"Macro F1 {figures['macro_f1']:.1%}")
    console.print(f"Expected calibration error {figures['calibration_error']:.3f}")
    _show_abstentions(figures)
    if figures["routed"]:
        promise = f"; it promises {figures['promised']:.1%}" if figures["promised"] else ""
        console.print(
            f"Routes {figures['routed']:.1%}, with a precision of {figures['precision']:.1%}{promise}"
        )
    if figures["strays"]:
        console.print(
            f"Of the {figures['strays']:,} texts that fit no label, routes {figures['strays_routed']:.1%}"
        )
    if figures["parents"]:
        _show_parents(figures["parents"])
    table = _table("ranking", "agreement", "drop", "drop, first", "unexplained", "relevance", "distinct")
    for name, row in figures["rankings"].items():
        table.add_row(
            name,
            "" if row["agreement"] is None else f"{row['agreement']:.1%}",
            f"{row['drop']:.2f}",
            f"{row['drop_first']:.2f}",
            f"{row['unexplained']:.1%}",
            f"{row['relevance_share']:.1%}",
            f"{row['distinct_landmarks']:,}",
        )
    console.print(table)
    if figures["unknown_labels"]:
        unknown = printable(", ".join(figures["unknown_labels"]))
        console.print(f"Labels that the model lacks, counted as mistakes: {unknown}", style="yellow")


def show_commands(figures: dict[str, Any]) -> None:
    table = _table(f"On {figures['examples']:,} commands", "F1")
    table.add_row("Frames", f"{figures['frames_f1']:.1%}")
    table.add_row("Frame, role and exact span", f"{figures['spans_f1']:.1%}")
    table.add_row("Frame, role and head word", f"{figures['heads_f1']:.1%}")
    console.print(table)
    console.print(f"Wholly right on {figures['accuracy']:.1%}", style="bold")
    _show_abstentions(figures)


def _show_abstentions(figures: dict[str, Any]) -> None:
    if figures["abstained"]:
        answered = figures["answered_accuracy"]
        rest = "" if answered is None else f"; accuracy on the rest {answered:.1%}"
        console.print(f"Abstains on {figures['abstained']:.1%}{rest}")


def show_study(figures: dict[str, Any]) -> None:
    table = _table("model", "items", "gain", "95% interval", "useful", "useless", "misleading")
    for style, row in figures["models"].items():
        low, high = row["interval"]
        shares = (f"{row[name]:.0%}" for name in ("useful", "useless", "misleading"))
        table.add_row(
            style, str(row["items"]), f"{row['information_gain']:.3f}", f"{low:.2f} to {high:.2f}", *shares
        )
    console.print(table)
    console.print(f"Raters: {figures['raters']}. Blank ratings, left out: {figures['blank']}.")
    if figures["kappa"] is None:
        console.print("Kappa needs two raters with varied ratings of the same items.")
    else:
        console.print(f"Weighted kappa, averaged over pairs of raters: {figures['kappa']:.3f}")
