"""What `likewise teach` and `likewise withdraw` share: their options, and how a change is shown."""

import dataclasses
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.stores import find_store, hidden_in
from likewise.cli.terminal.listing import landmark_json, listed, named, quoted
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.teaching.change import Change, Outvoted
    from likewise.teaching.edits import Edit
    from likewise.teaching.revise import Target

ModelOrName = Annotated[
    str, typer.Option("--model", metavar="DIR|NAME", help="A model folder or, with a store, a name in it.")
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Write the new version here, not to a store.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the model in --out.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")]


def find_target(
    model: str, out: Path | None, store: Path | None, force: bool, dry_run: bool, discard: bool
) -> "Target":
    from likewise.core.settings import read_settings
    from likewise.model.manifest import FILE
    from likewise.teaching.revise import Target

    settings = read_settings()
    in_store = store or (not (out or Path(model, FILE).is_file()) and settings.models)
    return Target(
        model, settings, out, find_store(store) if in_store else None, force, dry_run, discard_lessons=discard
    )


def carry_out(target: "Target", edit: "Edit", as_json: bool, relabel_duplicates: bool | None = False) -> None:
    """Where `relabel_duplicates` is None, a terminal asks."""
    from likewise.teaching.revise import revise
    from likewise.teaching.showing import Showing

    parent = target.read()
    showing = Showing(parent, hidden_in(parent, target.store.folder if target.store else None))

    def relabel(outvoted: "list[Outvoted]") -> bool:
        if relabel_duplicates is not None or as_json or not (sys.stdin.isatty() and sys.stdout.isatty()):
            return bool(relabel_duplicates)
        lines = _outvoted_lines(list(map(showing.outvoted, outvoted)))
        (text,) = listed("Taught texts that are outvoted", lines, None)
        print(printable(text, keep_lines=True))
        return typer.confirm("Relabel these near-duplicates too?")

    change = revise(target, edit, relabel, None if as_json else lambda one: _announce(showing.change(one)))
    _conclude(showing.change(change), target, as_json)


def _outvoted_lines(outvoted: Sequence["Outvoted"]) -> Iterator[str]:
    for one in outvoted:
        rivals = "".join(f"\n  near-duplicate: {named(rival)}" for rival in one.duplicates)
        yield f"{quoted(one.text)} ({one.label}){rivals}"


def _announce(change: "Change") -> None:
    relabelled, shifted = (
        [f"{quoted(one.text)}: {one.before} -> {one.after}" for one in own]
        for own in (change.relabelled, change.shifted)
    )
    parts = [
        *listed("Examples added", map(named, change.added)),
        *listed("Examples relabelled", relabelled),
        *listed("Examples withdrawn", map(named, change.withdrawn)),
        *listed("New labels", change.new_labels, None),
        *listed("Labels with no example left", change.lost_labels, None),
    ]
    if parts:
        title = "Other examples to which their neighbours would give another label"
        parts += [*listed(title, shifted)] or [f"{title}: 0"]
    parts += listed("Taught texts that would not get their label", _outvoted_lines(change.outvoted), 20)
    if any(one.duplicates for one in change.outvoted):
        parts.append("To relabel those near-duplicates too, teach again with --relabel-duplicates.")
    if change.retrain:
        parts.append("So much has changed since this model was trained that retraining would pay.")
    if change.recalibrate:
        parts.append(
            "So much has changed since this model was calibrated that it should be calibrated again."
        )
    if parts:
        print(printable("\n".join(parts), keep_lines=True), flush=True)


def _conclude(change: "Change", target: "Target", as_json: bool) -> None:
    if as_json:
        print(json.dumps(dataclasses.asdict(change), default=landmark_json))
        return
    same = change.id == change.parent
    print(printable("Nothing changes. " * same + outcome(target, change.id, same)))


def outcome(target: "Target", id: str, same: bool = False) -> str:
    if target.dry_run:
        return "This was a dry run, so nothing was written."
    if target.out:
        return f"Wrote {target.out}, with id {id}."
    return f"{target.model} is {'still' if same else 'now'} {id}."
