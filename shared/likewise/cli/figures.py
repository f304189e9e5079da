"""Tables of figures, for a terminal."""

from typing import Any

from rich import box
from rich.table import Column, Table
from rich.text import Text

from likewise.cli.render import console
from likewise.terminal import printable


def _table(first: str, *others: str) -> Table:
    return Table(first, *(Column(name, justify="right") for name in others), box=box.SIMPLE_HEAD)


def show_evaluation(figures: dict[str, Any]) -> None:
    table = _table("label", "examples", "precision", "recall", "F1")
    for label, row in figures["classes"].items():
        shares = (f"{row[name]:.1%}" for name in ("precision", "recall", "f1"))
        table.add_row(Text(printable(label)), f"{row['examples']:,}", *shares)
    console.print(table)
    console.print(f"Accuracy {figures['accuracy']:.1%} on {figures['examples']:,} examples", style="bold")
    console.print(f"Macro F1 {figures['macro_f1']:.1%}")
    console.print(f"Decisions without a supporting landmark: {figures['unexplained']:.1%}")
    console.print(f"Distinct landmarks cited first: {figures['distinct_landmarks']}")
    if figures["rejected"]:
        console.print(f"Rejected, and counted as mistakes: {figures['rejected']}", style="yellow")
    if figures["unknown_labels"]:
        unknown = printable(", ".join(figures["unknown_labels"]))
        console.print(f"Labels that the model lacks, counted as mistakes: {unknown}", style="yellow")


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
