"""`likewise forget`."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from likewise.cli.options import Json
from likewise.cli.stores import StateFolder, StoreFolder, find_store, find_trail
from likewise.cli.terminal.listing import listed, quoted
from likewise.core.errors import LikewiseError
from likewise.core.terminal import printable

if TYPE_CHECKING:
    from likewise.privacy.forgetting.report import Report, Text

SHOWN = 20
NO_TRAIL = (
    "No audit trail was found here. A gateway deletes the requests with these texts by itself, but the "
    "examples that were made from them can only be found with its trail. Run this again where that is."
)
NOTHING = (
    "No landmark or request contains that. A landmark has its names, addresses and numbers masked, so give "
    "its --id or its whole text."
)


def forget(
    ids: Annotated[
        list[str] | None, typer.Option("--id", metavar="ID", help="The id of a row of the training data.")
    ] = None,
    requests: Annotated[
        list[str] | None, typer.Option("--request", metavar="ID", help="A request's id, or its source.")
    ] = None,
    keys: Annotated[
        list[str] | None, typer.Option("--key", metavar="KEY", help="A Kafka key, for all its requests.")
    ] = None,
    texts: Annotated[
        list[str] | None,
        typer.Option("--text", metavar="TEXT", help="A text or a name, for all the texts that contain it."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="Look for --id among this model's rows only.")
    ] = None,
    store: StoreFolder = None,
    state: StateFolder = None,
    resume: Annotated[bool, typer.Option("--resume", help="Finish an erasure that was interrupted.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would be erased.")] = False,
    as_json: Json = False,
) -> None:
    """Erase a person's texts from the models, the audit trail and the caches. Options can be repeated."""
    from likewise.core.orders import Erasure
    from likewise.core.settings import read_settings
    from likewise.privacy.forgetting.erase import erase
    from likewise.privacy.forgetting.report import Report, preview
    from likewise.privacy.forgetting.subject import Subject
    from likewise.privacy.forgetting.survey import survey
    from likewise.privacy.forgetting.versions import affected

    found = find_store(store)
    trail = find_trail(state, found)
    if resume and (ids or requests or keys or texts):
        raise LikewiseError("--resume takes no names. Any erasure also finishes the earlier ones.")
    if resume:
        erasure, yes = Erasure(), True  # it has been confirmed
        report = Report(landmarks=[], versions=list(affected(found, found.forgotten())))
    else:
        findings = survey(Subject(ids or (), requests or (), keys or (), texts or (), model), found, trail)
        erasure, report = findings.erasure, preview(findings, found, trail)
        report.unreached += [] if trail else [NO_TRAIL]
    if not as_json:
        searched = f"The audit trail that was searched is {trail.path}." if trail else NO_TRAIL
        _show(_versions(report) if resume else [*_findings(report), searched])
    if not dry_run:
        if not yes and (as_json or not sys.stdin.isatty()):
            raise LikewiseError("Nothing was erased. To erase for good, add --yes. To look, add --dry-run.")
        _ = yes or typer.confirm("Erase all this? It cannot be undone.", abort=True)
        report = report.done(erase(erasure, found, read_settings()))
        if trail:
            trail.erase()
    if as_json:
        print(report.model_dump_json())
    else:
        _show(["This was a dry run, so nothing was erased."] if dry_run else _outcome(report))
    if report.erased and any(one.obstacle for one in report.versions):
        raise LikewiseError("The erasure is not complete: some versions still hold a forgotten text.")


def _findings(report: "Report") -> Iterator[str]:
    def lines(texts: "list[Text]") -> Iterator[str]:
        return (
            quoted(one.text) + f" (id {one.id})" * bool(one.id) + f" (key {one.key})" * bool(one.key)
            for one in texts
        )

    yield from listed("Examples to erase", lines(report.landmarks), SHOWN)
    yield from listed(
        "Examples that read alike but are not this person's, and stay", lines(report.spared), SHOWN
    )
    yield from _versions(report)
    lost = {f"{one.model}: {label}" for one in report.versions for label in one.lost_labels}
    yield from listed("Labels with no example left", sorted(lost), None)
    yield from listed(
        "Requests to delete from the audit trail", lines(report.requests), SHOWN, report.deleted
    )
    if report.feedback:
        yield f"Feedback to delete: {report.feedback:,}"
    if report.blanked:
        yield f"Other decisions and changes, in which the text is blanked: {report.blanked:,}"
    if not (report.versions or report.deleted or report.feedback or report.blanked):
        yield NOTHING
    else:
        yield "The training cache is emptied, and the texts can no longer become landmarks."


def _versions(report: "Report") -> Iterator[str]:
    lines = (
        f"{one.model} {one.version}{' (cannot be replaced)' * bool(one.obstacle)}" for one in report.versions
    )
    return listed("Versions that hold a text to erase", lines, SHOWN)


def _outcome(report: "Report") -> Iterator[str]:
    if report.versions or report.deleted or report.feedback or report.blanked:
        yield "Done. The gateways and the kernel services follow within seconds, or when they next start."
    else:
        yield "Nothing was found to erase. Requests of this person that are still queued will be refused."
    replaced = (
        f"{one.model} {one.version} -> {one.replacement}" for one in report.versions if one.replacement
    )
    yield from listed("Versions replaced", replaced, None)
    left = (f"{one.model} {one.version}: {one.obstacle}" for one in report.versions if one.obstacle)
    yield from listed("Versions that STILL HOLD a forgotten text", left, None)
    yield "Out of reach:" + "".join(f"\n  {place}" for place in report.unreached)


def _show(parts: Iterable[str]) -> None:
    print(printable("\n".join(parts), keep_lines=True), flush=True)
